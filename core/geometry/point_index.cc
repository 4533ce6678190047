#include "core/geometry/point_index.h"

namespace trackd {
namespace {

Lanes SquaredDistances(const LanePoint& a, const LanePoint& b) {
  const Lanes x = a.x - b.x;
  const Lanes y = a.y - b.y;
  const Lanes z = a.z - b.z;
  return x * x + y * y + z * z;
}

}  // namespace

PointIndex::PointIndex(std::span<const Vec3> points, std::span<const uint32_t> curve_ends)
    : points_(points) {
  std::vector<uint32_t> firsts;
  std::vector<Box> boxes;
  uint32_t at = 0;
  for (const uint32_t end : curve_ends) {
    while (at < end) {
      firsts.push_back(at);
      Box& box = boxes.emplace_back();
      for (const uint32_t stop = std::min(end, at + kLeafSize); at < stop; ++at)
        box.Add(points[at]);
    }
  }
  firsts.push_back(at);
  tree_ = BoxTree(boxes);

  leaves_.resize(boxes.size());
  for (size_t i = 0; i < leaves_.size(); ++i) {
    leaves_[i].first = firsts[i];
    for (uint32_t k = 0; k < kLeafSize; ++k) {
      const bool used = firsts[i] + k < firsts[i + 1];
      SetLane(leaves_[i].points[k / 4], k % 4,
              used ? points[firsts[i] + k] - tree_.origin() : Vec3{kFarLane, kFarLane, kFarLane});
    }
  }
}

uint32_t PointIndex::Nearest(const Vec3& point) const {
  BoxTree::Search search(tree_, point);
  uint32_t best = 0;
  double best_squared = kInfinity;
  tree_.Visit(search, [&](uint32_t index) {
    const Leaf& leaf = leaves_[index];
    Lanes a = Tag(SquaredDistances(leaf.points[0], search.point()), 0);
    Lanes b = Tag(SquaredDistances(leaf.points[1], search.point()), 4);
    Lanes c = Tag(SquaredDistances(leaf.points[2], search.point()), 8);
    Lanes d = Tag(SquaredDistances(leaf.points[3], search.point()), 12);
    Lanes nearest = Least(Min(Min(a, b), Min(c, d)));
    // Single precision picks the candidates, nearly always one, and double precision decides.
    while (search.Reaches(nearest[0])) {
      search.Narrow(std::sqrt(nearest[0]));
      const uint32_t candidate = leaf.first + TagOf(nearest);
      const double squared = SquaredLength(points_[candidate] - point);
      if (squared < best_squared || (squared == best_squared && candidate < best)) {
        best = candidate;
        best_squared = squared;
      }
      a = Without(a, nearest);
      b = Without(b, nearest);
      c = Without(c, nearest);
      d = Without(d, nearest);
      nearest = Least(Min(Min(a, b), Min(c, d)));
    }
  });
  return best;
}

}  // namespace trackd
