// The racing-line optimiser. It slides each node along its interface to find the line of least lap
// time, curvature or length, and returns the edits that would write that line. For each path:
//
//   1. corridor.h lists the interfaces that the line crosses, and the room at each.
//   2. knots.h picks those whose offsets are solved for.
//   3. line_problem.h states the cost and the car's limits, and chain_solver.h solves that.
//   4. trial_line.h measures the resulting curve, and line_search.h repeats until it clears the
//      walls.
//   5. line_finder.h tries each way past the holes, wet patches and kerbs that patches.h lists.
//
// plan_service.proto gives the options' meanings.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/progress_callback.h"
#include "core/optimize/corridor/objective.h"
#include "core/road/locate/road.h"
#include "core/track/model/edits.h"
#include "core/track/model/workspace.h"

namespace trackd {

struct OptimizeOptions {
  Vehicle vehicle;
  int line = 0;
  std::optional<double> margin_m;
  Objective objective = Objective::kTime;
  Range range;
  bool overtaking = false;
  bool bake_speeds = false;
  double kerb_m = 0;
  // If it is set, only the stretches near these interfaces are redone, and if it is empty, none.
  std::optional<std::vector<InterfaceId>> around;
};

struct LineResult {
  PathId path{};
  int line = 0;
  double lap_time_before_s = 0;
  double lap_time_s = 0;
  double length_m = 0;
  double clearance_m = 0;
  bool kept = false;
};

struct Optimized {
  EditBatch edits;
  std::vector<LineResult> results;  // There is at least one.
  std::vector<std::string> notes;
  std::set<PathId> read;  // The paths that the result depends on.
};

// The same road and options give the same result. A line that had its margin to begin with is never
// made worse.
absl::StatusOr<Optimized> Optimize(const Road& road, const OptimizeOptions& options,
                                   const ProgressCallback& on_progress = KeepGoing);

// ABORTED if `now` differs from `then` in anything that `optimized` rests on, or would overwrite.
absl::Status CheckStillFits(const Optimized& optimized, const Track& then, const Track& now);

// The same, and if the vehicle called `vehicle` has changed.
absl::Status CheckStillFits(const Optimized& optimized, std::string_view vehicle,
                            const Workspace& then, const Workspace& now);

// The interfaces of `now` at which the best line for the vehicle called `vehicle` may have changed:
// those that differ, and those of zones and paths that do. A change of that vehicle or of the
// weather gives them all.
std::vector<InterfaceId> InterfacesAffected(std::string_view vehicle, const Workspace& then,
                                            const Workspace& now);

}  // namespace trackd
