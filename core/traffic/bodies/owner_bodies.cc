#include "core/traffic/bodies/owner_bodies.h"

namespace trackd {
namespace {

// A band as wide as the obstacle, from its front on.
Outline SweepOf(const Outline& outline, const Vec3& velocity_mps) {
  constexpr double kSeconds = 8;
  const Vec3 ahead = DirectionOr(Horizontal(velocity_mps), {});
  Outline sweep;
  if (ahead == Vec3{}) return sweep;
  const Vec3 right = Cross(kUp, ahead);
  Box extent;  // To the right, up and ahead.
  for (const Stroke& stroke : outline.strokes()) {
    const Vec3 reach{stroke.radius_m, stroke.half_height_m, stroke.radius_m};
    for (const Vec3& end : {stroke.from, stroke.to}) {
      const Vec3 turned{Dot(end, right), end.y, Dot(end, ahead)};
      extent.Add(Box{turned - reach, turned + reach});
    }
  }
  const Vec3 half = (extent.high - extent.low) / 2;
  const Vec3 front =
      right * extent.Centre().x + kUp * extent.Centre().y + ahead * (extent.high.z - half.x);
  const Vec3 move = velocity_mps * kSeconds;
  sweep.Add({front, front + move, half.x, half.y, 0, Length(move)});
  return sweep;
}

}  // namespace

void OwnerBodies::Put(size_t index, TrafficBody traffic_body) {
  if (index == traffic_bodies_.size()) traffic_bodies_.emplace_back();
  traffic_bodies_[index] = std::move(traffic_body);
  settled_for_.reset();
}

void OwnerBodies::Remove(size_t index) {
  std::swap(traffic_bodies_[index], traffic_bodies_.back());
  traffic_bodies_.pop_back();
  settled_for_.reset();
}

void OwnerBodies::Settle(const Pose& track_pose) {
  if (std::exchange(settled_for_, track_pose) == track_pose) return;
  obstacles_.clear();
  boxes_.clear();
  bounds_ = {};
  for (std::uint32_t index = 0; index < traffic_bodies_.size(); ++index) {
    TrafficBody& traffic_body = traffic_bodies_[index];
    if (!traffic_body.obstacle) continue;
    if (!traffic_body.is_vehicle) {
      const Vec3 velocity = Rotate(Inverse(track_pose.rotation), traffic_body.velocity_mps);
      traffic_body.stance = {.forward = DirectionOr(velocity, kLook),
                             .speed_mps = Length(velocity)};
      traffic_body.outline = Outline(traffic_body.body, track_pose);
      traffic_body.sweep = SweepOf(traffic_body.outline, velocity);
      traffic_body.surroundings = traffic_body.outline.bounds();
      traffic_body.surroundings.Add(traffic_body.sweep.bounds());
    }
    obstacles_.push_back(index);
    boxes_.push_back(traffic_body.surroundings);
    bounds_.Add(traffic_body.surroundings);
  }
  tree_ = BoxTree(boxes_);
}

void OwnerBodies::Find(const TrafficBody& self, size_t most,
                       std::vector<const TrafficBody*>& found) const {
  const Box& box = self.surroundings;
  if (found.size() >= most || !Overlap(box, bounds_)) return;
  double limit = 0;
  tree_.Walk([&](const Box& part) { return Overlap(box, part) ? 0 : kInfinity; }, limit,
             [&](std::uint32_t index) {
               const TrafficBody* other = &traffic_bodies_[obstacles_[index]];
               if (other != &self && Overlap(box, boxes_[index])) found.push_back(other);
               if (found.size() >= most) limit = -1;
             });
}

}  // namespace trackd
