#include "core/optimize/corridor/timed_lap.h"

#include "core/road/line/dips.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

std::vector<Slot> SlotsWithin(const Road& road, std::span<const StepIndex> steps,
                              const StepRun& run) {
  std::vector<Slot> slots;
  slots.reserve(run.count + 1);
  for (size_t i = 0; i < run.count; ++i)
    slots.push_back(road.steps()[steps[(run.first + i) % steps.size()]].from);
  slots.push_back(road.steps()[steps[(run.first + run.count - 1) % steps.size()]].to);
  return slots;
}

}  // namespace

TimedLap::TimedLap(const Road& road, std::uint32_t path, int line, const Vehicle& vehicle,
                   std::vector<StepIndex> steps, bool loop)
    : path_(path),
      steps_(std::move(steps)),
      loop_(loop),
      envelope_(RouteThrough(road, path), vehicle, line),
      gates_(steps_.size() + (loop ? 0 : 1)) {
  Drive(road, {0, steps_.size()});
}

TimedLap::TimedLap(const Road& road, const TimedLap& earlier, const StepRun& run)
    : path_(earlier.path_),
      steps_(earlier.steps_),
      loop_(earlier.loop_),
      envelope_(RouteThrough(road, path_), earlier.envelope_, SlotsWithin(road, steps_, run)),
      gates_(earlier.gates_) {
  // Where the car was held back by a target speed that has not changed, the two laps can join.
  const auto joins = [&](std::ptrdiff_t gate) {
    return earlier.IsHeldBack(Wrapped(gate)) &&
           TargetMps(Wrapped(gate)) == earlier.TargetMps(Wrapped(gate));
  };
  const auto widened = [&](std::ptrdiff_t gate, int by) {
    // A node bends the steps beside it, and crests are measured over many car lengths.
    double left_m = (kDipReachLengths + 2) * envelope_.vehicle().length_m;
    for (int gone = 0; (gone < 3 || left_m > 0) && Has(gate + by) && gone < std::ssize(steps_);
         ++gone) {
      left_m -= gates_[Wrapped(by > 0 ? gate : gate - 1)].length_m;
      gate += by;
    }
    return gate;
  };
  std::ptrdiff_t first = widened(static_cast<std::ptrdiff_t>(run.first), -1);
  std::ptrdiff_t last = widened(static_cast<std::ptrdiff_t>(run.first + run.count), 1);
  const auto is_part = [&] { return last - first < std::ssize(steps_); };
  while (is_part() && Has(first - 1) && !joins(first)) --first;
  while (is_part()) {
    while (is_part() && Has(last + 1) && !joins(last)) ++last;
    if (!is_part()) break;
    Drive(road, {Wrapped(first), static_cast<size_t>(last - first)});
    if (!Has(last + 1) || IsHeldBack(Wrapped(last))) return;
    for (std::ptrdiff_t more = (last - first) / 2 + 1; more > 0 && Has(last + 1); --more) ++last;
  }
  Drive(road, {0, steps_.size()});
}

size_t TimedLap::Wrapped(std::ptrdiff_t gate) const {
  const std::ptrdiff_t count = std::ssize(gates_);
  return (gate % count + count) % count;
}

Place TimedLap::PlaceOf(size_t gate) const {
  return gate < steps_.size() ? Place{steps_[gate], 0} : Place{steps_.back(), 1};
}

double TimedLap::TargetMps(size_t gate) const {
  return envelope_.SpeedMps(PlaceOf(gate).step, PlaceOf(gate).share);
}

bool TimedLap::IsInBend(size_t gate) const {
  const double squared = Square(TargetMps(gate));
  return squared * std::abs(envelope_.CurvaturePerM(PlaceOf(gate).step, PlaceOf(gate).share)) >
         LateralLimitMps2(envelope_.vehicle(), {}, squared) / 2;
}

void TimedLap::Drive(const Road& road, const StepRun& run) {
  const bool round = loop_ && IsAll(run);
  const auto gate = [&](size_t i) { return (run.first + i) % gates_.size(); };
  std::vector<Place> places;
  places.reserve(run.count + 1);
  for (size_t i = 0; i < run.count + (round ? 0 : 1); ++i) places.push_back(PlaceOf(gate(i)));
  const std::vector<LapPoint> lap = DriveLap(RouteThrough(road, path_), envelope_, places, round);
  for (size_t i = 0; i < run.count; ++i) {
    gates_[gate(i)] = {lap[i].speed_mps, lap[i + 1].time_s - lap[i].time_s,
                       lap[i + 1].distance_m - lap[i].distance_m};
  }
  if (!round) gates_[gate(run.count)].speed_mps = lap.back().speed_mps;
}

double TimedLap::TimeS() const {
  double sum = 0;
  for (const Passage& gate : gates_) sum += gate.time_s;
  return sum;
}

double TimedLap::LengthM() const {
  double sum = 0;
  for (const Passage& gate : gates_) sum += gate.length_m;
  return sum;
}

StepRun TimedLap::Around(size_t first, size_t last, double behind_m, double ahead_m) const {
  constexpr int kLeastSteps = 8;  // On either side, however long they are.
  auto from = static_cast<std::ptrdiff_t>(first);
  auto to = static_cast<std::ptrdiff_t>(last < first ? last + gates_.size() : last);
  const auto is_part = [&] { return to - from < std::ssize(steps_); };
  // StretchEnds say least about a bend, so it goes up to half as far again to get out of one.
  const auto goes_on = [&](std::ptrdiff_t gate, int gone, double gone_m, double reach_m) {
    return gone < kLeastSteps || gone_m < reach_m ||
           (gone_m < 1.5 * reach_m && IsInBend(Wrapped(gate)));
  };
  double gone_m = 0;
  for (int gone = 0; Has(to + 1) && is_part() && goes_on(to, gone, gone_m, ahead_m); ++gone)
    gone_m += gates_[Wrapped(to++)].length_m;
  gone_m = 0;
  for (int gone = 0; Has(from - 1) && is_part(); ++gone) {
    const bool brakes =
        IsHeldBack(Wrapped(from)) && SpeedMps(Wrapped(from + 1)) < SpeedMps(Wrapped(from));
    if (!brakes && !goes_on(from, gone, gone_m, behind_m)) break;
    gone_m += gates_[Wrapped(--from)].length_m;
  }
  if (!is_part()) return {0, steps_.size()};
  return {Wrapped(from), static_cast<size_t>(to - from)};
}

StretchEnds TimedLap::EndsOf(const StepRun& run) const {
  StretchEnds ends;
  if (IsAll(run)) return ends;
  if (loop_ || run.first > 0) ends.entry_mps = SpeedMps(run.first);
  auto gate = static_cast<std::ptrdiff_t>(run.first + run.count);
  if (!Has(gate + 1)) return ends;
  ends.exit_mps = TargetMps(Wrapped(gate));
  // A step takes d / v, and so d / (2 v^3) less for each unit of v^2. Drag and the engine's power
  // wear a gain of speed away, and the next braking point ends it.
  double kept = 1;
  for (size_t left = steps_.size() - run.count;
       left > 0 && Has(gate + 1) && kept > 0.01 && !IsHeldBack(Wrapped(gate)); --left, ++gate) {
    const Passage& at = gates_[Wrapped(gate)];
    const auto reached = [&](double factor) {
      return Square(SpeedAtFullThrottleMps(envelope_.vehicle(), {},
                                           at.speed_mps * std::sqrt(factor), 0, at.length_m));
    };
    ends.exit_worth += kept * at.time_s / (2 * Square(at.speed_mps));
    kept *= std::clamp((reached(1.05) - reached(0.95)) / (0.1 * Square(at.speed_mps)), 0.0, 1.0);
  }
  return ends;
}

}  // namespace trackd
