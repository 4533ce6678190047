// The racing line as a problem for chain_solver.h. With d the length of a span between two knots, k
// the curvature and v the speed, it minimises the sum over all spans of
//
//   lap time    d / v, raised a little where the curvature changes quickly
//   curvature   d (k0^2 + k1^2) / 2
//   length      d
//
// For lap time, each span must also keep to the vehicle's limits.
#pragma once

#include <vector>

#include "core/optimize/chain_solver.h"
#include "core/optimize/knots.h"
#include "core/optimize/objective.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {

// Each knot has two variables: its offset, and the vehicle's squared speed there, which only lap
// time uses. A link is the span from one knot to the next.
class LineProblem final : public ChainProblem {
 public:
  static int OffsetOf(size_t knot) { return static_cast<int>(2 * knot); }
  static int SpeedOf(size_t knot) { return static_cast<int>(2 * knot + 1); }

  // Slopes, banking and the scale of costs are taken from the line that `variables` describe.
  // `knots` must outlive this object.
  LineProblem(const Knots& knots, const Vehicle& vehicle, Objective objective,
              std::span<const ChainVariable> variables);

  size_t LinkCount() const override { return knots_.spans(); }
  int ConstraintsPerLink() const override {
    return objective_ == Objective::kTime ? kMaxConstraints : 0;
  }
  Indexes VariablesOf(size_t link) const override;
  void Evaluate(size_t link, const Values& values, Terms<double>& terms) const override;
  void Evaluate(size_t link, const Values& values,
                Terms<Jet<kLinkVariables>>& terms) const override;

 private:
  // A knot, as seen on the plane in which the line turns there.
  struct Bend {
    std::array<Vec3, 3> middles;  // Its neighbours' and its own, which is the origin.
    std::array<Vec3, 3> rights;
    RoadPatch incline;
    bool measured = true;  // At an open end it is not, and the next knot's curvature carries on.
  };

  template <typename Number>
  struct Shape;

  template <typename Number>
  static Number CurvatureAt(const Bend& bend, const std::array<Number, 3>& offsets_m);

  template <typename Number>
  void EvaluateAs(size_t link, const Values& values, Terms<Number>& terms) const;

  template <typename Number>
  void Drive(size_t link, const Shape<Number>& shape, const Number& from, const Number& to,
             Terms<Number>& terms) const;

  const Knots& knots_;
  Vehicle vehicle_;
  Objective objective_;
  std::vector<Bend> bends_;
  double weight_ = 1;  // Makes the mean cost of a link one.
};

}  // namespace trackd
