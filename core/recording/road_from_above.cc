#include "core/recording/road_from_above.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/geometry/checks.h"
#include "core/road/locate/locate.h"

namespace trackd {
namespace {

Track LevelledTrack(const Track& track) {
  Track level = track;
  for (const auto& [id, chain] : track.paths()) {
    track.ForEachIn(chain, [&](const Link& link) {
      Interface iface = link.iface;
      iface.position.y = 0;
      iface.rotation = LookAlong(DirectionOr(Cross(iface.right(), kUp), kLook));
      level.Replace(std::move(iface));
    });
  }
  return level;
}

}  // namespace

RoadFromAbove::RoadFromAbove(const Track& track) : road_(track), level_(LevelledTrack(track)) {}

std::vector<RoadUnderCar> RoadFromAbove::Under(std::span<const Vec3> points,
                                               double car_width_m) const {
  std::vector<RoadUnderCar> found(points.size(), {.on_road = false});
  const absl::StatusOr<RouteView> route = RouteView::Along(level_, {});
  LocateQuery query;
  for (size_t i = 0; route.ok() && i < points.size(); ++i) {
    query.point = Horizontal(points[i]);
    if (!InBounds(query.point)) continue;
    Locate(*route, {&query, 1});
    const Vec3 middle = road_.MiddleAt(query.place);
    const Vec3 half = road_.HalfAt(query.place);
    const Vec3 off = query.point - Horizontal(middle);
    const double right = Dot(off, half) / std::max(SquaredLength(Horizontal(half)), 1e-12);
    const Edges edges = EdgesAt(road_, query.place.step, query.place.share);
    const double half_m = Length(half);
    const double beyond_m = (std::abs(right) - 1) * half_m - edges.at(right < 0 ? 0 : 1).kerb_m;
    const double within = std::clamp(right, -2.0, 2.0);
    found[i] = {
        .on_road = beyond_m < 0.1 * half_m && Distance(off, Horizontal(half) * right) < half_m,
        .height_m = middle.y + half.y * within,
        .across = DirectionOr(half, {}),
        .grip = road_.SurfaceAt(query.place, (1 + within) / 2, car_width_m).grip};
  }
  return found;
}

double RoadFromAbove::ShareOnRoad(std::span<const Vec3> points) const {
  std::vector<Vec3> probes;
  for (size_t i = 0; i < points.size(); i += 1 + points.size() / 300) probes.push_back(points[i]);
  const std::vector<RoadUnderCar> under = Under(probes, 0);
  double on_m = 0;
  double all_m = 1e-9;
  for (size_t i = 1; i < probes.size(); ++i) {
    const double step_m = Distance(probes[i - 1], probes[i]);
    all_m += step_m;
    on_m += under[i].on_road ? step_m : 0;
  }
  return on_m / all_m;
}

}  // namespace trackd
