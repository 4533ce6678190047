// Finds the nearest of many points that lie along curves.
#pragma once

#include <functional>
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

  // The index of `points`, which differ from `earlier`'s only at the indices `moved`. If points
  // have come or gone, `start_of` says where a run of them starts that used to start at an index,
  // and `moved` has those that have come. Searches slow down if many come in one place.
  PointIndex(const PointIndex& earlier, std::span<const Vec3> points,
             std::span<const uint32_t> moved,
             const std::function<uint32_t(uint32_t)>& start_of = nullptr);

  // The index of the point nearest to `point`; the lowest, if several are. There must be one.
  uint32_t Nearest(const Vec3& point) const;

 private:
  static constexpr uint32_t kLeafSize = 16;

  struct Leaf {
    std::array<Point4, kLeafSize / 4> points;
    uint32_t first;
    uint32_t count;  // Those beyond kLeafSize are read from `points_`.
  };

  // Copies a leaf's points into it, and returns their bounds.
  Box Fill(size_t leaf);

  std::span<const Vec3> points_;
  std::vector<Leaf> leaves_;
  BoxTree tree_;
};

}  // namespace trackd
