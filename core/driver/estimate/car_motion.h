// What a game reports about its car on each tick, and the motion that the driver makes of that.
#pragma once

#include <array>
#include <optional>

#include "core/geometry/vec3.h"

namespace trackd {

// What a game says about its car, besides where it is. Directions are in world space. What is
// missing, or is not finite, is worked out from the earlier ticks.
struct CarReport {
  double time_s = 0;  // If it stands still, the driver works out the tick's length for itself.
  Vec3 forward;       // At any length but zero.
  std::optional<Vec3> velocity;
  std::optional<double> yaw_rate_rps;  // Positive turns right.
  // Of the treads of the front left, front right, rear left and rear right wheels.
  std::optional<std::array<double, 4>> wheel_speeds_mps;
  std::optional<Vec3> up;  // Where the roof points, at any length.
  bool learns = true;
};

// How the car moves, as its driver judges from the reports so far. Every value is finite.
struct CarMotion {
  double tick_s = 0;  // Since the last report. Zero for the first, and for one that is repeated.
  bool restarted = true;  // It is the first report, or the car has been put somewhere else.
  bool airborne = false;
  double uprightness = 1;  // The cosine between its roof and the road's normal; 1 with no `up`.
  Vec3 forward;            // These two are in track space, in the road's plane, and of unit length.
  Vec3 right;
  double forward_mps = 0;  // Its velocity along those. Negative when it rolls backwards.
  double right_mps = 0;
  double yaw_rate_rps = 0;  // Positive turns right.
  double tread_mps = -1;    // The fastest wheel's speed, either way. Negative if not reported.
};

}  // namespace trackd
