#include "core/traffic/pack.h"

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

void Pack::Put(size_t index, Mover mover) {
  if (index == movers_.size()) movers_.emplace_back();
  movers_[index] = std::move(mover);
  settled_for_.reset();
}

void Pack::Remove(size_t index) {
  std::swap(movers_[index], movers_.back());
  movers_.pop_back();
  settled_for_.reset();
}

void Pack::Settle(const Pose& track_pose) {
  if (std::exchange(settled_for_, track_pose) == track_pose) return;
  obstacles_.clear();
  boxes_.clear();
  bounds_ = {};
  for (std::uint32_t index = 0; index < movers_.size(); ++index) {
    Mover& mover = movers_[index];
    if (!mover.obstacle) continue;
    if (!mover.is_vehicle) {
      const Vec3 velocity = Rotate(Inverse(track_pose.rotation), mover.velocity_mps);
      mover.stance = {.forward = DirectionOr(velocity, kLook), .speed_mps = Length(velocity)};
      mover.outline = Outline(mover.body, track_pose);
      mover.sweep = SweepOf(mover.outline, velocity);
      mover.surroundings = mover.outline.bounds();
      mover.surroundings.Add(mover.sweep.bounds());
    }
    obstacles_.push_back(index);
    boxes_.push_back(mover.surroundings);
    bounds_.Add(mover.surroundings);
  }
  tree_ = BoxTree(boxes_);
}

void Pack::Find(const Mover& self, size_t most, std::vector<const Mover*>& found) const {
  const Box& box = self.surroundings;
  if (found.size() >= most || !Overlap(box, bounds_)) return;
  double limit = 0;
  tree_.Walk([&](const Box& part) { return Overlap(box, part) ? 0 : kInfinity; }, limit,
             [&](std::uint32_t index) {
               const Mover* other = &movers_[obstacles_[index]];
               if (other != &self && Overlap(box, boxes_[index])) found.push_back(other);
               if (found.size() >= most) limit = -1;
             });
}

}  // namespace trackd
