#include "core/optimize/selection.h"

#include "core/base/errors.h"
#include "core/optimize/corridor/corridor.h"
#include "core/track/edit/draft.h"
#include "core/vehicle/vehicle_model.h"
#include "core/world/world.h"

namespace trackd {
namespace {

// Each stretch costs a copy of the road, so a lap that has more is optimised whole.
constexpr size_t kMostStretches = 32;

absl::Status SelectRange(const Road& road, const Range& range, Selection& selection) {
  selection.slots.assign(road.sections().size(), range == Range{});
  if (range == Range{}) {
    for (std::uint32_t path = 0; path < road.paths().size(); ++path)
      selection.paths.push_back(path);
    return absl::OkStatus();
  }
  const World world;
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches,
                   Draft({road.track()}, world).Select(range));
  for (const Stretch& stretch : stretches) {
    ASSIGN_OR_RETURN(const std::uint32_t path, road.IndexOf(stretch.path));
    selection.paths.push_back(path);
    for (const Interface& iface : stretch.interfaces) selection.slots[road.SlotOf(iface.id)] = true;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Selection> Select(const Road& road, const OptimizeOptions& options) {
  Selection selection;
  RETURN_IF_ERROR(SelectRange(road, options.range, selection));
  std::erase_if(selection.paths,
                [&](std::uint32_t path) { return road.paths()[path].length_m == 0; });
  if (!options.around) return selection;

  selection.affected.resize(road.sections().size());
  for (const InterfaceId id : *options.around) {
    RETURN_IF_ERROR(Within("around_interface_ids", road.track().GetLink(id).status()));
    selection.affected[road.SlotOf(id)] = true;
  }
  if (selection.paths.size() < 2) return selection;
  const std::uint32_t first = selection.paths[0];
  std::erase_if(selection.paths, [&](std::uint32_t path) {
    return std::ranges::none_of(StepsOfLap(road, path, options.vehicle), [&](StepIndex step) {
      return selection.affected[road.steps()[step].from] ||
             selection.affected[road.steps()[step].to];
    });
  });
  if (selection.paths.empty()) selection.paths = {first};
  return selection;
}

std::vector<StepIndex> StepsOfLap(const Road& road, std::uint32_t path, const Vehicle& vehicle) {
  return StepsThrough(RouteThrough(road, path), path,
                      StraightStopM(vehicle.AsDriven(), vehicle.top_speed_mps));
}

std::vector<StepRun> StretchesToRedo(const Road& road, const TimedLap& lap,
                                     const std::vector<bool>& affected) {
  // How far the best line changes before and after an edit, in road widths.
  constexpr double kBehindWidths = 32;
  constexpr double kAheadWidths = 40;
  const size_t steps = lap.steps().size();
  const StepRun all{0, steps};
  const auto around = [&](size_t first, size_t last) {
    const double width_m = road.WidthM(lap.steps()[std::min(first, steps - 1)]);
    return lap.Around(first, last, kBehindWidths * width_m, kAheadWidths * width_m);
  };
  // The first and the last affected gate of each stretch.
  std::vector<std::pair<size_t, size_t>> groups;
  const auto overlap = [&](size_t earlier, size_t later) {
    const StepRun ahead = around(earlier, earlier);
    const StepRun behind = around(later, later);
    const auto from_to = [&](size_t from, size_t to) {
      return (to + lap.gate_count() - from) % lap.gate_count();
    };
    return lap.IsAll(ahead) || lap.IsAll(behind) ||
           from_to(earlier, later) <=
               ahead.count - from_to(ahead.first, earlier) + from_to(behind.first, later);
  };
  for (size_t gate = 0; gate < lap.gate_count(); ++gate) {
    if (!affected[lap.SlotOf(road, gate)]) continue;
    if (groups.empty() || (gate > groups.back().second + 1 && !overlap(groups.back().second, gate)))
      groups.emplace_back(gate, gate);
    groups.back().second = gate;
    if (groups.size() > kMostStretches) return {all};
  }
  if (lap.loop() && groups.size() > 1 && overlap(groups.back().second, groups[0].first)) {
    groups[0].first = groups.back().first;
    groups.pop_back();
  }
  std::vector<StepRun> runs;
  for (const auto& [first, last] : groups) {
    runs.push_back(around(first, last));
    if (lap.IsAll(runs.back())) return {all};
  }
  return runs;
}

}  // namespace trackd
