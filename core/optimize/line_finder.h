// Finds the best line for one task. It runs line_search.h on the whole corridor, or piece by piece
// on a long one, and then tries the ways past each hole and patch on the stretch around it.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/base/progress_callback.h"
#include "core/optimize/corridor/trial_line.h"

namespace trackd {

// Leaves the lanes that it chose in the task's corridor. The result may not fit. Fails only if
// `on_progress` does.
absl::StatusOr<TrialLine> FindLine(LineTask& task, const ProgressCallback& on_progress);

// Why a line does not fit, and what the user can do about it.
struct Shortfall {
  InterfaceId iface{};
  std::string message;  // It names the interface.
};

// For a result of FindLine() that does not fit.
Shortfall ShortfallOf(const LineTask& task, const TrialLine& line);

}  // namespace trackd
