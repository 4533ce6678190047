#include "core/lidar/wall_plan.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "core/road/locate/road_sides.h"
#include "core/road/queries/wall_quads.h"

namespace trackd {
namespace {

// Twice the area of the triangle on the map, with a sign for its winding.
double MapArea(const Vec3& a, const Vec3& b, const Vec3& c) {
  return ((b.x - a.x) * (c.z - a.z)) - ((b.z - a.z) * (c.x - a.x));
}

struct Crossing {
  Vec3 at;            // On the line.
  double rise_m = 0;  // From there up to the triangle.
};

// At the middle of the part of a line that lies over or under a triangle.
std::optional<Crossing> CrossingOf(const Vec3& from, const Vec3& to,
                                   const std::array<Vec3, 3>& corners) {
  const double area = MapArea(corners[0], corners[1], corners[2]);
  if (area == 0) return std::nullopt;
  // A point's weight for a corner is 1 there, and 0 on the opposite side.
  const auto weight = [&](size_t corner, const Vec3& point) {
    return MapArea(point, corners[(corner + 1) % 3], corners[(corner + 2) % 3]) / area;
  };
  double first = 0;
  double last = 1;
  for (size_t corner = 0; corner < 3; ++corner) {
    const double start = weight(corner, from);
    const double end = weight(corner, to);
    if (start < 0 && end < 0) return std::nullopt;
    if (start < 0) first = std::max(first, start / (start - end));
    if (end < 0) last = std::min(last, start / (start - end));
  }
  if (first > last) return std::nullopt;
  Crossing crossing{Lerp(from, to, (first + last) / 2)};
  for (size_t corner = 0; corner < 3; ++corner)
    crossing.rise_m += weight(corner, crossing.at) * (corners[corner].y - crossing.at.y);
  return crossing;
}

}  // namespace

absl::StatusOr<WallPlan> WallPlan::Build(const Road& road) {
  ASSIGN_OR_RETURN(const std::vector<Wall> walls, WallQuads(road));
  WallPlan plan;
  std::vector<Box> boxes(road.steps().size());
  plan.quads_.reserve(boxes.size());
  for (StepIndex step = 0; step < boxes.size(); ++step) {
    for (const Vec3& corner : plan.quads_.emplace_back(CornersAt(road, step, Boundary::kBarrier)))
      boxes[step].Add(Horizontal(corner));
  }
  plan.steps_ = BoxTree(boxes);

  // A wall's foot is below the road by a share of its height.
  const auto on_road = [](const Vec3& foot, const Vec3& top) {
    return Lerp(foot, top, kWallFootShare / (1 + kWallFootShare));
  };
  boxes.clear();
  for (const Wall& wall : walls) {
    for (const Wall::Quad& quad : wall.quads) {
      const Vec3 from = on_road(quad[0], quad[1]);
      const Vec3 to = on_road(quad[2], quad[3]);
      if (plan.segments_.size() % kRun == 0) boxes.emplace_back();
      boxes.back().Add(Horizontal(from));
      boxes.back().Add(Horizontal(to));
      plan.segments_.push_back({from, to, plan.LevelOf(from, to)});
    }
  }
  plan.runs_ = BoxTree(boxes);
  return plan;
}

Level WallPlan::LevelOf(const Vec3& from, const Vec3& to) const {
  Level level;
  bool crossed = false;
  BoxTree::Search search(steps_, Horizontal(Lerp(from, to, 0.5)));
  search.Narrow(static_cast<float>(Distance(from, to) / 2));
  steps_.Visit(search, [&](size_t step) {
    const auto& [a, b, c, d] = quads_[step];
    for (const std::array<Vec3, 3>& half : {std::array{a, b, c}, std::array{a, c, d}}) {
      const std::optional<Crossing> crossing = CrossingOf(from, to, half);
      // A road that is less than half a wall's height away is the same one, or one that it meets.
      if (!crossing || std::abs(crossing->rise_m) < WallHeightM(Distance(a, b)) / 2) continue;
      if (!std::exchange(crossed, true)) level.at = crossing->at;
      const double halfway_m = level.at.y + (crossing->rise_m / 2);
      if (crossing->rise_m > 0) level.high_m = std::min(level.high_m, halfway_m);
      if (crossing->rise_m < 0) level.low_m = std::max(level.low_m, halfway_m);
    }
  });
  return level;
}

}  // namespace trackd
