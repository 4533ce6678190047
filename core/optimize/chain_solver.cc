#include "core/optimize/chain_solver.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/numerics/banded_system.h"

namespace trackd {
namespace {

constexpr int kWidth = ChainProblem::kLinkVariables;
using LinkJet = Jet<kWidth>;

constexpr double kPrice = 1e5;  // Of breaking a constraint by one.
constexpr int kMaxIterations = 150;
constexpr double kKeep = 0.01;  // A step leaves this much of each quantity that must stay positive.
constexpr size_t kRowsToOutvoteOne = 1000;

// One constraint, as value + slack - excess = 0. Slack and excess stay positive, and the multiplier
// stays between zero and kPrice.
struct Row {
  double Residual() const { return value + slack - excess; }

  // By Newton's equations, the multiplier changes by (Pull() + the change of value) / Give().
  double Pull(double barrier) const {
    return value + barrier / multiplier - barrier / (kPrice - multiplier);
  }
  double Give() const { return slack / multiplier + excess / (kPrice - multiplier); }

  double value = 0;
  double slack = 0;
  double excess = 0;
  double multiplier = 0;
};

// A quantity that must stay positive, after a change. One that would overshoot is only halved.
double Kept(double value, double change) {
  return value + change >= kKeep * value / 2 ? value + change : value / 2;
}

// A sum of logarithms, which takes few of them.
class LogSum {
 public:
  void Add(double value) {
    product_ *= value;
    if (!(product_ > 1e-150 && product_ < 1e150)) sum_ += std::log(std::exchange(product_, 1));
  }
  double Total() const { return sum_ + std::log(product_); }

 private:
  double sum_ = 0;
  double product_ = 1;
};

std::vector<std::pair<int, int>> CoupledIn(const ChainProblem& problem) {
  std::vector<std::pair<int, int>> coupled;
  for (size_t link = 0; link < problem.LinkCount(); ++link) {
    const ChainProblem::Indexes at = problem.VariablesOf(link);
    for (int i = 0; i < kWidth; ++i) {
      for (int j = 0; j < i; ++j) coupled.emplace_back(at[i], at[j]);
    }
  }
  return coupled;
}

class Solver {
 public:
  Solver(const ChainProblem& problem, std::span<const LinearLimit> limits, double barrier,
         std::vector<ChainVariable>& variables)
      : problem_(problem),
        limits_(limits),
        variables_(variables),
        per_link_(problem.ConstraintsPerLink()),
        first_limit_(problem.LinkCount() * per_link_),
        barrier_(barrier),
        system_(static_cast<int>(variables.size()), CoupledIn(problem)),
        gradients_(first_limit_),
        rows_(first_limit_ + limits.size()),
        changes_(rows_.size()),
        step_(variables.size()) {
    Index();
    cost_ = Measure(0, rows_);
    for (Row& row : rows_) {
      row.slack = std::max(-row.value, std::sqrt(barrier) / 10);
      row.multiplier = barrier / row.slack;
      row.excess = barrier / kPrice;
    }
  }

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
  struct Link {
    ChainProblem::Indexes variables;
    std::array<int, LinkJet::kPairs> places;
  };

  struct Merit {
    double cost = 0;  // With the barrier.
    double infeasibility = 0;
  };

  void Index() {
    // What bears on a fixed variable goes to a spare entry.
    const int spare = static_cast<int>(system_.entries().size());
    entries_.resize(spare + 1);
    const auto place_of = [&](int a, int b) {
      return variables_[a].fixed || variables_[b].fixed ? spare : system_.PlaceOf(a, b);
    };
    for (size_t index = 0; index < problem_.LinkCount(); ++index) {
      Link& link = links_.emplace_back(Link{problem_.VariablesOf(index)});
      for (int i = 0; i < kWidth; ++i) {
        for (int j = 0; j <= i; ++j)
          link.places[LinkJet::PairOf(i, j)] = place_of(link.variables[i], link.variables[j]);
      }
    }
    for (const LinearLimit& limit : limits_) {
      const auto [a, b] = limit.variables;
      limit_places_.push_back({place_of(a, a), place_of(a, b), place_of(b, b)});
    }
    for (int i = 0; std::cmp_less(i, variables_.size()); ++i)
      diagonal_.push_back(system_.PlaceOf(i, i));
  }

  double ValueOf(int variable, double share) const {
    return variables_[variable].value + share * step_[variable];
  }

  ChainProblem::Values ValuesOf(const Link& link, double share) const {
    ChainProblem::Values values;
    for (int i = 0; i < kWidth; ++i) values[i] = ValueOf(link.variables[i], share);
    return values;
  }

  // The cost after `share` of the step, and the constraints' values there, into `rows`.
  double Measure(double share, std::vector<Row>& rows) const {
    double cost = 0;
    ChainProblem::Terms<double> terms{};
    for (size_t link = 0; link < links_.size(); ++link) {
      problem_.Evaluate(link, ValuesOf(links_[link], share), terms);
      cost += terms.cost;
      for (int k = 0; k < per_link_; ++k) rows[link * per_link_ + k].value = terms.constraints[k];
    }
    for (size_t i = 0; i < limits_.size(); ++i) {
      const LinearLimit& limit = limits_[i];
      rows[first_limit_ + i].value = limit.weights[0] * ValueOf(limit.variables[0], share) +
                                     limit.weights[1] * ValueOf(limit.variables[1], share) -
                                     limit.most;
    }
    return cost;
  }

  Merit MeritOf(double cost, std::span<const Row> rows) const {
    Merit merit{cost};
    LogSum logs;
    for (const Row& row : rows) {
      logs.Add(row.slack * row.excess);
      merit.cost += kPrice * row.excess;
      merit.infeasibility += std::abs(row.Residual());
    }
    merit.cost -= barrier_ * logs.Total();
    return merit;
  }

  // Newton's equations, with the rows' own unknowns eliminated.
  void Assemble() {
    std::ranges::fill(entries_, 0);
    downhill_.assign(variables_.size(), 0);
    ChainProblem::Terms<LinkJet> terms;
    for (size_t index = 0; index < links_.size(); ++index) {
      const Link& link = links_[index];
      problem_.Evaluate(index, ValuesOf(link, 0), terms);
      LinkJet sum = terms.cost;
      for (int k = 0; k < per_link_; ++k) {
        const Row& row = rows_[index * per_link_ + k];
        const LinkJet& constraint = terms.constraints[k];
        const double stiffness = 1 / row.Give();
        gradients_[index * per_link_ + k] = constraint.first;
        sum = sum + constraint.Through(0, row.multiplier, stiffness);
        const double pull = row.Pull(barrier_) * stiffness;
        for (int i = 0; i < kWidth; ++i) sum.first[i] += pull * constraint.first[i];
      }
      for (int i = 0, pair = 0; i < kWidth; ++i) {
        downhill_[link.variables[i]] -= sum.first[i];
        for (int j = 0; j <= i; ++j, ++pair) {
          const bool twice = j < i && link.variables[i] == link.variables[j];
          entries_[link.places[pair]] += sum.second[pair] * (twice ? 2 : 1);
        }
      }
    }
    for (size_t i = 0; i < limits_.size(); ++i) {
      const Row& row = rows_[first_limit_ + i];
      const auto& [at, weights, most] = limits_[i];
      const double stiffness = 1 / row.Give();
      const double force = row.multiplier + row.Pull(barrier_) * stiffness;
      downhill_[at[0]] -= force * weights[0];
      downhill_[at[1]] -= force * weights[1];
      entries_[limit_places_[i][0]] += stiffness * weights[0] * weights[0];
      entries_[limit_places_[i][1]] +=
          stiffness * weights[0] * weights[1] * (at[0] == at[1] ? 2 : 1);
      entries_[limit_places_[i][2]] += stiffness * weights[1] * weights[1];
    }
  }

  // The problem is not convex, so the step is damped until it leads downhill.
  bool FindStep() {
    constexpr double kLeastDamping = 1e-9;
    for (size_t i = 0; i < variables_.size(); ++i)
      step_[i] = variables_[i].fixed ? 0 : downhill_[i];
    for (damping_ = std::max(kLeastDamping, damping_ / 4);;
         damping_ = std::max(1e-5, damping_ * 8)) {
      if (damping_ > 1e12) return false;
      const std::span<double> entries = system_.entries();
      std::copy_n(entries_.begin(), entries.size(), entries.begin());
      for (size_t i = 0; i < variables_.size(); ++i)
        entries[diagonal_[i]] += variables_[i].fixed ? 1 : damping_ / Square(variables_[i].scale);
      if (system_.Solve(step_)) break;
    }
    decrement_ = 0;
    for (size_t i = 0; i < variables_.size(); ++i) decrement_ += step_[i] * downhill_[i];

    for (size_t i = 0; i < rows_.size(); ++i) {
      const Row& row = rows_[i];
      const double change = (row.Pull(barrier_) + ChangeOfRow(i)) / row.Give();
      changes_[i] = {
          .slack = (barrier_ - row.slack * change) / row.multiplier - row.slack,
          .excess = (barrier_ + row.excess * change) / (kPrice - row.multiplier) - row.excess,
          .multiplier = change};
    }
    return true;
  }

  double ChangeOfRow(size_t row) const {
    if (row >= first_limit_) {
      const auto& [at, weights, most] = limits_[row - first_limit_];
      return weights[0] * step_[at[0]] + weights[1] * step_[at[1]];
    }
    double change = 0;
    const Link& link = links_[row / per_link_];
    for (int i = 0; i < kWidth; ++i) change += gradients_[row][i] * step_[link.variables[i]];
    return change;
  }

  // How much of the step the rows allow, given the share of itself that each would lose by all of
  // it. The worst few have no say, or the longer the chain, the shorter its steps.
  template <typename Loss>
  double ShareFor(const Loss& loss_of) const {
    std::vector<double> losses;
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (const double loss = loss_of(rows_[i], changes_[i]); loss > 1 - kKeep)
        losses.push_back(loss);
    }
    const size_t outvoted = rows_.size() / kRowsToOutvoteOne;
    if (losses.size() <= outvoted) return 1;
    std::ranges::nth_element(losses, losses.begin() + static_cast<std::ptrdiff_t>(outvoted),
                             std::greater());
    return (1 - kKeep) / losses[outvoted];
  }

  // Takes as much of the step as lowers the cost or the infeasibility, and returns that share.
  double TakeStep() {
    double share = ShareFor([](const Row& row, const Row& change) {
      return std::max(-change.slack / row.slack, -change.excess / row.excess);
    });
    const double dual_share = ShareFor([](const Row& row, const Row& change) {
      return std::max(-change.multiplier / row.multiplier,
                      change.multiplier / (kPrice - row.multiplier));
    });
    const Merit before = MeritOf(cost_, rows_);
    const double tolerable =
        std::max(before.infeasibility, 0.02 * static_cast<double>(links_.size()));
    trial_ = rows_;
    for (int tries = 0; tries < 30; ++tries, share /= 2) {
      const double cost = Measure(share, trial_);
      for (size_t i = 0; i < rows_.size(); ++i) {
        Row& row = trial_[i];
        const Row& old = rows_[i];
        row.excess = Kept(old.excess, share * changes_[i].excess);
        row.slack = std::max(Kept(old.slack, share * changes_[i].slack), row.excess - row.value);
        row.multiplier = std::min(Kept(old.multiplier, dual_share * changes_[i].multiplier),
                                  kPrice - kKeep * (kPrice - old.multiplier));
      }
      const Merit merit = MeritOf(cost, trial_);
      // Written so that NaN fails.
      if (!(std::isfinite(merit.cost) && merit.infeasibility <= tolerable &&
            (merit.cost <= before.cost || merit.infeasibility < before.infeasibility)))
        continue;
      for (size_t i = 0; i < variables_.size(); ++i) variables_[i].value += share * step_[i];
      rows_.swap(trial_);
      cost_ = cost;
      return share;
    }
    return 0;
  }

  const ChainProblem& problem_;
  std::span<const LinearLimit> limits_;
  std::vector<ChainVariable>& variables_;
  int per_link_;
  size_t first_limit_;  // Among the rows, which begin with the links' constraints.
  double barrier_;
  double damping_ = 0;
  double cost_ = 0;
  double decrement_ = 0;  // About twice what the last step promised to gain.

  BandedSystem system_;
  std::vector<Link> links_;
  std::vector<std::array<int, 3>> limit_places_;
  std::vector<int> diagonal_;
  std::vector<double> entries_;
  std::vector<double> downhill_;
  std::vector<ChainProblem::Values> gradients_;

  std::vector<Row> rows_;
  std::vector<Row> changes_;
  std::vector<Row> trial_;
  std::vector<double> step_;
};

}  // namespace

absl::Status SolveChain(const ChainProblem& problem, std::span<const LinearLimit> limits,
                        const Barrier& barrier, const ProgressCallback& on_progress,
                        std::vector<ChainVariable>& variables) {
  return Solver(problem, limits, barrier.first, variables).Run(barrier.last, on_progress);
}

}  // namespace trackd
