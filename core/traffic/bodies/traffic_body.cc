#include "core/traffic/bodies/traffic_body.h"

#include "core/base/errors.h"

namespace trackd {
namespace {

// To the right, up and ahead. `ahead` is level.
Box ExtentOf(const Outline& outline, const Vec3& ahead) {
  const Vec3 right = Cross(kUp, ahead);
  Box extent;
  for (const Stroke& stroke : outline.strokes()) {
    const Vec3 reach{stroke.radius_m, stroke.half_height_m, stroke.radius_m};
    for (const Vec3& end : {stroke.from, stroke.to}) {
      const Vec3 turned{Dot(end, right), end.y, Dot(end, ahead)};
      extent.Add(Box{turned - reach, turned + reach});
    }
  }
  return extent;
}

}  // namespace

absl::Status CheckTrafficBytes(size_t bytes) {
  if (bytes <= kMaxTrafficBytes) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the session's bodies would take over {} MB, which is the most; use fewer bodies or "
               "colliders, or lower speeds",
               kMaxTrafficBytes >> 20);
}

Body TrafficBody::AsBody() const {
  if (!is_vehicle) return body;
  const Collider plain{.shape = Collider::Shape::kBox,
                       .pose = {kUp * (width_m / 4)},
                       .size_m = {width_m, width_m / 2, length_m}};
  const std::span<const Collider> colliders =
      body.colliders.empty() ? std::span(&plain, 1) : std::span(body.colliders);
  const Pose leader{stance.position, LookAlong(stance.forward, up)};
  Body whole{body.id,
             body.layer,
             {track_pose.ToWorld(leader.position), track_pose.ToWorld(leader.rotation)}};
  if (!has_trailers) {
    whole.colliders.assign(colliders.begin(), colliders.end());
    return whole;
  }
  whole.colliders.reserve(cars.size() * colliders.size());
  for (const CarPlace& car : cars) {
    const Pose own{leader.ToLocal(car.position), leader.ToLocal(LookAlong(car.forward, up))};
    for (Collider collider : colliders) {
      collider.pose = {own.ToWorld(collider.pose.position), own.ToWorld(collider.pose.rotation)};
      whole.colliders.push_back(collider);
    }
  }
  return whole;
}

Vec3 TrafficBody::WorldVelocityMps() const {
  return is_vehicle ? Rotate(track_pose.rotation, velocity_mps) : given_velocity_mps;
}

void TrafficBody::Settle(const Pose& pose) {
  track_pose = pose;
  velocity_mps = Rotate(Inverse(pose.rotation), given_velocity_mps);
  outline.Clear();
  outline.Add(body, pose);
  const Vec3 ahead =
      DirectionOr(Horizontal(Rotate(pose.ToLocal(body.pose.rotation), kLook)), kLook);
  const Box extent = ExtentOf(outline, ahead);
  const Vec3 middle = extent.Centre();
  const CarPlace whole{Cross(kUp, ahead) * middle.x + kUp * middle.y + ahead * middle.z, ahead};
  cars.assign(1, whole);
  stance = {whole.position, DirectionOr(velocity_mps, kLook), Length(velocity_mps)};
  length_m = tail_m = extent.high.z - extent.low.z;
  width_m = extent.high.x - extent.low.x;
  Sweep();
  surroundings = outline.bounds();
  surroundings.Add(sweep.bounds());
}

// A band as wide as the body, from its front on.
void TrafficBody::Sweep() {
  constexpr double kSeconds = 8;
  sweep.Clear();
  sweep.Reserve(1);
  const Vec3 ahead = DirectionOr(Horizontal(velocity_mps), {});
  if (ahead == Vec3{}) return;
  const Box extent = ExtentOf(outline, ahead);
  const Vec3 half = (extent.high - extent.low) / 2;
  const Vec3 front = Cross(kUp, ahead) * extent.Centre().x + kUp * extent.Centre().y +
                     ahead * (extent.high.z - half.x);
  const Vec3 move = velocity_mps * kSeconds;
  sweep.Add({front, front + move, half.x, half.y, 0, Length(move)});
}

void TrafficBody::FallSilent() {
  silent = dawdles = true;
  wayward = goes_first = in_crossing = false;
  stance.speed_mps = reach_m = 0;
  velocity_mps = {};
  lengths = {};
  ghost.Clear();
  shared_ghost.Clear();
  sweep.Clear();
  limit = {};
  advice = {};
  intent = {};
}

}  // namespace trackd
