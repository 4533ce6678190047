// Reads the plans of four cars at once: where each car is on its plan, and what lies ahead of it.
#pragma once

#include "core/driver/plan/line_plan.h"

namespace trackd {

// A car beside its plan. The vectors are in track space.
template <typename Number>
struct PoseByPlan {
  std::array<Number, 3> position;  // From LinePlan::FromOrigin().
  std::array<Number, 3> forward;   // As in CarMotion.
  std::array<Number, 3> right;
  Number guess_m;    // About how far along the plan it is,
  Number spacing_m;  // and LinePlan::spacing_m().
};

// Where cars are, seen from their lines.
struct LinePositions {
  CarFloats along_m;      // From the plan's first point.
  CarFloats offset_m;     // Positive to the right of the line.
  CarFloats heading_sin;  // Of the angle from the line to the car's facing, positive to the right.
  CarFloats heading_cos;
  CarFloats dip_per_m;  // These four are as in PlanPoint.
  CarFloats surface;
  CarFloats cornering;
  CarFloats braking;
};

class LinePlans {
 public:
  LinePlans(const ByCar<const LinePlan*>& plans, CarFloats spacing_m)
      : plans_(plans), spacing_m_(spacing_m), per_m_(1 / spacing_m) {}

  LinePositions Find(const PoseByPlan<CarFloats>& pose) const;

  // These are level beyond the plans' ends. Curvature is in the road's plane.
  CarFloats CurvaturePerM(CarFloats along_m) const {
    return Blend(along_m, LinePlan::kPoints,
                 [](const LinePlan& plan, int i) { return plan.curvature_per_m_[i]; });
  }
  CarFloats SquaredSpeed(CarFloats along_m) const {
    return Blend(along_m, LinePlan::kPoints,
                 [](const LinePlan& plan, int i) { return plan.squared_speed_[i]; });
  }
  CarFloats DipPerM(CarFloats along_m) const {
    return Blend(along_m, LinePlan::kPlacedPoints,
                 [](const LinePlan& plan, int i) { return plan.points_[i].dip_per_m; });
  }

  // Of a car that keeps to the plan, given the squared speed there.
  CarFloats AccelerationMps2(CarFloats along_m, CarFloats squared_speed) const {
    return (SquaredSpeed(along_m + 0.5 * spacing_m_) - squared_speed) * per_m_;
  }

 private:
  static LaneBits Truncated(CarFloats at) {
    return LaneBits{static_cast<int>(at[0]), static_cast<int>(at[1]), static_cast<int>(at[2]),
                    static_cast<int>(at[3])};
  }
  static CarFloats AsFloats(LaneBits index) {
    return CarFloats(Float4{static_cast<float>(index[0]), static_cast<float>(index[1]),
                            static_cast<float>(index[2]), static_cast<float>(index[3])});
  }

  template <typename Column>
  CarFloats Blend(CarFloats along_m, int count, const Column& value) const {
    const CarFloats at = Clamp(along_m * per_m_, 0, count - 1.00001);
    const LaneBits first = Truncated(at);
    const auto read = [&](int next) {
      return CarFloats(
          Float4{value(*plans_[0], first[0] + next), value(*plans_[1], first[1] + next),
                 value(*plans_[2], first[2] + next), value(*plans_[3], first[3] + next)});
    };
    const CarFloats before = read(0);
    return before + (at - AsFloats(first)) * (read(1) - before);
  }

  void ReadPoints(LaneBits index, PlanPoint<CarFloats>& points) const;

  ByCar<const LinePlan*> plans_;
  CarFloats spacing_m_;
  CarFloats per_m_;
};

}  // namespace trackd
