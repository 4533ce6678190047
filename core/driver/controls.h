// What passes between a game's car and its driver on each tick: the car's report goes in, and the
// wheel and pedals come out.
#pragma once

#include "core/driver/estimate/car_motion.h"

namespace trackd {

struct Controls {
  double wheel_angle_rad = 0;  // Of the front wheels. Positive is right.
  double throttle = 0;         // 0 to 1, of the most that the engine gives.
  double brake = 0;            // 0 to 1, of the most that the brakes give.
  bool reverse = false;        // The throttle is meant to drive the car backwards.

  bool operator==(const Controls&) const = default;
};

}  // namespace trackd
