#include "core/optimize/corridor/corridor.h"

#include <deque>

#include "core/base/errors.h"
#include "core/numerics/median.h"
#include "core/optimize/corridor/clearance.h"
#include "core/road/speed/speed_zones.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// An open end, or either end of a junction. Were a junction's nodes to move apart, cars could not
// make the turn; but a branch that they avoid is not worth a slower line.
bool IsEnd(const Road& road, Slot slot) {
  bool is_end = road.sections()[slot].in == kNone || road.sections()[slot].out == kNone;
  road.ForEachStepAt(slot, [&](StepIndex step) {
    is_end = is_end || (road.steps()[step].junction && !road.PathAt({step}).ai_avoid);
  });
  return is_end;
}

void NoteLimits(const RouteView& route_view, int line, Corridor& corridor) {
  const auto zones = SpeedZonesOf(route_view, line, corridor.steps);
  for (size_t i = 0; i < corridor.gates.size(); ++i) {
    Gate& gate = corridor.gates[i];
    const Step& step =
        route_view.road().steps()[corridor.steps[std::min(i, corridor.steps.size() - 1)]];
    const double station_m = step.station_m + (i < corridor.steps.size() ? 0 : step.length_m);
    const auto zone =
        std::ranges::upper_bound(zones.at(step.path), station_m, {}, &SpeedZone::station_m);
    gate.limit_mps = std::min(std::prev(zone)->limit_mps,
                              NodeLimitMps(*route_view.road().sections()[gate.slot].iface, line));
  }
}

// A line gets this many road widths to regain its margin from a node that is fixed within it.
constexpr double kEasingWidths = 3;

void EaseMargins(size_t fixed, double margin_m, Corridor& corridor) {
  const size_t count = corridor.gates.size();
  const Gate& gate = corridor.gates[fixed];
  NearbyWalls walls(corridor);
  walls.MoveTo(std::min(fixed, corridor.steps.size() - 1));
  Sides gaps_m{};
  for (const int side : {0, 1}) {
    // On a kerb, the node may be beyond the wall.
    const double inside_m = gate.ReachM(side) - kOutward[side] * gate.start_m;
    gaps_m[side] = inside_m < 0 ? inside_m * 1.3 : walls.Find(gate.At(gate.start_m), side).gap_m;
  }
  for (const bool ahead : {false, true}) {
    double share = 0;
    for (size_t at = fixed; share < 1;) {
      for (const int side : {0, 1}) {
        double& own_m = corridor.gates[at].margin_m[side];
        if (gaps_m[side] < margin_m - ToleranceM(corridor) / 2)
          own_m = std::min(own_m, std::lerp(0.9 * gaps_m[side], margin_m, share * share));
      }
      const size_t next = ahead ? corridor.Next(at) : (at + count - 1) % count;
      if (!corridor.gates[next].free) break;
      share += corridor.StepM(ahead ? at : next) / (kEasingWidths * gate.width_m);
      at = next;
    }
  }
}

// Where two interfaces cross, as in a tight hairpin, nodes beyond the crossing would lead
// backwards. So `gate` is bounded to the part that is on its own side of `other`: `order` is 1 if
// that comes first, and else -1.
void KeepInOrder(const Gate& other, double order, Gate& gate) {
  const Vec3 normal = other.Forward() * order;
  const double lead_m = Dot(gate.middle - other.middle, normal);
  const double gain = Dot(gate.right, normal);
  if (std::abs(gain) < 1e-9) return;
  // Some of the lead is kept, so that nodes do not bunch up.
  const double wanted_m = 0.15 * std::abs(lead_m + gain * gate.start_m);
  const double bound_m = (wanted_m - lead_m) / gain;
  if (bound_m <= gate.bound_m[0] || bound_m >= gate.bound_m[1]) return;
  gate.bound_m[gain > 0 ? 0 : 1] = bound_m;
  gate.crossed[gain > 0 ? 0 : 1] = true;
}

}  // namespace

std::vector<StepIndex> StepsThrough(const RouteView& route_view, std::uint32_t path,
                                    double run_up_m) {
  const Road& road = route_view.road();
  std::deque<StepIndex> steps;
  for (StepIndex step = road.paths()[path].first_step; step < road.paths()[path].end_step; ++step)
    steps.push_back(step);
  for (const bool ahead : {false, true}) {
    double left_m = run_up_m;
    for (size_t patience = road.steps().size(); left_m > 0 && patience > 0; --patience) {
      const StepIndex step = route_view.Beyond(ahead ? steps.back() : steps.front(), ahead);
      if (step == kNone || road.steps()[step].path == path) break;
      steps.insert(ahead ? steps.end() : steps.begin(), step);
      left_m -= road.steps()[step].length_m;
    }
  }
  return {steps.begin(), steps.end()};
}

std::vector<double> Corridor::StartM() const {
  std::vector<double> offsets_m;
  offsets_m.reserve(gates.size());
  for (const Gate& gate : gates) offsets_m.push_back(gate.start_m);
  return offsets_m;
}

Corridor CorridorOf(const RouteView& route_view, std::uint32_t path, int line,
                    std::vector<StepIndex> steps, const std::vector<bool>& chosen, double kerb_m) {
  const Road& road = route_view.road();
  const PathLayout& own = road.paths()[path];
  const bool loop = own.path->closed && steps.size() == own.end_step - own.first_step;
  Corridor corridor{.steps = std::move(steps), .loop = loop};
  corridor.gates.reserve(corridor.steps.size() + 1);
  std::vector<double> widths_m;
  const auto add = [&](Slot slot) {
    const Section& section = road.sections()[slot];
    const Interface& iface = *section.iface;
    const Node* node = iface.FindNode(line);
    const bool is_chosen = section.path == path && chosen[slot];
    const Sides kerbs_m = {iface.edges()[0].kerb_m, iface.edges()[1].kerb_m};
    corridor.gates.push_back(
        {.slot = slot,
         .middle = iface.position,
         .right = iface.right(),
         .up = section.up,
         .width_m = iface.width_m,
         .station_m = corridor.length_m,
         .start_m = (iface.MatchingT(line) - 0.5) * iface.width_m,
         .own = section.path == path,
         .chosen = is_chosen,
         .free = is_chosen && !IsEnd(road, slot) && (node == nullptr || !node->pinned),
         .kerb_m = kerbs_m,
         .used_kerb_m = {std::min(kerb_m, kerbs_m[0]), std::min(kerb_m, kerbs_m[1])}});
    widths_m.push_back(iface.width_m);
  };
  for (const StepIndex step : corridor.steps) {
    add(route_view.Entry(step));
    corridor.length_m += road.steps()[step].length_m;
  }
  if (!corridor.loop) add(route_view.Exit(corridor.steps.back()));
  corridor.width_m = Median(std::move(widths_m));
  NoteLimits(route_view, line, corridor);
  return corridor;
}

void HoldEnd(bool last, double length_m, Corridor& corridor) {
  std::vector<Gate>& gates = corridor.gates;
  for (size_t i = 0; i < gates.size(); ++i) {
    Gate& gate = gates[last ? gates.size() - 1 - i : i];
    gate.chosen = gate.free = gate.steers = false;
    if (i >= 2 && (last ? corridor.length_m - gate.station_m : gate.station_m) >= length_m) break;
  }
}

void MarkSteering(const Vehicle& vehicle, Corridor& corridor) {
  std::vector<Gate>& gates = corridor.gates;
  for (Gate& gate : gates) gate.steers = gate.free;
  const double longest_m = 3 / MostCurvaturePerM(vehicle);
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    if (corridor.StepM(step) > longest_m)
      gates[step].steers = gates[corridor.Next(step)].steers = false;
    const bool ahead = gates[corridor.Next(step)].free;
    if (gates[step].free == ahead) continue;
    size_t at = ahead ? step : corridor.Next(step);
    for (double left_m = vehicle.length_m; left_m > 0;) {
      const size_t next = ahead ? corridor.Next(at) : (at + gates.size() - 1) % gates.size();
      if (!gates[next].free) break;
      left_m -= corridor.StepM(ahead ? at : next);
      gates[next].steers = false;
      at = next;
    }
  }
}

absl::Status Confine(const Road& road, double margin_m, Corridor& corridor) {
  std::vector<Gate>& gates = corridor.gates;
  for (Gate& gate : gates) gate.margin_m = {margin_m, margin_m};
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    const size_t next = corridor.Next(step);
    if (corridor.IsOwn(step) && gates[step].free != gates[next].free)
      EaseMargins(gates[step].free ? next : step, margin_m, corridor);
  }
  for (Gate& gate : gates) {
    if (gate.free && gate.ReachM(0) + gate.ReachM(1) < 2 * margin_m) {
      return Error(reason::kNoRoom,
                   "interface {} is {:.3g} m wide, too narrow for a margin of {:.3g} m each side; "
                   "widen it, or give a smaller margin",
                   Number(road.sections()[gate.slot].iface->id), gate.width_m, margin_m);
    }
    // The solver needs some room, even in a road that has none to spare.
    const double least_m = std::min(ToleranceM(corridor), gate.width_m / 2);
    gate.bound_m = {gate.margin_m[0] - gate.ReachM(0), gate.ReachM(1) - gate.margin_m[1]};
    if (gate.bound_m[1] - gate.bound_m[0] < least_m)
      gate.bound_m = {gate.bound_m[0] - least_m / 2, gate.bound_m[1] + least_m / 2};
  }
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    Gate& from = gates[step];
    Gate& to = gates[corridor.Next(step)];
    if (to.free) KeepInOrder(from, 1, to);
    if (from.free) KeepInOrder(to, -1, from);
  }
  return absl::OkStatus();
}

void KeepAside(std::span<const double> other_m, std::span<const double> rooms_m, int side,
               double gap_m, Corridor& corridor) {
  // From a fixed node or a hole, the gap opens by this much for each metre at most.
  constexpr double kOpening = 0.04;
  std::vector<Gate>& gates = corridor.gates;
  std::vector<double> gaps_m;
  gaps_m.reserve(gates.size());
  for (size_t i = 0; i < gates.size(); ++i) {
    const double to_hole_m = kOutward[side] * (gates[i].lane_m[side] - other_m[i]);
    gaps_m.push_back(gates[i].free ? std::min(gap_m, to_hole_m - gap_m / 4) : -gap_m / 4);
  }
  const size_t steps = corridor.steps.size();
  for (size_t i = 0; i < 2 * steps; ++i) {
    const size_t on = i % steps;
    const size_t back = steps - 1 - on;
    double& ahead_m = gaps_m[corridor.Next(on)];
    ahead_m = std::min(ahead_m, gaps_m[on] + kOpening * corridor.StepM(on));
    gaps_m[back] =
        std::min(gaps_m[back], gaps_m[corridor.Next(back)] + kOpening * corridor.StepM(back));
  }
  for (size_t i = 0; i < gates.size(); ++i) {
    Sides& bound_m = gates[i].bound_m;
    const double room_m =
        std::max(0.0, std::min(rooms_m[i], kOutward[side] * (bound_m[side] - other_m[i])));
    // A line that had to take all of a little room would copy every flaw of the wall. Where the two
    // lines meet, the solver still needs some.
    const double own_m = std::clamp(gaps_m[i], 0.0, room_m * room_m / (room_m + gap_m));
    bound_m[1 - side] = other_m[i] + kOutward[side] * (own_m - 3 * ToleranceM(corridor));
    if (bound_m[0] > bound_m[1]) bound_m[side] = bound_m[1 - side];
  }
}

}  // namespace trackd
