// What a racer expects of its own car: its size, and the forces that its driver will use. They come
// from the driver's estimate, so they follow what it learns. Forces are per kilogram.
#pragma once

#include "core/driver/car_driver.h"
#include "core/traffic/bodies/rival.h"

namespace trackd {

// A plan has this many steps of time, which are about a quarter of a second each.
inline constexpr size_t kPlanSteps = 20;
using ByStep = std::array<double, kPlanSteps + 1>;

// Between the entries of `values`, and level beyond them.
template <typename Number, size_t N>
double ValueAt(const std::array<Number, N>& values, double index) {
  const double at = std::min(std::max(0.0, index), N - 1.000001);
  const int first = static_cast<int>(at);
  return values[first] + (at - first) * (values[first + 1] - values[first]);
}

// The pace that a racer's driver is given. Tyres give little more for their last few percent of
// grip, so the best drivers would lap alike. Racers with less skill keep up to 5% more in hand.
Pace PaceInRace(const Pace& ordered, const Rival& self, double skill);

struct RacingCar {
  RacingCar(const DriverQueries& queries, const CarDriver& driver, const Rival& self,
            const Pace& pace, double advised_mps);

  // The most that it has on a level straight, with drag, however little its driver dares in a bend.
  double BrakingMps2(double at_mps, double surface) const;

  // Of its engine alone, less drag.
  double DriveMps2(double at_mps) const {
    return estimate.EngineMps2(at_mps) - estimate.ResistanceMps2(at_mps * at_mps);
  }

  CarEstimate estimate;
  double cornering = 1;  // The shares of the grip that its driver plans on.
  double braking = 1;
  // How quick car and driver are said to be. A lap takes about 1% less time for each 4% more.
  double rating = 0;
  double length_m = 0;
  double width_m = 0;
  double lock_per_m = 0;      // The curvature that a path may have, which is short of full lock.
  double room_to_turn_m = 0;  // The gap from which it can steer round a car that stands.
  double speed_mps = 0;
  double most_mps = 0;  // Its top speed, or what race control and traffic allow.
  double walk_mps = 0;  // A walking pace, for a car of its size.
  double step_s = 0;    // Of a plan.
};

}  // namespace trackd
