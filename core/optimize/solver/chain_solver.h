// A general solver for constrained minimisation, which knows nothing of cars. It is quick on
// chains: problems made of links that each involve a few neighbouring variables, as a racing line's
// do.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/progress_callback.h"

namespace trackd {

// The sum of its links' costs is to be least, with each link's constraints at or below zero. A
// link's cost and constraints should be of the order of one.
//
// Variables come in pairs, which stand in a ring. Link i depends on pairs i and i + 1, and on the
// first variable of the pair on either side of those. An open chain has one link fewer than pairs,
// and makes no use of what lies beyond its ends.
class ChainProblem {
 public:
  static constexpr int kLinkVariables = 6;
  static constexpr int kLinkPairs = kLinkVariables * (kLinkVariables + 1) / 2;
  static constexpr int kMaxConstraints = 4;

  // Link i's variables are at 2 i plus these.
  static constexpr std::array<int, kLinkVariables> kLinkOffsets = {-2, 0, 1, 2, 3, 4};

  using Gradient = std::array<double, kLinkVariables>;

  struct Derivatives {
    Gradient cost;
    std::array<Gradient, kMaxConstraints> constraints;
    // Of the cost plus each constraint times its multiplier. Its lower half, row by row.
    std::array<double, kLinkPairs> second;
  };

  using Visitor = absl::FunctionRef<void(size_t link, Derivatives&)>;

  virtual ~ChainProblem() = default;

  virtual size_t LinkCount() const = 0;
  virtual int ConstraintsPerLink() const = 0;

  // Returns the cost. Constraints and their multipliers are listed link by link.
  virtual double Evaluate(std::span<const double> values, std::span<double> constraints) const = 0;

  // Calls `visit` for each link.
  virtual void Differentiate(std::span<const double> values, std::span<const double> multipliers,
                             Visitor visit) const = 0;
};

// weights[0] * x[variable] + weights[1] * x[variable + 2] <= most, round the ring.
struct LinearLimit {
  int variable = 0;
  std::array<double, 2> weights;
  double most = 0;
};

struct ChainVariable {
  double value = 0;
  double scale = 1;  // The size of a large change.
  bool fixed = false;
  bool positive = false;  // It must stay above zero, and the cost keeps it from going there.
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
// finite if the start was. It fails only if `on_progress` does. There must be at least two pairs.
absl::Status SolveChain(const ChainProblem& problem, std::span<const LinearLimit> limits,
                        const Barrier& barrier, const ProgressCallback& on_progress,
                        std::vector<ChainVariable>& variables);

}  // namespace trackd
