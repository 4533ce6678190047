#include "core/optimize/corridor/patches.h"

#include <map>
#include <numeric>

#include "core/base/interruption.h"

namespace trackd {
namespace {

// What one zone or kerb covers of one gate.
struct Cover {
  size_t gate = 0;
  Patch::Kind kind = Patch::Kind::kHole;
  double grip = 0;
  Sides offsets_m{};
  size_t step = 0;
};

class CoverList {
 public:
  CoverList(const LineTask& task, bool with_grip)
      : task_(task),
        corridor_(task.corridor),
        half_car_m_(task.vehicle.width_m / 2 + ToleranceM(corridor_)) {
    for (size_t step = 0; step < corridor_.steps.size(); ++step) {
      if (!corridor_.IsOwn(step) || !corridor_.Moves(step)) continue;
      task.road->surfaces().ForEachZoneOn(corridor_.steps[step], [&](const Zone& zone) {
        if (zone.kind == Zone::Kind::kHole) AddHole(step, zone);
        if (zone.kind == Zone::Kind::kSurface && with_grip) AddSurface(step, zone);
      });
      if (with_grip) AddEdges(step);
    }
  }

  std::vector<Cover> Take() { return std::move(covers_); }

 private:
  void Add(size_t step, size_t gate, Patch::Kind kind, const Zone& zone, double more_m) {
    const double width_m = corridor_.gates[gate].width_m;
    covers_.push_back(
        {gate,
         kind,
         kind == Patch::Kind::kHole ? 0 : zone.grip,
         {(zone.from_t - 0.5) * width_m - more_m, (zone.to_t - 0.5) * width_m + more_m},
         step});
  }

  void AddHole(size_t step, const Zone& zone) {
    const double keep_m = std::max(task_.margin_m, half_car_m_);
    const size_t count = corridor_.gates.size();
    for (const bool ahead : {false, true}) {
      size_t gate = ahead ? corridor_.Next(step) : step;
      Add(step, gate, Patch::Kind::kHole, zone, keep_m);
      // The margin holds before and after the hole too.
      for (double gone_m = 0; corridor_.loop || gate != (ahead ? count - 1 : 0);) {
        const size_t next = ahead ? corridor_.Next(gate) : (gate + count - 1) % count;
        gone_m += corridor_.StepM(ahead ? gate : next);
        if (gone_m >= keep_m || next == step) break;
        gate = next;
        Add(step, gate, Patch::Kind::kHole, zone, std::sqrt(keep_m * keep_m - gone_m * gone_m));
      }
    }
  }

  void AddSurface(size_t step, const Zone& zone) {
    if (zone.grip == 1 || (zone.grip < 1 && zone.from_t <= 0 && zone.to_t >= 1)) return;
    const bool less = zone.grip < 1;
    for (const size_t gate : {step, corridor_.Next(step)})
      Add(step, gate, less ? Patch::Kind::kLessGrip : Patch::Kind::kMoreGrip, zone,
          less ? half_car_m_ : 0);
  }

  void AddEdges(size_t step) {
    for (const size_t at : {step, corridor_.Next(step)}) {
      const Gate& gate = corridor_.gates[at];
      const Interface& iface = *task_.road->sections()[gate.slot].iface;
      for (const int side : {0, 1}) {
        const Edge& edge = iface.edges()[side];
        const bool on_kerb = edge.kerb_m > 0 && edge.kerb_grip < 1;
        if (!on_kerb && !(edge.runoff_m > 0 && edge.runoff_grip < 1)) continue;
        const double from_m = gate.width_m / 2 + (on_kerb ? 0 : edge.kerb_m) - half_car_m_;
        if (from_m + 2 * ToleranceM(corridor_) >= kOutward[side] * gate.bound_m[side]) continue;
        // Its grip only keeps the two sides apart from each other, and from zones.
        covers_.push_back({at, Patch::Kind::kLessGrip, -1.0 - side,
                           side == 0 ? Sides{-kInfinity, -from_m} : Sides{from_m, kInfinity},
                           step});
      }
    }
  }

  const LineTask& task_;
  const Corridor& corridor_;
  double half_car_m_;
  std::vector<Cover> covers_;
};

// Gives covers of the same grip that overlap, at one gate or the next, the same number.
std::vector<size_t> GroupsOf(const Corridor& corridor, std::span<const Cover> covers) {
  std::vector<size_t> groups(covers.size());
  std::iota(groups.begin(), groups.end(), 0);
  const auto root = [&](size_t at) {
    while (groups[at] != at) at = groups[at] = groups[groups[at]];
    return at;
  };
  for (size_t i = 0; i < covers.size(); ++i) {
    CheckInterruptionSometimes();
    const Cover& one = covers[i];
    for (const size_t gate : {one.gate, corridor.Next(one.gate)}) {
      if (gate < one.gate && !corridor.loop) continue;
      for (const Cover& other : std::ranges::equal_range(covers, gate, {}, &Cover::gate)) {
        if (other.grip == one.grip && (gate == one.gate || other.step == one.step) &&
            other.offsets_m[0] <= one.offsets_m[1] && one.offsets_m[0] <= other.offsets_m[1])
          groups[root(&other - covers.data())] = root(i);
      }
    }
  }
  for (size_t i = 0; i < groups.size(); ++i) groups[i] = root(i);
  return groups;
}

// Numbers the gates by the stretch that they are on, between the middles of two straights.
std::vector<size_t> BendsOf(const Corridor& corridor, const TimedLap& lap) {
  constexpr double kStraightWidths = 12;
  const std::vector<Gate>& gates = corridor.gates;
  std::vector<size_t> bends(gates.size());
  for (size_t first = 0, gate = 1; gate < gates.size(); ++gate) {
    if (gate + 1 < gates.size() && lap.SpeedMps(gate + 1) >= lap.SpeedMps(gate)) continue;
    if (gates[gate].station_m - gates[first].station_m > kStraightWidths * corridor.width_m)
      bends[(first + gate) / 2] = 1;
    first = gate;
  }
  std::partial_sum(bends.begin(), bends.end(), bends.begin());
  if (corridor.loop) std::ranges::replace(bends, size_t{bends.back()}, 0);
  return bends;
}

Sides LanePast(const Sides& span_m, Passing passing) {
  switch (passing) {
    case Passing::kLeft:
      return {-kInfinity, span_m[0]};
    case Passing::kRight:
      return {span_m[1], kInfinity};
    case Passing::kInside:
      return span_m;
    default:
      return kNoLane;
  }
}

}  // namespace

Patches::Patches(LineTask& task, const TimedLap* lap) : corridor_(task.corridor) {
  std::vector<Cover> covers = CoverList(task, lap != nullptr).Take();
  if (covers.empty()) return;
  std::ranges::stable_sort(covers, {}, &Cover::gate);
  const std::vector<size_t> groups = GroupsOf(corridor_, covers);
  const std::vector<size_t> bends = lap ? BendsOf(corridor_, *lap) : std::vector<size_t>();
  std::map<std::pair<size_t, size_t>, size_t> indexes;
  for (size_t i = 0; i < covers.size(); ++i) {
    const Cover& cover = covers[i];
    const std::pair key(groups[i], cover.kind == Patch::Kind::kHole ? 0 : bends[cover.gate]);
    const size_t index = indexes.try_emplace(key, patches_.size()).first->second;
    if (index == patches_.size()) patches_.push_back({cover.kind});
    std::vector<Patch::Span>& spans = patches_[index].spans;
    if (spans.empty() || spans.back().gate != cover.gate)
      spans.push_back({cover.gate, cover.offsets_m});
    Sides& both_m = spans.back().offsets_m;
    both_m = {std::min(both_m[0], cover.offsets_m[0]), std::max(both_m[1], cover.offsets_m[1])};
  }

  const double half_car_m = task.vehicle.width_m / 2 + ToleranceM(corridor_);
  by_gate_.resize(corridor_.gates.size());
  for (size_t index = 0; index < size(); ++index) {
    std::vector<Patch::Span>& spans = patches_[index].spans;
    // One that lies across a loop's start begins after its gap.
    const auto gap = std::ranges::adjacent_find(spans, [&](const auto& a, const auto& b) {
      return b.gate - a.gate > spans.front().gate + corridor_.gates.size() - spans.back().gate;
    });
    if (corridor_.loop && gap != spans.end()) std::ranges::rotate(spans, gap + 1);
    for (auto& [gate, offsets_m] : spans) {
      if (patches_[index].kind == Patch::Kind::kMoreGrip)
        offsets_m = {offsets_m[0] + half_car_m, offsets_m[1] - half_car_m};
      by_gate_[gate].emplace_back(index, offsets_m);
    }
  }
}

void Patches::Choose(size_t index, Passing passing) {
  patches_[index].passing = passing;
  for (const Patch::Span& span : patches_[index].spans) {
    Sides& lane_m = corridor_.gates[span.gate].lane_m = kNoLane;
    for (const auto& [other, offsets_m] : by_gate_[span.gate]) {
      const Sides own_m = LanePast(offsets_m, patches_[other].passing);
      lane_m = {std::max(lane_m[0], own_m[0]), std::min(lane_m[1], own_m[1])};
    }
  }
}

std::vector<Passing> Patches::WaysPast(size_t index) const {
  const Patch& patch = patches_[index];
  std::vector<Passing> ways = {Passing::kLeft, Passing::kRight};
  if (patch.kind == Patch::Kind::kMoreGrip) ways = {Passing::kInside};
  std::erase_if(ways, [&](Passing way) {
    return std::ranges::any_of(patch.spans, [&](const Patch::Span& span) {
      const Gate& gate = corridor_.gates[span.gate];
      const Sides lane_m = LanePast(span.offsets_m, way);
      const Sides own_m = gate.free ? gate.bound_m : Sides{gate.start_m, gate.start_m};
      return std::max(lane_m[0], own_m[0]) > std::min(lane_m[1], own_m[1]) + ToleranceM(corridor_);
    });
  });
  if (patch.kind != Patch::Kind::kHole) ways.insert(ways.begin(), Passing::kAnyhow);
  return ways;
}

const Patch* Patches::PassHolesNear(std::span<const double> offsets_m) {
  const Patch* closed = nullptr;
  for (size_t index = 0; index < size(); ++index) {
    if (patches_[index].kind != Patch::Kind::kHole) continue;
    const std::vector<Passing> ways = WaysPast(index);
    if (ways.empty() && closed == nullptr) closed = &patches_[index];
    Sides detours_m = {-kInfinity, -kInfinity};
    for (const auto& [gate, span_m] : patches_[index].spans) {
      detours_m = {std::max(detours_m[0], offsets_m[gate] - span_m[0]),
                   std::max(detours_m[1], span_m[1] - offsets_m[gate])};
    }
    const Passing nearer = detours_m[0] <= detours_m[1] ? Passing::kLeft : Passing::kRight;
    Choose(index, ways.size() == 1 ? ways[0] : nearer);
  }
  return closed;
}

bool Patches::Matters(size_t index, std::span<const double> offsets_m) const {
  const Patch& patch = patches_[index];
  // A line that is pressed against a hole might do better on its other side.
  const double more_m = patch.kind == Patch::Kind::kHole ? corridor_.width_m / 50 : 0;
  return std::ranges::any_of(patch.spans, [&](const Patch::Span& span) {
    const bool on = offsets_m[span.gate] > span.offsets_m[0] - more_m &&
                    offsets_m[span.gate] < span.offsets_m[1] + more_m;
    return on != (patch.kind == Patch::Kind::kMoreGrip);
  });
}

}  // namespace trackd
