#include "core/road/locate/route_choice.h"

#include <random>

#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

bool MayTake(const Road& road, std::uint32_t index, bool reversed) {
  constexpr int kMaxBranchesInARow = 64;
  for (int seen = 0; seen < kMaxBranchesInARow && index != 0; ++seen) {
    const Path& path = *road.paths()[index].path;
    const InterfaceId exit = reversed ? path.from : path.rejoin;
    if (path.ai_avoid || exit == kNoInterface || !road.station_map().LeadsOn(index)) return false;
    index = road.sections()[road.SlotOf(exit)].path;
  }
  return index == 0;
}

// The junction steps by which a car may turn off at this interface.
std::vector<StepIndex> ArmsAt(const RouteView& route_view, Slot slot) {
  const Road& road = route_view.road();
  std::vector<StepIndex> arms;
  road.ForEachStepAt(slot, [&](StepIndex step) {
    const std::uint32_t path = road.steps()[step].path;
    if (path != road.sections()[slot].path && route_view.Entry(step) == slot &&
        MayTake(road, path, route_view.reversed()))
      arms.push_back(step);
  });
  return arms;
}

}  // namespace

absl::StatusOr<Route> ChooseRoute(const Road& road, const RouteWish& wish) {
  RETURN_IF_ERROR(CheckRange("branch_chance", wish.branch_chance.value_or(0), 0, 1));
  Route route{.reversed = wish.reversed};
  ASSIGN_OR_RETURN(const RouteView route_view, RouteView::Along(road, route));
  if (road.empty() || road.paths()[0].first == road.paths()[0].end) return route;

  std::mt19937_64 random(wish.seed);
  const PathLayout& main = road.paths()[0];
  std::vector<bool> passed(road.sections().size());
  Slot slot = wish.reversed && !main.path->closed ? main.end - 1 : main.first;
  while (!passed[slot] && route.branches.size() < kMaxBranches) {
    passed[slot] = true;
    StepIndex step = route_view.Leaving(slot);
    if (const std::vector<StepIndex> arms = ArmsAt(route_view, slot); !arms.empty()) {
      const auto count = static_cast<double>(arms.size());
      const bool must = road.paths()[road.sections()[slot].path].path->ai_avoid;
      const double draw = UniformFromBits(random());
      if (must || draw < wish.branch_chance.value_or(count / (count + 1))) {
        step = arms[random() % arms.size()];
        route.branches.push_back(road.PathAt({step}).id);
      }
    }
    if (step == kNone) break;
    slot = route_view.Exit(step);
  }
  return route;
}

}  // namespace trackd
