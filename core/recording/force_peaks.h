// The upper edge of a cloud of forces against speed. A driver is below the car's limit most of the
// time and never above it, so a limit is fitted to that edge, and not to the cloud.
#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

namespace trackd {

struct ForceAtSpeed {
  double speed_mps = 0;
  double load_mps2 = 0;
  double force_mps2 = 0;
};

// For each band of speeds that has at least `least_count` forces, the mean of those that are
// highest, to within their noise. They are compared after division by `scale`.
std::vector<ForceAtSpeed> PeaksBySpeed(std::span<const ForceAtSpeed> forces, double noise_mps2,
                                       size_t least_count,
                                       absl::FunctionRef<double(const ForceAtSpeed&)> scale);

// The median of those values that are within a few percent of the highest. Zero if there are none.
double TopLevel(std::vector<double> values);

// What a search for one number has found.
struct SearchedRange {
  double best = 0;
  double low = 0;  // The least and the greatest that are nearly as good.
  double high = 0;
};

// Tries values from 0 to `most`, more closely at the low end. `cost` is a sum of relative errors.
SearchedRange SearchFromZero(double most, absl::FunctionRef<double(double)> cost);

}  // namespace trackd
