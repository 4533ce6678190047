// A flying lap of one path, interface by interface. The optimiser's reported times come from here,
// and so do the speeds at which a car enters and leaves a stretch that is optimised by itself.
#pragma once

#include <span>
#include <vector>

#include "core/road/speed/lap.h"

namespace trackd {

// Some of a lap's steps in a row. On a loop they may run across its start.
struct StepRun {
  size_t first = 0;
  size_t count = 0;
};

// What the rest of a lap asks of a stretch.
struct StretchEnds {
  double entry_mps = kInfinity;  // The most that the car can arrive with.
  double exit_mps = kInfinity;   // The most from which it can brake for what follows.
  double exit_worth = 0;  // The seconds that are saved afterwards, for each m^2/s^2 of exit speed.
};

// A gate is where a step begins, or where the last step of an open path ends.
class TimedLap {
 public:
  // `steps` are in driving order, and are of `path` or of the road that leads into and out of it.
  TimedLap(const Road& road, std::uint32_t path, int line, const Vehicle& vehicle,
           std::vector<StepIndex> steps, bool loop);

  // The same, for a road whose nodes differ from `earlier`'s only within `run`. It drives only the
  // part of the lap that those can affect.
  TimedLap(const Road& road, const TimedLap& earlier, const StepRun& run);

  double TimeS() const;
  double LengthM() const;
  double SpeedMps(size_t gate) const { return gates_[gate].speed_mps; }
  size_t gate_count() const { return gates_.size(); }
  Slot SlotOf(const Road& road, size_t gate) const {
    return gate < steps_.size() ? road.steps()[steps_[gate]].from : road.steps()[steps_.back()].to;
  }
  std::span<const StepIndex> steps() const { return steps_; }
  bool loop() const { return loop_; }
  bool IsAll(const StepRun& run) const { return run.count >= steps_.size(); }

  // Whether the car goes as fast there as the road ahead allows, and so not at full throttle.
  bool IsHeldBack(size_t gate) const { return SpeedMps(gate) >= TargetMps(gate); }

  // The gates from `first` on to `last`, with `behind_m` and `ahead_m` more. It starts where the
  // car is not braking, so that the speed there does not depend on the line that follows.
  StepRun Around(size_t first, size_t last, double behind_m, double ahead_m) const;

  StretchEnds EndsOf(const StepRun& run) const;

 private:
  struct Passage {
    double speed_mps = 0;
    double time_s = 0;  // To the next gate.
    double length_m = 0;
  };

  // Round a loop. The argument is less than one lap out of range.
  size_t Wrapped(std::ptrdiff_t gate) const;
  bool Has(std::ptrdiff_t gate) const { return loop_ || (gate >= 0 && gate < std::ssize(gates_)); }

  Place PlaceOf(size_t gate) const;
  double TargetMps(size_t gate) const;
  bool IsInBend(size_t gate) const;

  // Drives from the first gate's target speed.
  void Drive(const Road& road, const StepRun& run);

  std::uint32_t path_;
  std::vector<StepIndex> steps_;
  bool loop_;
  Envelope envelope_;
  std::vector<Passage> gates_;
};

}  // namespace trackd
