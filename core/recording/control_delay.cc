#include "core/recording/control_delay.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// A control that is held from each row of the log until the next.
class HeldControl {
 public:
  HeldControl(std::span<const double> time_s, std::span<const double> values)
      : time_s_(time_s), values_(values), integrals_(values.size()) {
    for (size_t i = 1; i < values.size(); ++i)
      integrals_[i] = integrals_[i - 1] + values[i - 1] * (time_s[i] - time_s[i - 1]);
  }

  double MeanAround(double at_s, double reach_s) const {
    return (IntegralTo(at_s + reach_s) - IntegralTo(at_s - reach_s)) / (2 * reach_s);
  }

 private:
  double IntegralTo(double at_s) const {
    const size_t after = std::ranges::upper_bound(time_s_, at_s) - time_s_.begin();
    const size_t i = std::max<size_t>(after, 1) - 1;
    return integrals_[i] + values_[i] * (at_s - time_s_[i]);
  }

  std::span<const double> time_s_;
  std::span<const double> values_;
  std::vector<double> integrals_;
};

// How the car's answer changed between two times.
struct AnswerChange {
  double from_s;
  double to_s;
  double change;
};

template <typename Answer>
std::vector<AnswerChange> AnswerChanges(const Motion& motion, const Answer& answer) {
  constexpr size_t kEnough = 20'000;
  const size_t apart = std::max(1L, std::lround(motion.reach_s / motion.step_s));
  std::vector<AnswerChange> changes;
  for (size_t i = apart; i < motion.samples.size() && changes.size() < kEnough; ++i) {
    const ForceSample &from = motion.samples[i - apart], &to = motion.samples[i];
    if (to.time_s - from.time_s < 1.5 * static_cast<double>(apart) * motion.step_s)
      changes.push_back({from.time_s, to.time_s, answer(to) - answer(from)});
  }
  return changes;
}

// The squared correlation of a control's changes with the answer's, `lag_s` later.
double ExplainedShare(const HeldControl& control, std::span<const AnswerChange> changes,
                      double reach_s, double lag_s) {
  double both = 0;
  double of_control = 1e-12;
  double of_answer = 1e-12;
  for (const auto& [from_s, to_s, change] : changes) {
    const double moved =
        control.MeanAround(to_s - lag_s, reach_s) - control.MeanAround(from_s - lag_s, reach_s);
    both += moved * change;
    of_control += moved * moved;
    of_answer += change * change;
  }
  return both * both / (of_control * of_answer);
}

std::optional<double> BestLagS(std::span<const HeldControl> controls,
                               std::span<const AnswerChange> changes, double reach_s) {
  constexpr int kLags = 100;
  constexpr double kLagStepS = 0.005;
  std::optional<int> best;
  double most = 0.3;
  for (int lag = 0; lag <= kLags; ++lag) {
    double explained = 0;
    for (const HeldControl& control : controls)
      explained += ExplainedShare(control, changes, reach_s, lag * kLagStepS);
    if (explained <= most) continue;
    most = explained;
    best = lag;
  }
  return best && *best < kLags ? std::optional(*best * kLagStepS) : std::nullopt;
}

}  // namespace

std::optional<double> ControlDelayS(const Recording& recording, const Motion& motion) {
  std::vector<HeldControl> pedals;
  for (const std::vector<double>* pedal : {&recording.throttle, &recording.brake}) {
    if (!pedal->empty()) pedals.emplace_back(recording.time_s, *pedal);
  }
  const auto along = [](const ForceSample& sample) { return sample.along_mps2; };
  const double reach_s = motion.reach_s / 2;
  const std::optional<double> of_pedals = BestLagS(pedals, AnswerChanges(motion, along), reach_s);
  if (of_pedals || recording.steering.empty()) return of_pedals;
  const HeldControl steering(recording.time_s, recording.steering);
  const auto curvature = [](const ForceSample& sample) {
    return sample.side_mps2 / (Square(sample.speed_mps) + 1);
  };
  return BestLagS({&steering, 1}, AnswerChanges(motion, curvature), reach_s);
}

}  // namespace trackd
