// Commands that look for what is in the way.
#include <numbers>

#include "absl/strings/str_join.h"
#include "client/trackctl/frame_option.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

constexpr double kDefaultRangeM = 1000;

std::vector<Parameter> FilterParameters() {
  return {{"--layers", Takes::kText, "A,B", "Only these, by name or number; walls are on 0", true},
          {"--skip", Takes::kText, "WHAT", "Any of meshes, walls and bodies", true},
          {"--ignore", Takes::kWhole, "BODY", "A body that is not hit, such as the caster"}};
}

absl::Status ReadFilter(const Invocation& call, v1::CastFilter* filter) {
  for (const std::string& name : call.List("--layers")) {
    ASSIGN_OR_RETURN(const int layer, ReadLayer(call, name));
    filter->set_layer_mask(filter->layer_mask() | LayerMask::Of(layer).bits);
  }
  for (const std::string& what : call.List("--skip")) {
    if (what == "meshes") {
      filter->set_skip_meshes(true);
    } else if (what == "walls") {
      filter->set_skip_walls(true);
    } else if (what == "bodies") {
      filter->set_skip_bodies(true);
    } else {
      return Invalid("--skip has {}; it takes meshes, walls and bodies", Quote(what));
    }
  }
  filter->set_ignore_body_id(call.Whole("--ignore"));
  return absl::OkStatus();
}

absl::Status ReadCastShape(const Invocation& call, v1::ShapeCast& cast) {
  if (int{call.Has("--box")} + int{call.Has("--sphere")} + int{call.Has("--fan")} > 1)
    return Invalid("give one of --box, --sphere and --fan, or none for a ray");
  if (call.Has("--height") && !call.Has("--box") && !call.Has("--fan"))
    return Invalid("--height goes with --box or --fan");
  if (call.Has("--box")) {
    cast.mutable_box()->set_width_m(call.Number("--box"));
    cast.mutable_box()->set_height_m(call.Number("--height", call.Number("--box")));
  }
  if (call.Has("--fan")) {
    cast.mutable_fan()->set_arc_rad(call.Number("--fan"));
    cast.mutable_fan()->set_height_m(call.Number("--height"));
  }
  const bool is_directed = cast.has_direction() || call.Has("--aim");
  if (call.Has("--sphere")) {
    cast.mutable_sphere()->set_radius_m(call.Number("--sphere"));
    cast.mutable_sphere()->set_in_place(!is_directed);
  } else if (!is_directed) {
    return Invalid("give --direction, --to or --aim; only a sphere stays in place");
  }
  return absl::OkStatus();
}

std::string DescribeHit(const v1::Hit& hit) {
  if (hit.kind() == v1::Hit::KIND_MESH)
    return fmt::format("object {} of {}", hit.object(), hit.mesh());
  if (hit.kind() == v1::Hit::KIND_WALL)
    return fmt::format("{} wall of path {}", hit.right_wall() ? "right" : "left", hit.path_id());
  return fmt::format("body {}, {} {}", hit.body_id(), hit.shield() ? "shield" : "collider",
                     hit.collider());
}

absl::Status Cast(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the cast's origin with --at=X,Y,Z");
  if (call.Has("--to") && call.Has("--direction"))
    return Invalid("give --direction or --to, not both");
  auto request = ForSession<v1::CastRequest>(call);
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  v1::ShapeCast& cast = *request.add_casts();
  ReadVec3(call.Text("--at"), cast.mutable_origin());
  cast.set_range_m(kDefaultRangeM);
  if (call.Has("--direction")) ReadVec3(call.Text("--direction"), cast.mutable_direction());
  if (call.Has("--to")) {
    ReadVec3(call.Text("--to"), cast.mutable_direction());
    const Vec3 offset = Decode(cast.direction()) - Decode(cast.origin());
    Encode(offset, cast.mutable_direction());
    cast.set_range_m(Length(frame.PointIn(offset)));
  }
  cast.set_range_m(call.Number("--range", cast.range_m()));
  if (call.Has("--up")) ReadVec3(call.Text("--up"), cast.mutable_up());
  cast.set_all(call.Has("--all"));
  cast.set_aim_at_body_id(call.Whole("--aim"));
  RETURN_IF_ERROR(ReadCastShape(call, cast));
  RETURN_IF_ERROR(ReadFilter(call, cast.mutable_filter()));
  ASSIGN_OR_RETURN(const v1::CastResponse response, call.client.Call(request));
  const v1::CastResponse::Result& result = response.results(0);
  if (!result.error_reason().empty()) return Invalid("{}", result.error_message());
  if (call.json) return PrintLine(ToJson({&result, &response}));
  std::vector<std::vector<std::string>> rows;
  for (const v1::Hit& hit : result.hits()) {
    rows.push_back({Rounded(hit.distance_m()) + " m", DescribeHit(hit),
                    "at " + Describe(hit.point()), "normal " + Describe(hit.normal())});
  }
  return PrintLine(rows.empty() ? "miss" : Table(rows));
}

absl::Status Scan(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the lidar's position with --at=X,Y,Z");
  auto request = ForSession<v1::ScanRequest>(call);
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  RETURN_IF_ERROR(ReadPose(call, frame, request.add_scanners()->mutable_pose()));
  request.set_beams(call.Has("--beams") ? call.Whole32("--beams") : 1080);
  request.set_arc_rad(call.Number("--arc", 1.5 * std::numbers::pi));
  request.set_range_m(call.Number("--range", kDefaultRangeM));
  RETURN_IF_ERROR(ReadFilter(call, request.mutable_filter()));
  ASSIGN_OR_RETURN(const v1::ScanResponse response, call.client.Call(request));
  std::vector<std::string> ranges;
  for (const float range_m : response.ranges_m()) ranges.push_back(Rounded(range_m));
  return Print(call, response, absl::StrJoin(ranges, "\n"));
}

}  // namespace

std::vector<Command> CastCommands() {
  const Parameter range{"--range", Takes::kNumber, "M", "How far it reaches; 1,000 by default"};
  return {
      {"cast", "Find what a ray, a box, a sphere or a fan hits",
       InSession(
           {{"--at", Takes::kTriple, "X,Y,Z", "Where it starts (required)"},
            FrameParameter(),
            {"--direction", Takes::kTriple, "X,Y,Z", "Where it goes"},
            {"--to", Takes::kTriple, "X,Y,Z", "Where it ends, in place of a direction and a range"},
            {"--aim", Takes::kWhole, "BODY", "Give the contact with this body, or a miss"},
            range,
            {"--box", Takes::kNumber, "WIDTH", "Cast a beam, by default as high as wide"},
            {"--sphere", Takes::kNumber, "RADIUS",
             "Cast a sphere; without a direction it stays in place"},
            {"--fan", Takes::kNumber, "RADIANS", "Cover this arc, by default flat"},
            {"--height", Takes::kNumber, "M", "Of a box or a fan"},
            {"--up", Takes::kTriple, "X,Y,Z", "Of a box or a fan; straight up by default"},
            {"--all", Takes::kNothing, "", "List every hit, not only the nearest"}},
           FilterParameters()),
       Cast},
      {"scan", "Measure ranges round a pose, as a lidar does",
       InSession({{"--at", Takes::kTriple, "X,Y,Z", "The lidar's position (required)"},
                  FrameParameter(),
                  {"--beams", Takes::kWhole, "N", "How many; 1,080 by default"},
                  {"--arc", Takes::kNumber, "RADIANS",
                   "From the first to the last; 3/4 of a turn by default"},
                  range},
                 Concat({RotationParameters(), FilterParameters()})),
       Scan}};
}

}  // namespace trackd
