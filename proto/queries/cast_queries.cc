#include "proto/queries/cast_queries.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/world/cast.h"
#include "core/world/scan.h"
#include "core/world/world.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

constexpr size_t kMaxBeamsInAll = 500'000;

CastFilter DecodeFilter(const v1::CastFilter& message) {
  return {message.has_layer_mask() ? LayerMask{message.layer_mask()} : LayerMask::All(),
          message.skip_meshes(), message.skip_walls(), message.skip_bodies(),
          BodyId{message.ignore_body_id()}};
}

absl::StatusOr<ShapeCast> DecodeCast(const v1::ShapeCast& message, const QueryFrame& frame) {
  if (!message.has_origin()) return Invalid("origin is missing; give the cast's");
  ShapeCast cast{
      .origin = frame.PointIn(Decode(message.origin())),
      .direction = If(message.has_direction(), frame.DirectionIn(Decode(message.direction()))),
      .up = message.has_up() ? frame.DirectionIn(Decode(message.up())) : kUp,
      .range_m = message.range_m(),
      .all = message.all(),
      .filter = DecodeFilter(message.filter()),
      .aim_at_body = BodyId{message.aim_at_body_id()}};
  if (message.has_box())
    cast.shape = ShapeCast::Beam{message.box().width_m(), message.box().height_m()};
  if (message.has_sphere())
    cast.shape = ShapeCast::Sphere{message.sphere().radius_m(), message.sphere().in_place()};
  if (message.has_fan())
    cast.shape = ShapeCast::Fan{message.fan().arc_rad(), message.fan().height_m()};
  return cast;
}

void EncodeHit(const Hit& hit, const World& world, const QueryFrame& frame, v1::Hit* message) {
  message->set_distance_m(hit.distance_m);
  Encode(frame.PointOut(hit.point), message->mutable_point());
  Encode(frame.DirectionOut(hit.normal), message->mutable_normal());
  message->set_layer(hit.layer);
  switch (hit.kind) {
    case Hit::Kind::kMesh: {
      const MeshScene& mesh = *world.meshes()[hit.mesh];
      message->set_kind(v1::Hit::KIND_MESH);
      message->set_mesh(mesh.entry().name);
      message->set_object(mesh.mesh().objects[hit.object].name());
      break;
    }
    case Hit::Kind::kWall:
      message->set_kind(v1::Hit::KIND_WALL);
      message->set_path_id(hit.wall.path);
      message->set_right_wall(hit.wall.right);
      break;
    case Hit::Kind::kBody:
      message->set_kind(v1::Hit::KIND_BODY);
      message->set_body_id(Number(hit.body));
      message->set_collider(hit.collider);
      message->set_shield(hit.shield);
      break;
  }
}

absl::StatusOr<CastScene> SceneFor(const Targets& targets, const CastFilter& filter) {
  CastScene scene{&targets.world, nullptr, targets.track_pose, &targets.bodies};
  if (filter.AdmitsWalls()) {
    ASSIGN_OR_RETURN(scene.walls, targets.guide.walls(Walls::BuildShared));
  }
  return scene;
}

absl::Status AnswerOne(const Targets& targets, const v1::ShapeCast& message,
                       v1::CastResponse::Result& result) {
  ASSIGN_OR_RETURN(const ShapeCast cast, DecodeCast(message, targets.frame));
  ASSIGN_OR_RETURN(const CastScene scene, SceneFor(targets, cast.filter));
  ASSIGN_OR_RETURN(const std::vector<Hit> hits, Cast(scene, cast));
  for (const Hit& hit : hits) EncodeHit(hit, targets.world, targets.frame, result.add_hits());
  return absl::OkStatus();
}

}  // namespace

absl::Status Answer(const Targets& targets, const v1::CastRequest& request,
                    v1::CastResponse& response) {
  size_t bytes = 0;
  int errors = 0;
  for (const v1::ShapeCast& cast : request.casts()) {
    v1::CastResponse::Result& result = *response.add_results();
    CheckInterruption();
    if (const absl::Status status = AnswerOne(targets, cast, result); !status.ok()) {
      result.set_error_reason(ReasonOf(status));
      if (++errors <= kCarErrorsWithMessage) result.set_error_message(MessageOf(status));
    }
    bytes += result.ByteSizeLong() + 4;
    if (bytes > kMaxAnswerBytes) {
      return Error(reason::kLimitExceeded,
                   "the hits of the first {} casts are over 4 MB; send fewer, or narrow the filter",
                   response.results_size());
    }
  }
  return absl::OkStatus();
}

absl::Status Answer(const Targets& targets, const v1::ScanRequest& request,
                    v1::ScanResponse& response) {
  ScanOptions options{request.beams(), request.arc_rad(), request.range_m(),
                      DecodeFilter(request.filter())};
  RETURN_IF_ERROR(CheckScanOptions(options));
  const size_t beams = size_t{options.beams} * request.scanners_size();
  if (beams > kMaxBeamsInAll) {
    return Error(reason::kLimitExceeded,
                 "the scanners have {} beams; the most is {}, so send them in parts", beams,
                 kMaxBeamsInAll);
  }
  ASSIGN_OR_RETURN(const CastScene scene, SceneFor(targets, options.filter));
  response.mutable_ranges_m()->Resize(static_cast<int>(beams), 0);
  const std::span ranges(response.mutable_ranges_m()->mutable_data(), beams);
  for (int i = 0; i < request.scanners_size(); ++i) {
    CheckInterruption();
    const v1::ScanRequest::Scanner& scanner = request.scanners(i);
    options.filter.ignore_body =
        BodyId{scanner.ignore_body_id() != 0 ? scanner.ignore_body_id()
                                             : request.filter().ignore_body_id()};
    const std::span own = ranges.subspan(size_t{options.beams} * i, options.beams);
    const absl::Status status =
        scanner.has_pose() ? Scan(scene, targets.frame.PoseIn(Decode(scanner.pose())), options, own)
                           : Invalid("pose is missing; give the lidar's");
    if (!status.ok()) return Within(fmt::format("scanners[{}]", i), status);
    targets.frame.OrderScan(own, IsWholeTurn(options.arc_rad));
  }
  return absl::OkStatus();
}

}  // namespace trackd
