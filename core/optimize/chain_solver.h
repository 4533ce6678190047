// A general solver for constrained minimisation, which knows nothing of cars. It is quick on
// chains: problems made of links that each involve a few neighbouring variables, as a racing line's
// do.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/progress_callback.h"
#include "core/optimize/jet.h"

namespace trackd {

// The sum of its links' costs is to be least, with each link's constraints at or below zero. A
// link's cost and constraints should be of the order of one.
class ChainProblem {
 public:
  static constexpr int kLinkVariables = 6;
  static constexpr int kMaxConstraints = 5;

  using Indexes = std::array<int, kLinkVariables>;
  using Values = std::array<double, kLinkVariables>;

  template <typename Number>
  struct Terms {
    Number cost;
    std::array<Number, kMaxConstraints> constraints;
  };

  virtual ~ChainProblem() = default;

  virtual size_t LinkCount() const = 0;
  virtual int ConstraintsPerLink() const = 0;
  virtual Indexes VariablesOf(size_t link) const = 0;  // One may be listed twice.
  virtual void Evaluate(size_t link, const Values& values, Terms<double>& terms) const = 0;
  virtual void Evaluate(size_t link, const Values& values,
                        Terms<Jet<kLinkVariables>>& terms) const = 0;
};

// weights[0] * x[variables[0]] + weights[1] * x[variables[1]] <= most. The two variables must share
// a link, or be the same.
struct LinearLimit {
  std::array<int, 2> variables;
  std::array<double, 2> weights;
  double most = 0;
};

struct ChainVariable {
  double value = 0;
  double scale = 1;  // The size of a large change.
  bool fixed = false;
};

// How near to their bounds the constraints may come, as the barrier's weight at first and at last.
// A start that is already near the answer is best served by a small first weight.
struct Barrier {
  double first = 0.1;
  double last = 1e-5;
};

// Moves `variables` to a local minimum by a primal-dual interior-point method. Its Newton systems
// are banded, but for a loop's closing corner, so each iteration is linear in the chain's length.
//
// The start need not be feasible, and nor need the problem: a constraint gives way at a high price.
// It stops after a bounded number of iterations, so the caller must judge the result, which is
// finite if the start was. It fails only if `on_progress` does.
absl::Status SolveChain(const ChainProblem& problem, std::span<const LinearLimit> limits,
                        const Barrier& barrier, const ProgressCallback& on_progress,
                        std::vector<ChainVariable>& variables);

}  // namespace trackd
