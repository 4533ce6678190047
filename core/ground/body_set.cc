#include "core/ground/body_set.h"

#include "core/geometry/axes.h"

namespace trackd {
namespace {

Box BoundsOf(const Body& body) {
  Box bounds;
  for (const Collider& collider : body.colliders) {
    const Axes axes = Axes::Of(PoseOf(body, collider));
    const Vec3 half = collider.shape == Collider::Shape::kSphere
                          ? Vec3{1, 1, 1} * collider.radius_m
                          : axes.HalfToWorld(collider.size_m / 2);
    bounds.Add(Box{axes.origin - half, axes.origin + half});
  }
  return bounds;
}

}  // namespace

BodySet::BodySet(std::vector<Body> bodies) : bodies_(std::move(bodies)) {
  // Bodies are large, so it is their ids that are sorted.
  by_id_.reserve(bodies_.size());
  std::vector<Box> boxes;
  boxes.reserve(bodies_.size());
  for (const Body& body : bodies_) {
    by_id_.emplace_back(body.id, by_id_.size());
    boxes.push_back(BoundsOf(body));
  }
  std::sort(by_id_.begin(), by_id_.end());
  tree_ = BoxTree(boxes);
}

const Body* BodySet::Find(BodyId id) const {
  const auto found = std::lower_bound(by_id_.begin(), by_id_.end(), std::pair(id, size_t{0}));
  return found != by_id_.end() && found->first == id ? &bodies_[found->second] : nullptr;
}

}  // namespace trackd
