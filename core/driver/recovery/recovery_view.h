// A car and its road as recovery sees them on one tick: the car's pose across the road, the road's
// edges, and how briskly the car can manoeuvre. Left and right are as the car's route runs.
#pragma once

#include "core/driver/recovery/recovery.h"

namespace trackd {

struct RecoveryView {
  explicit RecoveryView(const RecoveryInputs& given);

  // Its tyres have let go, so it does not follow its wheels. `leeway` is 1, or more to allow for
  // noise.
  bool Slides(double leeway) const;

  // Its middle is between the walls or on a kerb, with this much to spare.
  bool OnRoad(double spare_m) const;

  // At this point, as seen from the car.
  bool IsHole(double ahead_m, double right_m) const;

  // Whether this end of it, 1 or -1, would reach a hole within that distance. False once its middle
  // is over one, as any way out is then as good as another.
  bool MeetsHole(double end, double within_m) const;

  const RecoveryInputs& inputs;
  const LearnedCar learned;
  const Vehicle& vehicle;  // That one's.
  const CarMotion& motion;
  double tick_s = 0;  // The motion's, but a gap in the reports counts as one slow tick.

  RoadPose pose;
  double half_width_m = 0;
  SideLimits kerbs_m{};    // To their outer edges.
  SideLimits edges_m{};    // To those of the run-off.
  double allowed_mps = 0;  // By speed limits and traffic.

  double lock_rad = 0;
  double radius_m = 0;  // Of its rear axle's circle at that lock.
  double engine_mps2 = 0;
  double traction_mps2 = 0;  // What it can push with, and still steer.
  double braking_mps2 = 0;
  double turning_mps = 0;  // Its speed at full lock.
  double reaction_s = 0;   // From a report until the car follows the controls for it.
  double pace_s = 0;       // sqrt(length / engine). A larger or weaker car is given more time.
};

// In which a stalled or overturned car's time passes.
inline double RecoveryTickS(const CarMotion& motion) { return std::min(motion.tick_s, 0.25); }

}  // namespace trackd
