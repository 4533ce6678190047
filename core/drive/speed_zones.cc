#include "core/drive/speed_zones.h"

#include <queue>

namespace trackd {
namespace {

struct Stretch {
  double from_m;
  double to_m;
  double limit_mps;
};

std::vector<Stretch> NodeStretches(const Layout& layout, const PathLayout& path, int line) {
  std::vector<Stretch> stretches;
  for (Slot slot = path.first; slot < path.end; ++slot) {
    const Section& section = layout.sections()[slot];
    const double limit_mps = NodeLimitMps(*section.interface, line);
    if (limit_mps == kInfinity) continue;
    const double radius_m = layout.RadiusM(slot);
    const double from_m = section.station_m - radius_m;
    const double to_m = section.station_m + radius_m;
    stretches.push_back({from_m, to_m, limit_mps});
    if (!path.path->closed) continue;
    if (from_m < 0) stretches.push_back({from_m + path.length_m, kInfinity, limit_mps});
    if (to_m > path.length_m) stretches.push_back({-kInfinity, to_m - path.length_m, limit_mps});
  }
  return stretches;
}

}  // namespace

double NodeLimitMps(const Interface& interface, int line) {
  const Node* node = interface.MatchingNode(line);
  return node != nullptr && !node->speed_is_baked ? node->max_speed_mps.value_or(kInfinity)
                                                  : kInfinity;
}

std::vector<SpeedZone> SpeedZonesOf(const Layout& layout, const PathLayout& path, int line) {
  std::vector<Stretch> stretches = NodeStretches(layout, path, line);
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

}  // namespace trackd
