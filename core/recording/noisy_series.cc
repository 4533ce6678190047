#include "core/recording/noisy_series.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace trackd {

double Quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

// The fourth divided difference of five samples is zero for any cubic, so it holds little but
// noise.
NoisySeries::NoisySeries(std::span<const double> time_s, std::vector<double> values)
    : time_s_(time_s), values_(std::move(values)) {
  std::vector<double> steps_s;
  std::vector<double> misses;
  for (size_t first = 0; first + 5 <= time_s.size(); ++first) {
    const double step_s = steps_s.emplace_back((time_s[first + 4] - time_s[first]) / 4);
    double sum = 0;
    double squared_weights = 0;
    for (size_t i = first; i < first + 5; ++i) {
      double weight = 1;
      for (size_t j = first; j < first + 5; ++j) {
        if (j != i) weight *= step_s / (time_s[i] - time_s[j]);
      }
      sum += weight * (values_[i] - values_[first]);
      squared_weights += weight * weight;
    }
    misses.push_back(std::abs(sum) / std::sqrt(squared_weights));
  }
  step_s_ = Quantile(std::move(steps_s), 0.5);
  // Of normal noise, 80% is within 1.28 deviations. A median would miss a coordinate's rounding.
  noise_ = Quantile(std::move(misses), 0.8) / 1.28;
}

double NoisySeries::NoiseAt(int derivative, double reach_s) const {
  return noise_ * std::sqrt((derivative == 1 ? 1.5 : 22.5) * step_s_ /
                            std::pow(reach_s, 2 * derivative + 1));
}

double NoisySeries::ReachFor(int derivative, double noise) const {
  return std::pow(NoiseAt(derivative, 1) / noise, 2.0 / (2 * derivative + 1));
}

NoisySeries::Fit NoisySeries::At(size_t index, double reach_s) const {
  const double now_s = time_s_[index];
  const size_t first = std::ranges::lower_bound(time_s_, now_s - reach_s) - time_s_.begin();
  std::array<double, 5> x{};  // The sums of x^k, where x runs from -1 to 1.
  std::array<double, 3> y{};  // The sums of y x^k.
  for (size_t i = first; i < time_s_.size() && time_s_[i] <= now_s + reach_s; ++i) {
    const double at = (time_s_[i] - now_s) / reach_s;
    const double value = values_[i] - values_[index];
    x = {x[0] + 1, x[1] + at, x[2] + at * at, x[3] + at * at * at, x[4] + at * at * at * at};
    y = {y[0] + value, y[1] + value * at, y[2] + value * at * at};
  }
  // The normal equations of y = a + b x + c x^2, with a eliminated.
  const double xx = x[2] - x[1] * x[1] / x[0];
  const double xq = x[3] - x[1] * x[2] / x[0];
  const double qq = x[4] - x[2] * x[2] / x[0];
  const double xy = y[1] - x[1] * y[0] / x[0];
  const double qy = y[2] - x[2] * y[0] / x[0];
  const double determinant = xx * qq - xq * xq;
  if (determinant < 1e-9) return {.value = values_[index]};
  const double b = (xy * qq - qy * xq) / determinant;
  const double c = (qy * xx - xy * xq) / determinant;
  return {values_[index] + (y[0] - b * x[1] - c * x[2]) / x[0], b / reach_s,
          2 * c / (reach_s * reach_s)};
}

}  // namespace trackd
