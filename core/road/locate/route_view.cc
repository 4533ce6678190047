#include "core/road/locate/route_view.h"

#include "core/base/errors.h"

namespace trackd {

absl::StatusOr<RouteView> RouteView::Along(const Road& road, const Route& route) {
  if (route.branches.size() > kMaxBranches) {
    return Invalid("route has {} branches; the most is {}", route.branches.size(), kMaxBranches);
  }
  RouteView route_view(road, route);
  for (const PathId id : route.branches) {
    const absl::StatusOr<std::uint32_t> index = road.IndexOf(id);
    if (!index.ok()) return Within("route", index.status());
    const PathLayout& path = road.paths()[*index];
    if (path.first == path.end) continue;
    if (path.path->from != kNoInterface) {
      route_view.forks_.push_back({road.steps()[path.first_step].from, path.first_step});
    }
    if (path.path->rejoin != kNoInterface) {
      route_view.merges_.push_back({road.steps()[path.end_step - 1].to, path.end_step - 1});
    }
  }
  return route_view;
}

StepIndex RouteView::AtJunction(Slot slot, bool forwards) const {
  for (const Turning& turning : forwards ? forks_ : merges_) {
    if (turning.slot == slot) return turning.step;
  }
  const std::span<const Turning> switched = Switched(forwards);
  const auto found = std::ranges::lower_bound(switched, slot, {}, &Turning::slot);
  if (found != switched.end() && found->slot == slot) return found->step;
  return forwards ? road_->sections()[slot].out : road_->sections()[slot].in;
}

bool RouteView::Takes(StepIndex step) const {
  const auto is_it = [&](const Turning& turning) { return turning.step == step; };
  return std::any_of(forks_.begin(), forks_.end(), is_it) ||
         std::any_of(merges_.begin(), merges_.end(), is_it) ||
         (road_->steps()[step].junction && Leaving(Entry(step)) == step &&
          road_->sections()[Entry(step)].path != road_->steps()[step].path);
}

bool RouteView::PassesBy(std::uint32_t path) const {
  const PathLayout& layout = road_->paths()[path];
  return (layout.path->from != kNoInterface || layout.path->rejoin != kNoInterface) &&
         !Takes(layout.first_step) && !Takes(layout.end_step - 1);
}

StepIndex RouteView::EndOfRun(StepIndex step) const {
  const PathLayout& path = road_->paths()[road_->steps()[step].path];
  StepIndex last = reversed_ ? path.first_step : path.end_step - 1;
  const auto turn_at = [&](Slot slot) {
    const Section& section = road_->sections()[slot];
    const StepIndex arriving = reversed_ ? section.out : section.in;
    if (arriving >= std::min(step, last) && arriving <= std::max(step, last)) last = arriving;
  };
  for (const Turning& turning : reversed_ ? merges_ : forks_) turn_at(turning.slot);
  // Of the switches, only the next can end the run.
  const std::span<const Turning> switched = Switched(!reversed_);
  if (switched.empty()) return last;
  const auto next = reversed_ ? std::ranges::upper_bound(switched, Exit(step), {}, &Turning::slot)
                              : std::ranges::lower_bound(switched, Exit(step), {}, &Turning::slot);
  if (next != (reversed_ ? switched.begin() : switched.end())) turn_at(next[-int{reversed_}].slot);
  return last;
}

RouteView::Arrival RouteView::Advance(Place place, double distance_m) const {
  // Enough for any real look-ahead, and an end to circling a loop of no length.
  constexpr int kMaxRuns = 4096;
  const std::span<const Step> steps = road_->steps();
  const auto station_at = [&](const Place& at) {
    return steps[at.step].station_m + at.share * steps[at.step].length_m;
  };
  for (int run = 0; run < kMaxRuns; ++run) {
    CheckInterruptionSometimes();
    const Place end{EndOfRun(place.step), reversed_ ? 0.0 : 1.0};
    const double run_m = std::abs(station_at(end) - station_at(place));
    if (distance_m <= run_m) {
      const double station_m = station_at(place) + (reversed_ ? -distance_m : distance_m);
      // A look-ahead is short beside a long run, so the search widens from the car's own step.
      StepIndex furthest = end.step;
      for (StepIndex steps_on = 4;
           steps_on < (reversed_ ? place.step - furthest : furthest - place.step); steps_on *= 4) {
        const StepIndex probe = reversed_ ? place.step - steps_on : place.step + steps_on;
        if ((steps[probe].station_m > station_m) != reversed_) furthest = probe;
      }
      const StepIndex index =
          road_->StepAt(std::min(place.step, furthest), std::max(place.step, furthest), station_m);
      const Step& step = steps[index];
      const double share = step.length_m > 0 ? (station_m - step.station_m) / step.length_m : 0;
      return {{index, std::clamp(share, 0.0, 1.0)}};
    }
    const StepIndex next = Ahead(end.step);
    if (next == kNone) return {end, true, distance_m - run_m};
    distance_m -= run_m;
    place = {next, 1 - end.share};
  }
  return {place};
}

}  // namespace trackd
