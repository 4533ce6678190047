#include "core/optimize/corridor/line_task.h"

#include <map>

namespace trackd {
namespace {

Corridor PartOfCorridor(const Corridor& whole, const StepRun& run) {
  Corridor part{.loop = whole.loop && run.count == whole.steps.size(), .width_m = whole.width_m};
  part.gates.reserve(run.count + 1);
  for (size_t i = 0; i < run.count + (part.loop ? 0 : 1); ++i) {
    const size_t at = (run.first + i) % whole.gates.size();
    part.gates.push_back(whole.gates[at]);
    part.gates.back().station_m = part.length_m;
    if (i == run.count) break;
    part.steps.push_back(whole.steps[at]);
    part.length_m += whole.StepM(at);
  }
  return part;
}

// Those of `road` on the corridor's steps, between the interfaces `ids`, which are by gate.
void CopyZones(const Road& road, const Corridor& corridor, std::span<const InterfaceId> ids,
               Track& track) {
  std::vector<Zone> zones;
  std::map<ZoneId, size_t> latest;
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    road.surfaces().ForEachZoneOn(corridor.steps[step], [&](const Zone& zone) {
      size_t& index = latest.try_emplace(zone.id, zones.size()).first->second;
      if (index == zones.size() || zones[index].last != ids[step]) {
        index = zones.size();
        zones.push_back(zone);
        zones.back().id = track.NewZoneId();
        zones.back().first = ids[step];
      }
      zones[index].last = ids[corridor.Next(step)];
    });
  }
  if (!zones.empty()) track.WriteZones(zones);
}

void LimitSpeed(double limit_mps, int line, Gate& gate, Interface& iface) {
  if (limit_mps >= gate.limit_mps) return;
  gate.limit_mps = limit_mps;
  iface.radius_m = 0;
  Node& node = iface.WriteNode(line);
  node.max_speed_mps = limit_mps;
  node.speed_is_baked = false;
}

}  // namespace

LineTask StretchOf(const LineTask& task, std::span<const double> offsets_m, const StepRun& run,
                   const StretchEnds& ends) {
  const Road& road = *task.road;
  const bool same_exit = !task.corridor.loop && run.first + run.count == task.corridor.steps.size();
  LineTask part{.line = task.line,
                .vehicle = task.vehicle,
                .margin_m = task.margin_m,
                .objective = task.objective,
                .corridor = PartOfCorridor(task.corridor, run),
                .exit_worth = ends.exit_worth + (same_exit ? task.exit_worth : 0)};
  Corridor& corridor = part.corridor;
  Track track;
  track.ReserveIds(road.track().next_ids());
  track.SetWeatherGrip(road.track().weather_grip());
  const Path& own = *road.paths()[task.path].path;
  track.PutPath({.id = own.id, .closed = corridor.loop, .speed_limit_mps = own.speed_limit_mps});
  std::vector<InterfaceId> ids;
  for (size_t i = 0; i < corridor.gates.size(); ++i) {
    Gate& gate = corridor.gates[i];
    Interface iface = *road.sections()[gate.slot].iface;
    // The road before a branch may be the road after it too.
    if (!gate.own) iface.id = track.NewInterfaceId();
    const double offset_m = offsets_m[(run.first + i) % offsets_m.size()];
    if (offset_m != gate.start_m) {
      iface.WriteNode(task.line).t = gate.TOf(offset_m);
      gate.start_m = offset_m;
    }
    if (i == 0) LimitSpeed(ends.entry_mps, task.line, gate, iface);
    if (i == run.count) LimitSpeed(ends.exit_mps, task.line, gate, iface);
    gate.slot = i;
    ids.push_back(iface.id);
    track.Insert(own.id, i > 0 ? ids[i - 1] : kNoInterface, std::move(iface));
  }
  CopyZones(road, corridor, ids, track);
  for (StepIndex step = 0; step < corridor.steps.size(); ++step) corridor.steps[step] = step;
  part.road = std::make_shared<const Road>(std::move(track));
  return part;
}

void HoldCutEnds(const TimedLap& lap, const StepRun& run, Corridor& corridor) {
  constexpr double kEntryWidths = 2;
  constexpr double kExitWidths = 12;
  if (lap.IsAll(run)) return;
  if (lap.loop() || run.first > 0) HoldEnd(false, kEntryWidths * corridor.width_m, corridor);
  if (lap.loop() || run.first + run.count < lap.steps().size())
    HoldEnd(true, std::min(kExitWidths * corridor.width_m, corridor.length_m / 4), corridor);
}

}  // namespace trackd
