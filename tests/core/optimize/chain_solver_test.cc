#include "core/optimize/chain_solver.h"

#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

template <typename Number>
Number Tangle(const Number& a, const Number& b, const Number& c) {
  return Root(Square(a * b - c) + 2) * Reciprocal(a + c * 3) - b;
}

TEST(Jet, AgreesWithFiniteDifferences) {
  const std::array<double, 3> at = {0.7, -1.3, 2.1};
  const Jet<3> jet =
      Tangle(Jet<3>::Variable(0, at[0]), Jet<3>::Variable(1, at[1]), Jet<3>::Variable(2, at[2]));
  constexpr double kStep = 1e-4;
  const auto moved = [&](int i, double by_i, int j, double by_j) {
    std::array<double, 3> x = at;
    x[i] += by_i * kStep;
    x[j] += by_j * kStep;
    return Tangle(x[0], x[1], x[2]);
  };
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(jet.first[i], (moved(i, 1, i, 0) - moved(i, -1, i, 0)) / (2 * kStep), 1e-7);
    for (int j = 0; j <= i; ++j) {
      const double expected =
          moved(i, 1, j, 1) - moved(i, 1, j, -1) - moved(i, -1, j, 1) + moved(i, -1, j, -1);
      EXPECT_NEAR(jet.Among<5>(2).second[Jet<5>::PairOf(i + 2, j + 2)],
                  expected / (4 * kStep * kStep), 1e-6);
    }
  }
}

// Round a ring, each value is as large as it can be, with no two neighbours over 2 in product.
class Ring final : public ChainProblem {
 public:
  explicit Ring(int count) : count_(count) {}

  size_t LinkCount() const override { return count_; }
  int ConstraintsPerLink() const override { return 1; }
  Indexes VariablesOf(size_t link) const override {
    const int at = static_cast<int>(link);
    return {at, (at + 1) % count_, at, at, at, at};
  }
  void Evaluate(size_t /*link*/, const Values& x, Terms<double>& terms) const override {
    terms = TermsOf(x[0], x[1]);
  }
  void Evaluate(size_t /*link*/, const Values& x, Terms<Jet<6>>& terms) const override {
    terms = TermsOf(Jet<6>::Variable(0, x[0]), Jet<6>::Variable(1, x[1]));
  }

 private:
  template <typename Number>
  static Terms<Number> TermsOf(const Number& own, const Number& next) {
    return {Reciprocal(Root(own)), {own * next - 2}};
  }

  int count_;
};

TEST(ChainSolver, FindsAKnownMinimumFromAStartThatBreaksTheConstraints) {
  Random random(1);
  std::vector<ChainVariable> variables(41);
  for (ChainVariable& variable : variables) variable.value = random.Between(0.5, 3);
  Must(SolveChain(Ring(41), {}, {0.1, 1e-8}, KeepGoing, variables));
  for (const ChainVariable& variable : variables) EXPECT_NEAR(variable.value, std::sqrt(2), 1e-4);
}

TEST(ChainSolver, HoldsFixedVariablesAndLimitsAndStopsWhenTold) {
  std::vector<ChainVariable> variables = {{4, 1, true}, {1}, {1}, {1}};
  const std::vector<LinearLimit> limits = {{{1, 2}, {2, 1}, 2.5}};
  Must(SolveChain(Ring(4), limits, {0.1, 1e-8}, KeepGoing, variables));
  EXPECT_EQ(variables[0].value, 4);
  EXPECT_NEAR(variables[1].value, 0.5, 1e-4);
  EXPECT_NEAR(variables[2].value, 1.5, 1e-4);
  EXPECT_TRUE(absl::IsCancelled(
      SolveChain(Ring(4), limits, {}, [](double) { return absl::CancelledError(); }, variables)));
}

}  // namespace
}  // namespace trackd
