// The bodies that one client reports, with a tree of bounding boxes to find a vehicle's neighbours
// among them. It is the broad phase of collision avoidance.
#pragma once

#include <vector>

#include "core/geometry/box_tree.h"
#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// Not thread-safe.
class OwnerBodies {
 public:
  std::span<const TrafficBody> traffic_bodies() const { return traffic_bodies_; }

  // For changes that leave its surroundings as they are.
  TrafficBody& operator[](size_t index) { return traffic_bodies_[index]; }

  // Replaces the body at `index`, or adds one if `index` is the number of bodies.
  void Put(size_t index, TrafficBody traffic_body);

  // The last takes its place.
  void Remove(size_t index);

  // Gives obstacles that are no vehicles their outlines, for a track that has this pose, and brings
  // the index up to date. Find() and bounds() need it after any change.
  void Settle(const Pose& track_pose);

  const Box& bounds() const { return bounds_; }

  // Adds the obstacles, but for `self`, whose surroundings overlap its own, until there are `most`.
  void Find(const TrafficBody& self, size_t most, std::vector<const TrafficBody*>& found) const;

 private:
  std::vector<TrafficBody> traffic_bodies_;
  std::vector<std::uint32_t> obstacles_;  // By box of the tree.
  std::vector<Box> boxes_;
  BoxTree tree_;
  Box bounds_;
  std::optional<Pose> settled_for_;
};

}  // namespace trackd
