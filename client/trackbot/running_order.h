// Keeps the cars in race order from tick to tick, in order to count overtakes.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

namespace trackd {

// Who passes whom for a place in a race.
class RunningOrder {
 public:
  // `progress_m` is by car, and NaN for one that is not racing. Calls `overtook(car)` for each car
  // that it has got `clear_m` ahead of, having been behind.
  void Note(std::span<const double> progress_m, double clear_m,
            absl::FunctionRef<void(size_t)> overtook) {
    std::erase_if(order_, [&](size_t car) { return std::isnan(progress_m[car]); });
    for (size_t i = 1; i < order_.size(); ++i) {
      for (size_t at = i; at > 0 && progress_m[order_[at]] > progress_m[order_[at - 1]] + clear_m;
           --at) {
        overtook(order_[at]);
        std::swap(order_[at], order_[at - 1]);
      }
    }
    std::vector<bool> listed(progress_m.size());
    for (const size_t car : order_) listed[car] = true;
    for (size_t car = 0; car < progress_m.size(); ++car) {
      if (listed[car] || std::isnan(progress_m[car])) continue;
      const auto is_behind = [&](size_t other) { return progress_m[other] < progress_m[car]; };
      order_.insert(std::ranges::find_if(order_, is_behind), car);
    }
  }

 private:
  std::vector<size_t> order_;  // The leader first.
};

}  // namespace trackd
