#include "core/optimize/solver/constraint_rows.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace trackd {
namespace {

constexpr double kPrice = 1e5;  // Of breaking a constraint by one.
constexpr double kKeep = 0.01;  // A step leaves this much of each quantity that must stay positive.
constexpr size_t kRowsToOutvoteOne = 1000;

// A quantity that must stay positive, after a change. One that would overshoot is only halved.
double Kept(double value, double change) {
  const double half = value / 2;
  const double changed = value + change;
  return changed >= kKeep * half ? changed : half;
}

}  // namespace

ConstraintRows::ConstraintRows(std::vector<double> values, double barrier)
    : now_(values.size()),
      trial_(values.size()),
      change_(values.size()),
      force_(values.size()),
      stiffness_(values.size()) {
  now_.value = std::move(values);
  const double least_slack = std::sqrt(barrier) / 10;
  for (size_t i = 0; i < size(); ++i) {
    now_.slack[i] = std::max(-now_.value[i], least_slack);
    now_.multiplier[i] = barrier / now_.slack[i];
    now_.excess[i] = barrier / kPrice;
  }
  now_.Sum();
}

void ConstraintRows::State::Sum() {
  // A logarithm is slow, so it is taken of a product of many.
  double product = 1;
  double log_sum = 0;
  double excess_sum = 0;
  double residual_sum = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    int exponent = 0;
    product *= slack[i] * excess[i];
    if (i % 8 == 7) {
      product = std::frexp(product, &exponent);
      log_sum += exponent * std::log(2.0);
    }
    excess_sum += excess[i];
    residual_sum += std::abs(value[i] + slack[i] - excess[i]);
  }
  logs = log_sum + std::log(product);
  excesses = excess_sum;
  infeasibility = residual_sum;
}

ConstraintRows::Merit ConstraintRows::State::MeritAt(double barrier) const {
  return {kPrice * excesses - barrier * logs, infeasibility};
}

void ConstraintRows::Linearise(double barrier) {
  const size_t count = size();
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (size_t i = 0; i < count; ++i) {
    const double multiplier = now_.multiplier[i];
    const double rest = kPrice - multiplier;
    const double per_give = 1 / (now_.slack[i] * rest + now_.excess[i] * multiplier);
    stiffness_[i] = multiplier * rest * per_give;
    force_[i] =
        multiplier + now_.value[i] * stiffness_[i] + barrier * (rest - multiplier) * per_give;
  }
}

ConstraintRows::Shares ConstraintRows::Plan(double barrier) {
  const size_t count = size();
  std::vector<double>& primal_losses = trial_.slack;
  std::vector<double>& dual_losses = trial_.excess;
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (size_t i = 0; i < count; ++i) {
    const double slack = now_.slack[i];
    const double excess = now_.excess[i];
    const double multiplier = now_.multiplier[i];
    const double rest = kPrice - multiplier;
    const double per_both = 1 / (multiplier * rest);
    const double per_multiplier = rest * per_both;
    const double per_rest = multiplier * per_both;
    const double change = force_[i] + stiffness_[i] * trial_.value[i] - multiplier;
    const double slack_change = (barrier - slack * change) * per_multiplier - slack;
    const double excess_change = (barrier + excess * change) * per_rest - excess;
    change_.multiplier[i] = change;
    change_.slack[i] = slack_change;
    change_.excess[i] = excess_change;
    primal_losses[i] = std::max(-slack_change * excess, -excess_change * slack) / (slack * excess);
    dual_losses[i] = std::max(-change * per_multiplier, change * per_rest);
  }
  return {ShareFor(primal_losses), ShareFor(dual_losses)};
}

// The worst few rows have no say, or the longer the chain, the shorter its steps.
double ConstraintRows::ShareFor(std::vector<double>& losses) const {
  size_t count = 0;
  for (const double loss : losses) {
    losses[count] = loss;
    count += loss > 1 - kKeep ? 1 : 0;
  }
  const size_t outvoted = size() / kRowsToOutvoteOne;
  if (count <= outvoted) return 1;
  std::ranges::nth_element(std::span(losses).first(count),
                           std::span(losses).begin() + static_cast<std::ptrdiff_t>(outvoted),
                           std::greater());
  return (1 - kKeep) / losses[outvoted];
}

ConstraintRows::Merit ConstraintRows::Try(const Shares& shares, double barrier) {
  const size_t count = size();
  const auto [primal, dual] = shares;
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (size_t i = 0; i < count; ++i) {
    const double excess = Kept(now_.excess[i], primal * change_.excess[i]);
    const double slack =
        std::max(Kept(now_.slack[i], primal * change_.slack[i]), excess - trial_.value[i]);
    const double multiplier = std::min(Kept(now_.multiplier[i], dual * change_.multiplier[i]),
                                       kPrice - kKeep * (kPrice - now_.multiplier[i]));
    trial_.excess[i] = excess;
    trial_.slack[i] = slack;
    trial_.multiplier[i] = multiplier;
  }
  trial_.Sum();
  return trial_.MeritAt(barrier);
}

}  // namespace trackd
