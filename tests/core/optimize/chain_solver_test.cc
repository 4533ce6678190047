#include "core/optimize/solver/chain_solver.h"

#include "core/numerics/ring_system.h"
#include "core/optimize/solver/jet.h"
#include "core/vehicle/vehicle_model.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

auto Tangle(const auto& a, const auto& b, const auto& c) {
  // f(x, y) = x^2 y
  const auto x = a * c;
  const auto y = Root(Square(b) + c);
  const Jet<3> f = Square(Variable<0>(ValueOf(x))) * Variable<1>(ValueOf(y));
  return Root(Square(a * b - c) + 2) * Reciprocal(a + c * 3) - b + Through(f, x, y);
}

TEST(Jet, AgreesWithFiniteDifferences) {
  const std::array<double, 3> at = {0.7, -1.3, 2.1};
  const auto jet = Tangle(Variable<0>(at[0]), Variable<2>(at[1]), Variable<4>(at[2]));
  constexpr double kStep = 1e-4;
  const auto moved = [&](int i, double by_i, int j, double by_j) {
    std::array<double, 3> x = at;
    x[i] += by_i * kStep;
    x[j] += by_j * kStep;
    return Tangle(x[0], x[1], x[2]);
  };
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(jet.FirstBy(2 * i), (moved(i, 1, i, 0) - moved(i, -1, i, 0)) / (2 * kStep), 1e-6);
    for (int j = 0; j <= i; ++j) {
      const double expected =
          moved(i, 1, j, 1) - moved(i, 1, j, -1) - moved(i, -1, j, 1) + moved(i, -1, j, -1);
      EXPECT_NEAR(jet.SecondBy(2 * i, 2 * j), expected / (4 * kStep * kStep), 1e-5);
    }
  }
}

TEST(RingSystem, SolvesRingsOfEverySizeAndRefusesOneThatIsNotPositiveDefinite) {
  Random random(1);
  RingSystem system;
  for (const size_t size : {1, 2, 4, 6, 7, 9, 12, 13, 14, 20, 41, 900}) {
    std::vector<RingSystem::Column> columns(size);
    std::vector<double> diagonal(size, 9);
    std::vector<double> wanted(size);
    for (double& value : wanted) value = random.Between(-1, 1);
    std::vector<double> values(size);
    for (size_t j = 0; j < size; ++j) {
      values[j] += diagonal[j] * wanted[j];
      for (size_t d = 0; d <= RingSystem::kReach; ++d) {
        columns[j][d] = random.Between(-0.7, 0.7);
        values[j] += columns[j][d] * wanted[(j + d) % size];
        if (d > 0) values[(j + d) % size] += columns[j][d] * wanted[j];
      }
    }
    ASSERT_TRUE(system.Factorise(columns, diagonal)) << size;
    system.Solve(values);
    for (size_t j = 0; j < size; ++j) ASSERT_NEAR(values[j], wanted[j], 1e-13) << size << " " << j;
    diagonal[random.Below(size)] = -20;
    EXPECT_FALSE(system.Factorise(columns, diagonal)) << size;
  }
}

// Round a ring, the first value of each pair is as large as it can be, with no two neighbours over
// 2 in product.
class Ring final : public ChainProblem {
 public:
  explicit Ring(size_t count) : count_(count) {}

  size_t LinkCount() const override { return count_; }
  int ConstraintsPerLink() const override { return 1; }

  double Evaluate(std::span<const double> x, std::span<double> constraints) const override {
    double cost = 0;
    for (size_t link = 0; link < count_; ++link) {
      cost += 1 / std::sqrt(x[2 * link]);
      constraints[link] = x[2 * link] * x[2 * ((link + 1) % count_)] - 2;
    }
    return cost;
  }

  void Differentiate(std::span<const double> x, std::span<const double> multipliers,
                     Visitor visit) const override {
    for (size_t link = 0; link < count_; ++link) {
      Derivatives own{};
      own.cost[1] = -0.5 * std::pow(x[2 * link], -1.5);
      own.constraints[0][1] = x[2 * ((link + 1) % count_)];
      own.constraints[0][3] = x[2 * link];
      own.second[PairOf(1, 1)] = 0.75 * std::pow(x[2 * link], -2.5);
      own.second[PairOf(3, 1)] = multipliers[link];
      visit(link, own);
    }
  }

 private:
  size_t count_;
};

TEST(ChainSolver, FindsAKnownMinimumFromAStartThatBreaksTheConstraints) {
  Random random(1);
  std::vector<ChainVariable> variables(82, {.fixed = true});
  for (size_t i = 0; i < 82; i += 2) variables[i] = {random.Between(0.5, 3)};
  Must(SolveChain(Ring(41), {}, {0.1, 1e-8}, KeepGoing, variables));
  for (size_t i = 0; i < 82; i += 2) EXPECT_NEAR(variables[i].value, std::sqrt(2), 1e-4);
}

TEST(ChainSolver, HoldsFixedVariablesAndLimitsAndStopsWhenTold) {
  std::vector<ChainVariable> variables(8, {.value = 4, .fixed = true});
  variables[2] = variables[4] = variables[6] = {1};
  const std::vector<LinearLimit> limits = {{2, {2, 1}, 2.5}};
  Must(SolveChain(Ring(4), limits, {0.1, 1e-8}, KeepGoing, variables));
  EXPECT_EQ(variables[0].value, 4);
  EXPECT_NEAR(variables[2].value, 0.5, 1e-4);
  EXPECT_NEAR(variables[4].value, 1.5, 1e-4);
  EXPECT_TRUE(absl::IsCancelled(
      SolveChain(Ring(4), limits, {}, [](double) { return absl::CancelledError(); }, variables)));
}

}  // namespace
}  // namespace trackd
