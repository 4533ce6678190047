// What a tyre car reports about itself each tick, with as much noise as is asked for.
#pragma once

#include <array>
#include <cstdint>
#include <random>

#include "client/trackbot/tyre_car/tyre_car.h"

namespace trackd {

struct CarReading {
  Vec3 position;
  Vec3 forward;
  Vec3 up;
  Vec3 velocity;
  double yaw_rate_rps = 0;
  std::array<double, 4> wheel_speeds_mps{};
};

// A `noise` of 1 gives each tick's values independent errors with these deviations: 0.4% of the
// car's length in position, 0.003 rad in facing, 0.3% of its top speed in velocity and wheel
// speeds, and 0.02 rad/s in yaw rate. The same seed gives the same errors.
class Sensors {
 public:
  explicit Sensors(double noise = 0, std::uint64_t seed = 0)
      : noise_(noise), random_(static_cast<std::uint32_t>(seed * 2'654'435'761U + 1)) {}

  CarReading Read(const TyreCar& car);

 private:
  double Error(double deviation);

  double noise_;
  std::minstd_rand random_;
};

}  // namespace trackd
