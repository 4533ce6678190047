// A snap in double precision, against triangles that the caller finds. Its result depends only on
// the triangles, and not on their order or on the index that found them. So the server and a game,
// which index the ground differently, put a car in the same place to the last bit.
#pragma once

#include <array>
#include <optional>

#include "core/geometry/vec3.h"
#include "core/ground/snap.h"

namespace trackd {

using Triangle = std::array<Vec3, 3>;

// False for an upright triangle, on which no snap lands.
bool HasPlanArea(const Triangle& triangle);

class SurfaceSearch {
 public:
  SurfaceSearch(const Vec3& point, const SnapOptions& options) : point_(point), options_(options) {}

  // Whether a triangle in this box may count. Every such triangle must be offered.
  bool Reaches(const Box& box) const;

  // Reaches(), as a measure for BoxTree::Walk().
  double Measure(const Box& box) const { return Reaches(box) ? 0 : kInfinity; }

  bool Sees(int layer) const { return (options_.layers.bits & LayerMask::Of(layer).bits) != 0; }

  // For a triangle on a layer that it sees.
  void Offer(const Triangle& triangle, int layer);

  // Its `mesh` and `object` are not set.
  const std::optional<SnapHit>& hit() const { return hit_; }

 private:
  Vec3 point_;
  SnapOptions options_;
  std::optional<SnapHit> hit_;
  std::array<double, 7> rank_{};  // Of `hit_`. The least wins.
};

}  // namespace trackd
