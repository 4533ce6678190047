#include "core/traffic/rail/rail_routes.h"

#include <algorithm>

namespace trackd {

RailRoutes::RailRoutes(const Road& road, const Vehicle& vehicle, std::span<const Leg> spawns)
    : blocks_(road, vehicle),
      route_views_{*RouteView::Along(road, {}), *RouteView::Along(road, {.reversed = true})},
      used_until_(2 * road.steps().size()),
      loops_(2 * road.steps().size()) {
  for (const Leg& leg : spawns) Mark(leg, kAlways);
}

RailRoutes::Leg RailRoutes::After(Leg leg) const {
  const RouteView& route_view = route_views_[leg.reversed ? 1 : 0];
  if (blocks_.IsSink(route_view.Exit(leg.step))) return {};
  return {route_view.Ahead(leg.step), leg.reversed};
}

void RailRoutes::Mark(Leg leg, std::uint64_t until) {
  for (; leg.step != kNone && !IsUsed(leg); leg = After(leg)) used_until_[IndexOf(leg)] = until;
}

bool RailRoutes::IsShared(BlockIndex block, bool reversed) {
  return IsUsed({blocks_.StepOf(block), !reversed}) ||
         std::ranges::any_of(blocks_.Fouled(block), [&](BlockIndex other) {
           return IsUsed({blocks_.StepOf(other), false}) || IsUsed({blocks_.StepOf(other), true});
         });
}

// Each leg that it passes first stands for itself, so one that comes up again is on the loop.
RailRoutes::Leg RailRoutes::LoopFrom(Leg leg) {
  std::vector<size_t> passed;
  for (; leg.step != kNone && !loops_[IndexOf(leg)]; leg = After(leg)) {
    loops_[IndexOf(leg)] = leg;
    passed.push_back(IndexOf(leg));
  }
  const Leg loop = leg.step == kNone ? Leg{} : *loops_[IndexOf(leg)];
  for (const size_t index : passed) loops_[index] = loop;
  return loop;
}

double RailRoutes::RoomOnLoopM(Leg leg, double longest_m) {
  std::vector<double> runs_m = {0};
  Leg at = leg;
  do {
    const BlockIndex first = blocks_.FirstOf(at.step);
    const BlockIndex count = blocks_.FirstOf(at.step + 1) - first;
    for (BlockIndex i = 0; i < count; ++i) {
      const BlockIndex block = first + (at.reversed ? count - 1 - i : i);
      if (IsShared(block, at.reversed)) {
        runs_m.push_back(0);
      } else {
        runs_m.back() += blocks_.LengthM(block);
      }
    }
    at = After(at);
  } while (at.step != leg.step);
  if (runs_m.size() == 1) return kInfinity;
  runs_m.back() += std::exchange(runs_m.front(), 0);
  double room_m = 0;
  for (const double run_m : runs_m) room_m += std::max(0.0, run_m - longest_m);
  return room_m;
}

}  // namespace trackd
