#include "client/trackbot/tyre_car/sensors.h"

namespace trackd {

// The sum of three uniform numbers in -1..1 is close to normal, with a deviation of 1.
double Sensors::Error(double deviation) {
  double sum = 0;
  for (int i = 0; i < 3; ++i)
    sum += 2.0 * static_cast<double>(random_()) / std::minstd_rand::max() - 1;
  return noise_ * deviation * sum;
}

CarReading Sensors::Read(const TyreCar& car) {
  CarReading reading{car.position(), car.forward(),      car.up(),
                     car.velocity(), car.yaw_rate_rps(), car.WheelSpeedsMps()};
  if (noise_ == 0) return reading;
  const auto blur = [&](Vec3& value, double deviation) {
    value = value + Vec3{Error(deviation), Error(deviation), Error(deviation)};
  };
  const double speed_error_mps = 0.003 * car.vehicle().top_speed_mps;
  blur(reading.position, 0.004 * car.vehicle().length_m);
  blur(reading.forward, 0.003);
  blur(reading.velocity, speed_error_mps);
  reading.yaw_rate_rps += Error(0.02);
  for (double& speed_mps : reading.wheel_speeds_mps) speed_mps += Error(speed_error_mps);
  return reading;
}

}  // namespace trackd
