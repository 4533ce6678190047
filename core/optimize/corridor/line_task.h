// What is asked of one line on one path, and how to cut a stretch out of it. A stretch gets a small
// road of its own, so that the work on it does not depend on the size of the track.
#pragma once

#include <memory>
#include <span>

#include "core/optimize/corridor/corridor.h"
#include "core/optimize/corridor/objective.h"
#include "core/optimize/corridor/timed_lap.h"

namespace trackd {

struct LineTask {
  std::shared_ptr<const Road> road;  // Its line is at the gates' `start_m`.
  std::uint32_t path = 0;
  int line = 0;
  Vehicle vehicle;
  double margin_m = 0;
  Objective objective = Objective::kTime;
  Corridor corridor;
  double exit_worth = 0;  // See StretchEnds.
};

// The task of `run` of the corridor's steps, starting from `offsets_m`, which are by gate. Its road
// has only those interfaces, with their ids, kerbs, zones and speed limits, and the weather.
LineTask StretchOf(const LineTask& task, std::span<const double> offsets_m, const StepRun& run,
                   const StretchEnds& ends);

// Leaves the line as it is for some way at each end where `run` is cut out of `lap`. The solver
// then sees what a flaw at the joint would cost. `corridor` is that of the run.
void HoldCutEnds(const TimedLap& lap, const StepRun& run, Corridor& corridor);

}  // namespace trackd
