// A car in the air after a jump. It keeps the direction in which it took off, and falls freely.
// With x its distance seen from above and s the slope of the ramp, it has risen by
//
//   x tan s - g x^2 / (2 v^2 cos^2 s)
//
// Drag and downforce are left out, as they would only shorten the flight.
#pragma once

#include "core/geometry/scalar.h"
#include "core/vehicle/road_patch.h"

namespace trackd {

class BallisticArc {
 public:
  // `squared_speed` must be positive.
  BallisticArc(const RoadPatch& ramp, double squared_speed)
      : climb_(ramp.slope_sin / ramp.slope_cos),
        fall_per_m_(kGravityMps2 / (2 * squared_speed * Square(ramp.slope_cos))) {}

  // Moves on over this much road.
  void Pass(const RoadPatch& road, double length_m) {
    along_m_ += length_m * road.slope_cos;
    road_rise_m_ += length_m * road.slope_sin;
  }

  bool IsAboveRoad() const { return along_m_ * (climb_ - fall_per_m_ * along_m_) > road_rise_m_; }

 private:
  double climb_;
  double fall_per_m_;
  double along_m_ = 0;
  double road_rise_m_ = 0;
};

}  // namespace trackd
