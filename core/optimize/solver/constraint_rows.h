// What chain_solver.h keeps for each constraint. It treats one as
//
//   value + slack - excess = 0
//
// where slack and excess stay positive, and excess has a high price, so that a problem without a
// solution still has a best attempt. The multiplier stays between zero and that price.
#pragma once

#include <span>
#include <vector>

namespace trackd {

// Each quantity has an array of its own, so that the compiler takes several rows at a time.
class ConstraintRows {
 public:
  // The barrier's part of the cost, and how far the rows are from their equations.
  struct Merit {
    double cost = 0;
    double infeasibility = 0;
  };

  // How much of a step the rows allow, for the variables and for the multipliers.
  struct Shares {
    double primal = 1;
    double dual = 1;
  };

  ConstraintRows(std::vector<double> values, double barrier);

  size_t size() const { return now_.value.size(); }
  std::span<const double> multipliers() const { return now_.multiplier; }
  Merit MeritAt(double barrier) const { return now_.MeritAt(barrier); }

  // By Newton's equations, a multiplier becomes its force plus its stiffness times the change of
  // its row's value.
  void Linearise(double barrier);
  std::span<const double> forces() const { return force_; }
  std::span<const double> stiffnesses() const { return stiffness_; }

  // The caller fills trial_values() with the changes of the values that a whole step would make.
  Shares Plan(double barrier);

  // The caller fills trial_values() with the values after `shares` of the step.
  Merit Try(const Shares& shares, double barrier);

  std::span<double> trial_values() { return trial_.value; }
  void AcceptTrial() { std::swap(now_, trial_); }

 private:
  struct State {
    explicit State(size_t size) : value(size), slack(size), excess(size), multiplier(size) {}
    Merit MeritAt(double barrier) const;

    // Brings the sums up to date.
    void Sum();

    std::vector<double> value;
    std::vector<double> slack;
    std::vector<double> excess;
    std::vector<double> multiplier;
    double logs = 0;
    double excesses = 0;
    double infeasibility = 0;
  };

  // From the share of itself that each row would lose by the whole step.
  double ShareFor(std::vector<double>& losses) const;

  State now_;
  State trial_;
  State change_;  // Its values are not used.
  std::vector<double> force_;
  std::vector<double> stiffness_;
};

}  // namespace trackd
