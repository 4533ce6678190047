#include "core/road/speed/speed_zones.h"

#include <queue>

namespace trackd {
namespace {

struct Stretch {
  double from_m;
  double to_m;
  double limit_mps;
};

struct NodeLimit {
  double station_m;
  double radius_m;
  double limit_mps;
};

struct PathLimits {
  std::vector<NodeLimit> nodes;  // In order of station.
  double longest_radius_m = 0;
  std::vector<Stretch> stretches;
};

using Limits = std::map<std::uint32_t, PathLimits>;

Limits NodeLimits(const Road& road, int line, std::span<const StepIndex> steps) {
  std::vector<Slot> slots;
  Limits limits;
  for (const StepIndex step : steps) {
    limits[road.steps()[step].path];
    for (const Slot slot : {road.steps()[step].from, road.steps()[step].to}) {
      if (NodeLimitMps(*road.sections()[slot].iface, line) != kInfinity) slots.push_back(slot);
    }
  }
  std::sort(slots.begin(), slots.end());
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
  for (const Slot slot : slots) {
    const Section& section = road.sections()[slot];
    PathLimits& path = limits[section.path];
    path.nodes.push_back(
        {section.station_m, OnGrid(road.RadiusM(slot)), NodeLimitMps(*section.iface, line)});
    path.longest_radius_m = std::max(path.longest_radius_m, path.nodes.back().radius_m);
  }
  return limits;
}

// Calls `visit(limit_mps, left_m)` for each node at or before `station_m` (or else at or after it)
// whose radius has some left when it gets there.
template <typename Visitor>
void ForEachPassing(const PathLayout& path, const PathLimits& limits, double station_m, bool before,
                    const Visitor& visit) {
  const double side = before ? -1 : 1;
  for (int lap = 0; lap <= (path.path->closed ? 1 : 0); ++lap) {
    const double at_m = station_m - side * lap * path.length_m;
    const double far_m = at_m + side * limits.longest_radius_m;
    auto node = std::partition_point(
        limits.nodes.begin(), limits.nodes.end(),
        [&](const NodeLimit& one) { return one.station_m < std::min(at_m, far_m); });
    for (; node != limits.nodes.end() && node->station_m <= std::max(at_m, far_m); ++node) {
      const double left_m = node->radius_m - std::abs(node->station_m - at_m);
      if (left_m > 0) visit(node->limit_mps, left_m);
    }
  }
}

void CarryThroughJunction(const RouteView& route_view, StepIndex index, Limits& limits) {
  const Road& road = route_view.road();
  const Step& step = road.steps()[index];
  const bool enters = road.sections()[step.from].path != step.path;
  const Section& joint = road.sections()[enters ? step.from : step.to];
  const double on_branch_m = enters ? step.station_m : step.station_m + step.length_m;
  PathLimits& trunk = limits[joint.path];
  PathLimits& branch = limits[step.path];
  ForEachPassing(
      road.paths()[joint.path], trunk, joint.station_m, enters,
      [&](double limit_mps, double left_m) {
        branch.stretches.push_back({enters ? -kInfinity : on_branch_m - left_m,
                                    enters ? on_branch_m + left_m : kInfinity, limit_mps});
      });
  if (!route_view.Takes(index)) return;
  ForEachPassing(road.paths()[step.path], branch, on_branch_m, !enters,
                 [&](double limit_mps, double left_m) {
                   trunk.stretches.push_back({joint.station_m - (enters ? left_m : 0),
                                              joint.station_m + (enters ? 0 : left_m), limit_mps});
                 });
}

std::vector<SpeedZone> Tightest(const PathLayout& path, PathLimits& limits) {
  std::vector<Stretch>& stretches = limits.stretches;
  for (const NodeLimit& node : limits.nodes) {
    stretches.push_back(
        {node.station_m - node.radius_m, node.station_m + node.radius_m, node.limit_mps});
  }
  for (size_t i = path.path->closed ? stretches.size() : 0; i-- > 0;) {
    const Stretch one = stretches[i];
    if (one.from_m < 0) stretches.push_back({one.from_m + path.length_m, kInfinity, one.limit_mps});
    if (one.to_m > path.length_m)
      stretches.push_back({-kInfinity, one.to_m - path.length_m, one.limit_mps});
  }
  stretches.push_back({-kInfinity, kInfinity, path.path->speed_limit_mps.value_or(kInfinity)});
  std::sort(stretches.begin(), stretches.end(),
            [](const Stretch& a, const Stretch& b) { return a.from_m < b.from_m; });

  const auto looser = [](const Stretch& a, const Stretch& b) { return a.limit_mps > b.limit_mps; };
  std::priority_queue<Stretch, std::vector<Stretch>, decltype(looser)> open;
  std::vector<SpeedZone> zones;
  auto next = stretches.begin();
  for (double station_m = -kInfinity; station_m < kInfinity;) {
    while (next != stretches.end() && next->from_m <= station_m) open.push(*next++);
    while (open.top().to_m <= station_m) open.pop();
    const Stretch& tightest = open.top();
    if (zones.empty() || zones.back().limit_mps != tightest.limit_mps) {
      zones.push_back({station_m, tightest.limit_mps});
    }
    station_m = std::min(tightest.to_m, next != stretches.end() ? next->from_m : kInfinity);
  }
  return zones;
}

}  // namespace

double NodeLimitMps(const Interface& iface, int line) {
  const Node* node = iface.MatchingNode(line);
  return node != nullptr && !node->speed_is_baked ? node->max_speed_mps.value_or(kInfinity)
                                                  : kInfinity;
}

std::map<std::uint32_t, std::vector<SpeedZone>> SpeedZonesOf(const RouteView& route_view, int line,
                                                             std::span<const StepIndex> steps) {
  const Road& road = route_view.road();
  Limits limits = NodeLimits(road, line, steps);
  for (const StepIndex step : steps) {
    if (road.steps()[step].junction) CarryThroughJunction(route_view, step, limits);
  }
  std::map<std::uint32_t, std::vector<SpeedZone>> zones;
  for (auto& [path, own] : limits) zones[path] = Tightest(road.paths()[path], own);
  return zones;
}

}  // namespace trackd
