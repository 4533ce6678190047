#include "core/geometry/point_index.h"

namespace trackd {
namespace {

Float4 SquaredDistances(const Point4& a, const Point4& b) {
  const Float4 x = a.x - b.x;
  const Float4 y = a.y - b.y;
  const Float4 z = a.z - b.z;
  return x * x + y * y + z * z;
}

}  // namespace

PointIndex::PointIndex(std::span<const Vec3> points, std::span<const uint32_t> curve_ends)
    : points_(points) {
  std::vector<Box> boxes;
  leaves_.reserve(points.size() / kLeafSize + curve_ends.size());
  uint32_t at = 0;
  for (const uint32_t end : curve_ends) {
    for (; at < end; at += leaves_.back().count)
      leaves_.push_back({.first = at, .count = std::min(end - at, kLeafSize)});
  }
  boxes.reserve(leaves_.size());
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) boxes.push_back(Fill(leaf));
  tree_ = BoxTree(boxes);
  // Again, now that the tree has chosen its origin.
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) Fill(leaf);
}

PointIndex::PointIndex(const PointIndex& earlier, std::span<const Vec3> points,
                       std::span<const uint32_t> moved,
                       const std::function<uint32_t(uint32_t)>& start_of)
    : PointIndex(earlier) {
  points_ = points;
  for (uint32_t index = 0, first = 0; start_of && index < leaves_.size(); ++index) {
    Leaf& leaf = leaves_[index];
    const uint32_t end = start_of(leaf.first + leaf.count);
    leaf.first = std::exchange(first, end);
    // Its box may stay, as it still holds those that are left.
    if (std::exchange(leaf.count, end - leaf.first) != end - leaf.first) Fill(index);
  }
  for (const uint32_t index : moved) {
    const auto after = std::partition_point(leaves_.begin(), leaves_.end(),
                                            [&](const Leaf& leaf) { return leaf.first <= index; });
    const auto leaf = static_cast<uint32_t>(after - leaves_.begin() - 1);
    tree_.Update(leaf, Fill(leaf));
  }
}

Box PointIndex::Fill(size_t leaf) {
  const uint32_t first = leaves_[leaf].first;
  const uint32_t count = leaves_[leaf].count;
  Box box;
  for (const Vec3& point : points_.subspan(first, count)) box.Add(point);
  for (uint32_t k = 0; k < kLeafSize; ++k) {
    const bool used = k < count;
    SetLane(leaves_[leaf].points[k / 4], k % 4,
            used ? points_[first + k] - tree_.origin() : Vec3{kFarLane, kFarLane, kFarLane});
  }
  return box;
}

uint32_t PointIndex::Nearest(const Vec3& point) const {
  BoxTree::Search search(tree_, point);
  uint32_t best = 0;
  float best_roughly = kFarLane * kFarLane;
  const auto beats_best = [&](uint32_t candidate) {
    return std::pair(SquaredLength(points_[candidate] - point), candidate) <
           std::pair(SquaredLength(points_[best] - point), best);
  };
  // Single precision nearly always decides. Double precision costs a cache miss, and is for when
  // two points are too close to tell apart.
  const auto consider = [&](uint32_t candidate, float roughly) {
    search.Narrow(std::sqrt(roughly));
    if (!search.Reaches(best_roughly) || beats_best(candidate)) {
      best = candidate;
      best_roughly = roughly;
    }
  };
  tree_.Visit(search, [&](uint32_t index) {
    const Leaf& leaf = leaves_[index];
    Float4 a = Tag(SquaredDistances(leaf.points[0], search.point()), 0);
    Float4 b = Tag(SquaredDistances(leaf.points[1], search.point()), 4);
    Float4 c = Tag(SquaredDistances(leaf.points[2], search.point()), 8);
    Float4 d = Tag(SquaredDistances(leaf.points[3], search.point()), 12);
    Float4 nearest = Least(Min(Min(a, b), Min(c, d)));
    while (search.Reaches(nearest[0])) {
      consider(leaf.first + TagOf(nearest), nearest[0]);
      a = Without(a, nearest);
      b = Without(b, nearest);
      c = Without(c, nearest);
      d = Without(d, nearest);
      nearest = Least(Min(Min(a, b), Min(c, d)));
    }
    for (uint32_t k = kLeafSize; k < leaf.count; ++k) {
      const auto roughly = static_cast<float>(SquaredLength(points_[leaf.first + k] - point));
      if (search.Reaches(roughly)) consider(leaf.first + k, roughly);
    }
  });
  return best;
}

}  // namespace trackd
