// Finds the nearest of many points that lie along curves.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/box_tree.h"

namespace trackd {

// Points that follow each other in the list are taken to be close together, which makes the index
// quick to build and its leaves tight. Answers are exact for any order. Immutable and thread-safe.
class PointIndex {
 public:
  PointIndex() = default;

  // `points` must outlive the index. `curve_ends` gives, in rising order, the index one past each
  // curve's last point.
  PointIndex(std::span<const Vec3> points, std::span<const uint32_t> curve_ends);

  // The index of `points`, which differ from `earlier`'s only at the indices `moved`.
  PointIndex(const PointIndex& earlier, std::span<const Vec3> points,
             std::span<const uint32_t> moved);

  // The index of the point nearest to `point`; the lowest, if several are. There must be one.
  uint32_t Nearest(const Vec3& point) const;

 private:
  static constexpr uint32_t kLeafSize = 16;

  struct Leaf {
    std::array<Point4, kLeafSize / 4> points;
    uint32_t first;
  };

  // Copies a leaf's points into it, and returns their bounds.
  Box Fill(size_t leaf);

  std::span<const Vec3> points_;
  std::vector<Leaf> leaves_;
  BoxTree tree_;
};

}  // namespace trackd
