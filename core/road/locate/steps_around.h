// Finds the steps within some distance of others, along the road and through its junctions. After
// an edit, only those need their precomputed data built again.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/track/model/layout.h"

namespace trackd {

inline std::vector<StepIndex> AllSteps(const Layout& layout) {
  std::vector<StepIndex> steps(layout.steps().size());
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

// `steps` and all that meet them within `reach`, by any path in either direction, in rising order.
// Passing a step costs `cost(step)`. It may give more than that.
template <typename Cost>
std::vector<StepIndex> StepsAround(const Layout& layout, std::span<const StepIndex> steps,
                                   double reach, const Cost& cost) {
  absl::flat_hash_map<StepIndex, double> best;
  std::vector<std::pair<StepIndex, double>> pending;
  best.reserve(2 * steps.size() + 64);
  pending.reserve(2 * steps.size() + 64);
  for (const StepIndex step : steps) pending.emplace_back(step, best[step] = reach);
  for (size_t i = 0; i < pending.size(); ++i) {
    const StepIndex step = pending[i].first;
    const double left = pending[i].second;
    if (left < 0) continue;
    for (const Slot slot : {layout.steps()[step].from, layout.steps()[step].to}) {
      layout.ForEachStepAt(slot, [&](StepIndex other) {
        if (other == step) return;
        double& most_left = best.try_emplace(other, -kInfinity).first->second;
        if (most_left >= left) return;
        const double after = left - cost(other);
        if (after > most_left) pending.emplace_back(other, most_left = after);
      });
    }
    // Past this, it is quicker to take everything.
    if (pending.size() > layout.steps().size() / 2 + 256) return AllSteps(layout);
  }
  std::vector<StepIndex> found;
  found.reserve(pending.size());
  // `steps` come first, and are mostly in order already.
  for (const auto& entry : pending) found.push_back(entry.first);
  std::ranges::stable_sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace trackd
