#include "core/optimize/solver/chain_solver.h"

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/geometry/scalar.h"
#include "core/numerics/ring_system.h"
#include "core/optimize/solver/constraint_rows.h"

namespace trackd {
namespace {

constexpr int kWidth = ChainProblem::kLinkVariables;
constexpr auto kOffsets = ChainProblem::kLinkOffsets;
constexpr int kMaxIterations = 150;

class Solver {
 public:
  Solver(const ChainProblem& problem, std::span<const LinearLimit> limits, double barrier,
         std::vector<ChainVariable>& variables)
      : problem_(problem),
        limits_(limits),
        variables_(variables),
        size_(variables.size()),
        per_link_(problem.ConstraintsPerLink()),
        first_limit_(problem.LinkCount() * per_link_),
        barrier_(barrier),
        values_(size_),
        step_(size_),
        diagonal_(size_),
        gradients_(first_limit_),
        rows_(FirstValues(), barrier) {}

  absl::Status Run(double last_barrier, const ProgressCallback& on_progress) {
    const double span = std::log(barrier_ / last_barrier) + 1;
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      RETURN_IF_ERROR(on_progress(1 - (std::log(barrier_ / last_barrier) + 1) / span));
      Assemble();
      if (!FindStep()) break;
      const double taken = TakeStep();
      if (taken == 0) break;
      // Near the barrier's own minimum, it is time for the next.
      const auto count = static_cast<double>(rows_.size());
      if (taken < 0.5 || decrement_ > 0.5 * barrier_ * count) continue;
      if (barrier_ > last_barrier) {
        barrier_ = std::max(last_barrier, barrier_ / 5);
      } else if (taken > 0.9 && decrement_ < 0.05 * barrier_ * count) {
        break;
      }
    }
    return absl::OkStatus();
  }

 private:
  // For an index that is less than one turn out of range.
  size_t Wrapped(size_t variable, int offset) const {
    const size_t at = variable + offset + (offset < 0 && variable == 0 ? size_ : 0);
    return at < size_ ? at : at - size_;
  }

  std::vector<double> FirstValues() {
    std::vector<double> values(first_limit_ + limits_.size());
    cost_ = Measure(0, values);
    return values;
  }

  double Weighted(const LinearLimit& limit, std::span<const double> values) const {
    return limit.weights[0] * values[limit.variable] +
           limit.weights[1] * values[Wrapped(limit.variable, 2)];
  }

  // The cost after `share` of the step, and the constraints' values there, into `rows`.
  double Measure(double share, std::span<double> rows) {
    for (size_t i = 0; i < size_; ++i) {
      const ChainVariable& variable = variables_[i];
      values_[i] = variable.value + share * step_[i];
      if (variable.positive) values_[i] = std::max(values_[i], variable.value / 4);
    }
    for (size_t i = 0; i < limits_.size(); ++i)
      rows[first_limit_ + i] = Weighted(limits_[i], values_) - limits_[i].most;
    return problem_.Evaluate(values_, rows.first(first_limit_));
  }

  void AddLink(size_t link, ChainProblem::Derivatives& own) {
    for (int k = 0; k < per_link_; ++k) {
      const size_t row = link * per_link_ + k;
      const ChainProblem::Gradient gradient = gradients_[row] = own.constraints[k];
      const double force = rows_.forces()[row];
      const double stiffness = rows_.stiffnesses()[row];
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i) {
        own.cost[i] += force * gradient[i];
#pragma GCC unroll 8
        for (int j = 0; j <= i; ++j)
          own.second[i * (i + 1) / 2 + j] += stiffness * gradient[i] * gradient[j];
      }
    }
#pragma GCC unroll 8
    for (int j = 0; j < kWidth; ++j) {
      const size_t at = Wrapped(2 * link, kOffsets[j]);
      downhill_[at] -= own.cost[j];
#pragma GCC unroll 8
      for (int i = j; i < kWidth; ++i)
        columns_[at][kOffsets[i] - kOffsets[j]] += own.second[i * (i + 1) / 2 + j];
    }
  }

  // Newton's equations, with the rows' own unknowns eliminated.
  void Assemble() {
    columns_.assign(size_, {});
    downhill_.assign(size_, 0);
    rows_.Linearise(barrier_);
    problem_.Differentiate(
        values_, rows_.multipliers(),
        [&](size_t link, ChainProblem::Derivatives& own) { AddLink(link, own); });
    for (size_t i = 0; i < limits_.size(); ++i) {
      const auto& [at, weights, most] = limits_[i];
      const size_t next = Wrapped(at, 2);
      const double force = rows_.forces()[first_limit_ + i];
      const double stiffness = rows_.stiffnesses()[first_limit_ + i];
      downhill_[at] -= force * weights[0];
      downhill_[next] -= force * weights[1];
      columns_[at][0] += stiffness * weights[0] * weights[0];
      columns_[at][2] += stiffness * weights[0] * weights[1];
      columns_[next][0] += stiffness * weights[1] * weights[1];
    }
    for (size_t i = 0; i < size_; ++i) {
      if (!variables_[i].fixed) continue;
      downhill_[i] = 0;
      columns_[i] = {1};
      for (size_t d = 1, before = i; d <= RingSystem::kReach; ++d) {
        before = Wrapped(before, -1);
        columns_[before][d] = 0;
      }
    }
  }

  // The problem is not convex, so the step is damped until it leads downhill.
  bool FindStep() {
    constexpr double kLeastDamping = 1e-9;
    for (damping_ = std::max(kLeastDamping, damping_ / 4);;
         damping_ = std::max(1e-5, damping_ * 8)) {
      if (damping_ > 1e12) return false;
      for (size_t i = 0; i < size_; ++i) diagonal_[i] = damping_ / Square(variables_[i].scale);
      if (system_.Factorise(columns_, diagonal_)) break;
    }
    step_ = downhill_;
    system_.Solve(step_);
    double decrement = 0;
    for (size_t i = 0; i < size_; ++i) decrement += step_[i] * downhill_[i];
    decrement_ = decrement;
    return std::isfinite(decrement);
  }

  // What the whole step would add to each row's value, were they linear.
  void Predict(std::span<double> changes) const {
    for (size_t link = 0, row = 0; row < first_limit_; ++link) {
      ChainProblem::Gradient step;
      for (int i = 0; i < kWidth; ++i) step[i] = step_[Wrapped(2 * link, kOffsets[i])];
      for (int k = 0; k < per_link_; ++k, ++row) {
        double change = 0;
        for (int i = 0; i < kWidth; ++i) change += gradients_[row][i] * step[i];
        changes[row] = change;
      }
    }
    for (size_t i = 0; i < limits_.size(); ++i)
      changes[first_limit_ + i] = Weighted(limits_[i], step_);
  }

  // Takes as much of the step as lowers the cost or the infeasibility, and returns that share.
  double TakeStep() {
    Predict(rows_.trial_values());
    ConstraintRows::Shares shares = rows_.Plan(barrier_);
    const ConstraintRows::Merit before = rows_.MeritAt(barrier_);
    const double tolerable =
        std::max(before.infeasibility, 0.02 * static_cast<double>(problem_.LinkCount()));
    for (int tries = 0; tries < 30; ++tries, shares.primal /= 2) {
      const double cost = Measure(shares.primal, rows_.trial_values());
      const ConstraintRows::Merit merit = rows_.Try(shares, barrier_);
      // Written so that NaN fails.
      if (!(std::isfinite(cost + merit.cost) && merit.infeasibility <= tolerable &&
            (cost + merit.cost <= cost_ + before.cost ||
             merit.infeasibility < before.infeasibility)))
        continue;
      for (size_t i = 0; i < size_; ++i) variables_[i].value = values_[i];
      rows_.AcceptTrial();
      cost_ = cost;
      return shares.primal;
    }
    return 0;
  }

  const ChainProblem& problem_;
  std::span<const LinearLimit> limits_;
  std::vector<ChainVariable>& variables_;
  size_t size_;
  int per_link_;
  size_t first_limit_;  // Among the rows, which begin with the links' constraints.
  double barrier_;
  double damping_ = 0;
  double cost_ = 0;
  double decrement_ = 0;  // About twice what the last step promised to gain.

  std::vector<double> values_;  // Where the problem was last measured.
  std::vector<double> step_;
  std::vector<double> diagonal_;
  std::vector<double> downhill_;
  std::vector<RingSystem::Column> columns_;
  std::vector<ChainProblem::Gradient> gradients_;
  RingSystem system_;
  ConstraintRows rows_;
};

}  // namespace

absl::Status SolveChain(const ChainProblem& problem, std::span<const LinearLimit> limits,
                        const Barrier& barrier, const ProgressCallback& on_progress,
                        std::vector<ChainVariable>& variables) {
  return Solver(problem, limits, barrier.first, variables).Run(barrier.last, on_progress);
}

}  // namespace trackd
