#include "core/recording/force_peaks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/geometry/scalar.h"
#include "core/recording/noisy_series.h"

namespace trackd {

std::vector<ForceAtSpeed> PeaksBySpeed(std::span<const ForceAtSpeed> forces, double noise_mps2,
                                       size_t least_count,
                                       absl::FunctionRef<double(const ForceAtSpeed&)> scale) {
  constexpr size_t kBands = 20;
  double fastest_mps = 1e-9;
  for (const ForceAtSpeed& force : forces) fastest_mps = std::max(fastest_mps, force.speed_mps);
  std::array<std::vector<ForceAtSpeed>, kBands> bands;
  for (const ForceAtSpeed& force : forces)
    bands.at(std::min<size_t>(kBands * force.speed_mps / fastest_mps, kBands - 1)).push_back(force);
  std::vector<ForceAtSpeed> peaks;
  for (const std::vector<ForceAtSpeed>& band : bands) {
    if (band.size() < std::max<size_t>(least_count, 1)) continue;
    std::vector<double> scores;
    scores.reserve(band.size());
    for (const ForceAtSpeed& force : band) scores.push_back(force.force_mps2 / scale(force));
    const double top = Quantile(scores, 0.97);
    ForceAtSpeed sum;
    double count = 0;
    for (size_t i = 0; i < band.size(); ++i) {
      const double spread = 3 * noise_mps2 / scale(band[i]) + 0.02 * std::abs(top);
      if (std::abs(scores[i] - top) > spread) continue;
      sum = {sum.speed_mps + band[i].speed_mps, sum.load_mps2 + band[i].load_mps2,
             sum.force_mps2 + band[i].force_mps2};
      ++count;
    }
    peaks.push_back({sum.speed_mps / count, sum.load_mps2 / count, sum.force_mps2 / count});
  }
  return peaks;
}

double TopLevel(std::vector<double> values) {
  const double top = Quantile(values, 1);
  std::erase_if(values, [&](double value) { return value < top - 0.07 * std::abs(top); });
  return Quantile(std::move(values), 0.5);
}

SearchedRange SearchFromZero(double most, absl::FunctionRef<double(double)> cost) {
  constexpr size_t kSteps = 600;
  constexpr double kNearlyAsGood = 0.04;
  const auto value_at = [&](size_t step) { return most * Square(1.0 * step / kSteps); };
  std::vector<double> costs;
  for (size_t step = 0; step <= kSteps; ++step) costs.push_back(cost(value_at(step)));
  const size_t best = std::ranges::min_element(costs) - costs.begin();
  SearchedRange range{value_at(best), value_at(best), value_at(best)};
  for (size_t step = 0; step <= kSteps; ++step) {
    if (costs[step] > costs[best] + kNearlyAsGood) continue;
    range.low = std::min(range.low, value_at(step));
    range.high = std::max(range.high, value_at(step));
  }
  return range;
}

}  // namespace trackd
