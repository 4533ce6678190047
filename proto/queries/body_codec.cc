#include "proto/queries/body_codec.h"

#include "car_state.pb.h"
#include "core/base/errors.h"
#include "core/sim/batch/framed.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

static_assert(static_cast<int>(Hindrance::kDeadEnd) == v1::HINDRANCE_DEAD_END);
static_assert(static_cast<int>(Lane::kKept) == v1::LANE_KEPT);

absl::StatusOr<Colliders> DecodeColliders(
    const google::protobuf::RepeatedPtrField<v1::Collider>& messages) {
  Colliders colliders;
  for (const v1::Collider& message : messages) {
    if (message.shape_case() == v1::Collider::SHAPE_NOT_SET)
      return Invalid("collider {} has no shape; give sphere_radius_m or box_size_m",
                     colliders.size());
    colliders.push_back(
        {message.has_box_size_m() ? Collider::Shape::kBox : Collider::Shape::kSphere,
         Decode(message.pose()), message.sphere_radius_m(), Decode(message.box_size_m()),
         message.shield()});
  }
  return colliders;
}

void EncodeCollider(const Collider& collider, v1::Collider* message) {
  if (collider.shape == Collider::Shape::kBox) {
    Encode(collider.size_m, message->mutable_box_size_m());
  } else {
    message->set_sphere_radius_m(collider.radius_m);
  }
  Encode(collider.pose, message->mutable_pose());
  message->set_shield(collider.shield);
}

}  // namespace

std::vector<BodyId> DecodeIds(const google::protobuf::RepeatedField<std::uint64_t>& ids) {
  std::vector<BodyId> bodies(ids.size());
  std::ranges::transform(ids, bodies.begin(), [](std::uint64_t id) { return BodyId{id}; });
  return bodies;
}

absl::StatusOr<PlacedBody> Decode(const v1::Body& message) {
  ASSIGN_OR_RETURN(Colliders colliders, DecodeColliders(message.colliders()));
  return PlacedBody{{BodyId{message.id()}, DecodeSmall(message.layer()), Decode(message.pose()),
                     std::move(colliders)},
                    message.obstacle(),
                    Decode(message.velocity_mps())};
}

absl::StatusOr<BodyKind> Decode(const v1::BodyKind& message) {
  BodyKind kind{.layer = DecodeSmall(message.layer()),
                .passes = message.passes(),
                .waits_for_room = message.waits_for_room(),
                .trailers = DecodeSmall(message.trailers())};
  ASSIGN_OR_RETURN(kind.colliders, DecodeColliders(message.colliders()));
  if (message.behaviour() != v1::BEHAVIOUR_UNSPECIFIED)
    kind.behaviour = static_cast<Behaviour>(std::clamp<int>(message.behaviour(), 0, 255));
  if (message.has_reaction_s()) kind.reaction_s = message.reaction_s();
  if (message.has_trailer_gap_m()) kind.trailer_gap_m = message.trailer_gap_m();
  if (message.passing_lines_size() == 2) {
    kind.passing_lines = {DecodeSmall(message.passing_lines(0)),
                          DecodeSmall(message.passing_lines(1))};
  } else if (!message.passing_lines().empty()) {
    return Invalid("passing_lines has {} entries; it must have the left and the right, or none",
                   message.passing_lines_size());
  }
  RETURN_IF_ERROR(Normalize(kind));
  return kind;
}

void Encode(const TrafficBody& traffic_body, const Pose& track_pose, const QueryFrame& frame,
            v1::ListBodiesResponse::Entry* message) {
  Body framed = traffic_body.AsBody();
  FromWire(frame, framed);
  v1::Body* body = message->mutable_body();
  body->set_id(Number(traffic_body.body.id));
  body->set_layer(traffic_body.body.layer);
  Encode(framed.pose, body->mutable_pose());
  for (const Collider& collider : framed.colliders) EncodeCollider(collider, body->add_colliders());
  body->set_obstacle(traffic_body.obstacle);
  Encode(frame.DirectionOut(traffic_body.WorldVelocityMps()), body->mutable_velocity_mps());
  if (!traffic_body.is_vehicle) return;
  message->set_hindrance(Encode(traffic_body.advice.hindrance));
  message->set_yields_to_id(Number(traffic_body.advice.yields_to));
  message->set_seniority(traffic_body.seniority);
  message->set_held(traffic_body.held);
  message->set_silent(traffic_body.silent);
  for (const Vec3& point : traffic_body.ghost.PointsTo(traffic_body.reach_m))
    Encode(frame.PointOut(track_pose.ToWorld(point)), message->add_ghost());
}

void Encode(const TrafficState& traffic_state, internal::BodyState* message) {
  message->set_seniority(traffic_state.seniority);
  message->set_present(traffic_state.present);
  message->set_held(traffic_state.held);
  if (traffic_state.position) AddTriple(message->mutable_position(), *traffic_state.position);
  message->set_speed_mps(traffic_state.speed_mps);
  message->set_time_s(traffic_state.time_s);
  message->set_slow_s(traffic_state.slow_s);
  message->set_slowest_mps(traffic_state.slowest_mps);
  message->set_waited_s(traffic_state.waited_s);
  message->set_claim_m(traffic_state.claim_m);
  message->set_crossing_m(traffic_state.crossing_m);
  message->set_first_m(traffic_state.first_m);
  message->set_coarseness(traffic_state.coarseness);
  message->set_lane(static_cast<std::uint32_t>(traffic_state.plan.lane));
  message->set_from_lane(static_cast<std::uint32_t>(traffic_state.plan.from));
  message->set_kept_t(traffic_state.plan.kept_t);
  message->set_change_m(traffic_state.plan.change_m);
  message->set_changed_m(traffic_state.plan.changed_m);
  message->set_eases(traffic_state.eases);
  message->set_ticks(traffic_state.ticks);
  for (const KeptFork& choice : traffic_state.kept) {
    message->add_kept_forks(Number(choice.fork));
    message->add_kept_paths(Number(choice.path));
  }
  for (const Vec3& point : traffic_state.trail) AddTriple(message->mutable_trail(), point);
}

std::optional<TrafficState> Decode(const internal::BodyState& message) {
  if (message.position_size() % 3 != 0 || message.trail_size() % 3 != 0 ||
      message.kept_forks_size() != message.kept_paths_size() ||
      std::cmp_greater(message.kept_forks_size(), kMaxKeptForks))
    return std::nullopt;
  TrafficState traffic_state{
      .seniority = message.seniority(),
      .present = message.present(),
      .held = message.held(),
      .speed_mps = message.speed_mps(),
      .time_s = message.time_s(),
      .slow_s = message.slow_s(),
      .slowest_mps = message.slowest_mps(),
      .waited_s = message.waited_s(),
      .plan = {static_cast<Lane>(message.lane()), static_cast<Lane>(message.from_lane()),
               message.kept_t(), message.change_m(), message.changed_m(), message.kept_t()},
      .eases = message.eases(),
      .ticks = message.ticks(),
      .claim_m = message.has_claim_m() ? message.claim_m() : kInfinity,
      .crossing_m = message.crossing_m(),
      .first_m = message.first_m(),
      .coarseness = static_cast<std::uint8_t>(message.coarseness())};
  if (!message.position().empty()) traffic_state.position = TripleAt(message.position(), 0);
  traffic_state.kept.reserve(message.kept_forks_size());
  for (int i = 0; i < message.kept_forks_size(); ++i)
    traffic_state.kept.push_back(
        {InterfaceId{message.kept_forks(i)}, PathId{message.kept_paths(i)}});
  traffic_state.trail.reserve(message.trail_size() / 3);
  for (int i = 0; i < message.trail_size() / 3; ++i)
    traffic_state.trail.push_back(TripleAt(message.trail(), i));
  if (!traffic_state.IsSound()) return std::nullopt;
  return traffic_state;
}

}  // namespace trackd
