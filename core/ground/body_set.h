// The live bodies that casts and lidar scans can hit, as a snapshot that many threads can read.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/geometry/box_tree.h"
#include "core/ground/body.h"

namespace trackd {

// In world space.
inline Pose PoseOf(const Body& body, const Collider& collider) {
  return {body.pose.ToWorld(collider.pose.position), body.pose.rotation * collider.pose.rotation};
}

// Bodies as they are at one moment, indexed for casts. Immutable and thread-safe.
class BodySet {
 public:
  BodySet() = default;

  // Each body must have passed Normalize(), and have an id of its own.
  explicit BodySet(std::vector<Body> bodies);

  // In the order given.
  std::span<const Body> bodies() const { return bodies_; }

  // Null if there is none.
  const Body* Find(BodyId id) const;

  // Box i holds all the colliders of bodies()[i].
  const BoxTree& tree() const { return tree_; }

 private:
  std::vector<Body> bodies_;
  std::vector<std::pair<BodyId, size_t>> by_id_;  // Sorted, with indices into `bodies_`.
  BoxTree tree_;
};

}  // namespace trackd
