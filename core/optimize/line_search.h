// The optimiser's outer loop, which finds the best line through one corridor that clears the walls.
#pragma once

#include "absl/status/statusor.h"
#include "core/base/progress_callback.h"
#include "core/optimize/corridor/trial_line.h"

namespace trackd {

// Solves the model, measures the real curve against the walls, and solves again with what that
// showed, until the curve keeps its margin and the steering lock. If it never does, the result is
// the one that came nearest. Fails only if `on_progress` does.
absl::StatusOr<TrialLine> SearchLine(const LineTask& task, const ProgressCallback& on_progress);

}  // namespace trackd
