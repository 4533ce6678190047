// Which part of a track a request asks the optimiser to work on: its range, and the stretches that
// are to be redone after an edit.
#pragma once

#include <vector>

#include "core/optimize/corridor/timed_lap.h"
#include "core/optimize/optimizer.h"

namespace trackd {

struct Selection {
  // Those that have a selected interface and any length. With `around`, those of them that pass
  // one of its interfaces, or else the first alone.
  std::vector<std::uint32_t> paths;
  std::vector<bool> slots;     // Those of the range.
  std::vector<bool> affected;  // Those of `around`, by slot.
};

// A range that has temporary ids is INVALID_ARGUMENT, and an unknown id NOT_FOUND.
absl::StatusOr<Selection> Select(const Road& road, const OptimizeOptions& options);

// The steps of a path. A branch comes with a braking distance of the road before and after it.
std::vector<StepIndex> StepsOfLap(const Road& road, std::uint32_t path, const Vehicle& vehicle);

// The stretches of `lap` over which the best line depends much on the `affected` slots.
std::vector<StepRun> StretchesToRedo(const Road& road, const TimedLap& lap,
                                     const std::vector<bool>& affected);

}  // namespace trackd
