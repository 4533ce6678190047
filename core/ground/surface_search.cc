#include "core/ground/surface_search.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

// Single-precision vertices leave cracks between triangles that do not share them. A point that is
// over no triangle lands on one that is within this distance in plan.
constexpr double kCrackM = 1e-3;

// Twice the signed area in plan.
double PlanArea(const Vec3& a, const Vec3& b, const Vec3& c) { return Cross(b - a, c - a).y; }

struct PlanNearest {
  double distance_m = kInfinity;
  double height_m = 0;
};

// The point of `triangle` that is nearest to `point` in plan.
PlanNearest NearestInPlan(const Triangle& triangle, const Vec3& point) {
  const auto& [a, b, c] = triangle;
  const double area = PlanArea(a, b, c);
  const double of_a = PlanArea(point, b, c) / area;
  const double of_b = PlanArea(point, c, a) / area;
  const double of_c = PlanArea(point, a, b) / area;
  if (of_a >= 0 && of_b >= 0 && of_c >= 0) {
    const auto [low, high] = std::minmax({a.y, b.y, c.y});
    return {0, std::clamp(a.y + (b.y - a.y) * of_b + (c.y - a.y) * of_c, low, high)};
  }
  PlanNearest nearest;
  for (size_t i = 0; i < 3; ++i) {
    const Vec3& from = triangle[i];
    const Vec3& to = triangle[(i + 1) % 3];
    const Vec3 on_edge =
        Lerp(from, to, ClosestShare(Horizontal(from), Horizontal(to), Horizontal(point)));
    const double distance_m = Length(Horizontal(on_edge - point));
    if (distance_m < nearest.distance_m) nearest = {distance_m, on_edge.y};
  }
  return nearest;
}

}  // namespace

bool HasPlanArea(const Triangle& triangle) {
  return std::abs(PlanArea(triangle[0], triangle[1], triangle[2])) > 1e-12;
}

bool SurfaceSearch::Reaches(const Box& box) const {
  constexpr double kBesideM = 2 * kCrackM;
  const double reach_m = options_.max_distance_m + kCrackM;
  return point_.x >= box.low.x - kBesideM && point_.x <= box.high.x + kBesideM &&
         point_.z >= box.low.z - kBesideM && point_.z <= box.high.z + kBesideM &&
         point_.y >= box.low.y - reach_m && point_.y <= box.high.y + reach_m;
}

void SurfaceSearch::Offer(const Triangle& triangle, int layer) {
  if (!HasPlanArea(triangle)) return;
  const auto [beside_m, height_m] = NearestInPlan(triangle, point_);
  const double away_m = std::abs(height_m - point_.y);
  if (beside_m > kCrackM || !(away_m <= options_.max_distance_m)) return;
  Vec3 normal = DirectionOr(Cross(triangle[1] - triangle[0], triangle[2] - triangle[0]), kUp);
  if (normal.y < 0) normal = -normal;
  // A triangle beside the point counts as further off by more than its slope can have gained it,
  // so that one which is under the point wins, unless that is another surface.
  const double cost_m = (options_.mode == SnapMode::kTop ? -height_m : away_m) + 10 * beside_m;
  // Adding zero turns -0 into 0, so that hits of equal rank have equal bits.
  normal = normal + Vec3{};
  const std::array<double, 7> rank = {
      cost_m, height_m, beside_m, normal.x, normal.y, normal.z, static_cast<double>(layer)};
  if (hit_ && !(rank < rank_)) return;
  rank_ = rank;
  hit_ = SnapHit{{point_.x, height_m + 0.0, point_.z}, normal, layer};
}

}  // namespace trackd
