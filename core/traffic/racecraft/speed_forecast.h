// When a racer will be where, on one path. It foresees what the driver will do, which is to brake
// for the path's bends and else to speed up, and holds the car back for those that it follows.
#pragma once

#include "core/traffic/racecraft/path_solver.h"

namespace trackd {

struct Timeline {
  // The step, with a fraction, at which the car passes each knot. It goes on at its last speed.
  ByKnot StepsAt(const LineAhead& line, const RacingCar& car) const;

  ByStep along_m;
  ByStep knot;
  ByStep speed_mps;
  std::array<double, 3> allowed_mps;  // What the limits allow at the ends of the first steps.
};

// How far along the line the car may be at each step. It keeps `headway_s` short of that.
struct FollowingLimits {
  FollowingLimits() {
    along_m.fill(kInfinity);
    eased_mps.fill(kInfinity);
  }

  ByStep along_m;
  ByStep eased_mps;           // It lifts off towards these speeds, to let a car by.
  double stop_m = kInfinity;  // After the last step, it must be able to stop by here.
  double headway_s = 0;
  bool any = false;
};

class SpeedForecast {
 public:
  // All three must outlive it.
  SpeedForecast(const LineAhead& line, const RacingCar& car, const PathShape& shape);

  // The highest speed at each knot from which the driver can brake for what follows.
  const ByKnot& most_mps() const { return most_mps_; }

  // By how much the car is too fast for the path already.
  double ExcessMps() const { return std::max(0.0, car_.speed_mps - most_mps_[0]); }

  Timeline Run(const FollowingLimits& limits) const;

 private:
  double GripUse(size_t i, double squared_speed) const;

  const LineAhead& line_;
  const RacingCar& car_;
  const PathShape& shape_;
  ByKnot curvature_per_m_;
  ByKnot most_mps_;
};

}  // namespace trackd
