// The racing line as a problem for chain_solver.h. With d the length of a span between two knots, k
// the curvature and v the speed, it minimises the sum over all spans of
//
//   lap time    d / v, raised a little where the curvature changes quickly
//   curvature   d (k0^2 + k1^2) / 2
//   length      d
//
// For lap time, each span must also keep to the limits of vehicle_model.h:
//
//   tyres       ((|push| lateral / braking)^p + (|side0|^p + |side1|^p) / 2)^(1 / p) <= lateral
//   cornering   |side0| <= lateral0
//   engine      push <= engine
//
// With any objective, |k| may have to keep within the steering lock.
#pragma once

#include <vector>

#include "core/optimize/knot_frames.h"
#include "core/optimize/smooth_limits.h"
#include "core/optimize/solver/chain_solver.h"

namespace trackd {

// Each knot has two variables: its offset, and the vehicle's squared speed there, which only lap
// time uses. A link is the span from one knot to the next.
class LineProblem final : public ChainProblem {
 public:
  static int OffsetOf(size_t knot) { return static_cast<int>(2 * knot); }
  static int SpeedOf(size_t knot) { return static_cast<int>(2 * knot + 1); }

  // All that these refer to must outlive the problem.
  struct Inputs {
    const Knots& knots;
    std::span<const KnotFrame> frames;
    Objective objective;
    const Vehicle& vehicle;                 // As it is driven.
    const SmoothLimits* limits = nullptr;   // For lap time.
    std::span<const double> least_radii_m;  // By knot, or empty if the lock is not to be kept.
    double exit_worth = 0;                  // See StretchEnds.

    // Whether all of a grip table's columns change with the speed and the load as the solver moves
    // them, and not only the lateral limit. That finds a faster line, if it starts from a good one.
    bool follows_table = false;
  };

  // The shape of the tyres' limits and the scale of costs are taken from `variables`.
  LineProblem(const Inputs& inputs, std::span<const ChainVariable> variables);

  size_t LinkCount() const override { return in_.knots.spans(); }
  int ConstraintsPerLink() const override {
    return (in_.objective == Objective::kTime ? 3 : 0) + (in_.least_radii_m.empty() ? 0 : 1);
  }
  double Evaluate(std::span<const double> values, std::span<double> constraints) const override;
  void Differentiate(std::span<const double> values, std::span<const double> multipliers,
                     Visitor visit) const override;

 private:
  // What is taken as constant along a link.
  struct Tyres {
    double per_mps2 = 1;     // 1 / the lateral limit under the car's own weight.
    double per_braking = 1;  // The lateral limit over that of braking.
    double exponent = 2;
    double load_mps2 = 0;     // At which the engine is read.
    double engine_share = 1;  // What a slippery surface leaves of it.
    double per_steering = 0;
  };

  // Each goes through the links, and gives `sink` the cost and the constraints of each.
  template <typename Sink>
  void Run(std::span<const double> values, Sink& sink) const;
  template <bool kFollowsTable, typename Sink>
  void Drive(std::span<const double> values, Sink& sink) const;
  template <typename Sink>
  void Shape(std::span<const double> values, Sink& sink) const;

  template <bool kDerivatives>
  auto StateAt(std::span<const double> values, size_t knot) const;
  template <bool kDerivatives>
  auto OffsetsAround(std::span<const double> values, size_t knot) const;
  template <bool kDerivatives>
  auto ChordOf(std::span<const double> values, size_t link) const;

  template <bool kFollowsTable>
  auto DemandAndEngine(const Tyres& tyres, const auto& speed_mps, const auto& load_mps2,
                       const auto& push_mps2, const auto& entry_side_mps2,
                       const auto& exit_side_mps2) const;

  Inputs in_;
  std::vector<Tyres> tyres_;
  double per_driven_share_;
  double weight_ = 1;  // Makes the mean cost of a link one.
  double exit_worth_ = 0;
};

}  // namespace trackd
