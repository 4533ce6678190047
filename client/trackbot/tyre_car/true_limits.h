// What a Vehicle's numbers and tables mean to trackbot's cars. Those cars judge the service's
// speeds and controls, so this deliberately shares no code with core/vehicle/vehicle_model.h: a
// mistake in either shows as a car that leaves the road. Forces are per kilogram, in m/s^2.
#pragma once

#include <cmath>

#include "core/vehicle/vehicle.h"

namespace trackd {

inline constexpr double kTrueGravityMps2 = 9.81;

// How a car differs from what is stated about it. Each is a factor.
struct TrueFactors {
  double grip = 1;  // Cornering and braking alike.
  double power = 1;
  double drag = 1;  // This and the next do nothing to a table that has them in it.
  double downforce = 1;
};

// `stated` with those factors in its numbers and tables.
Vehicle TrueVehicle(const Vehicle& stated, const TrueFactors& factors);

// With a and b the tyres' forces along and across the car, it keeps to
//   (|a| / braking)^exponent + (|b| / lateral)^exponent <= 1   and   a <= engine.
struct TrueLimits {
  double lateral_mps2 = 0;
  double braking_mps2 = 0;
  double exponent = 2;
  double engine_mps2 = 0;
  double driven_share = 1;
  double drag_per_m = 0;
  double tyre_load_mps2 = 0;  // With the downforce.
};

// The two forces, each as a share of its own limit, combined. The tyres give out at 1.
inline double GripUsed(double a, double b, double exponent) {
  if (exponent == 2) return std::sqrt(a * a + b * b);
  return std::pow(std::pow(std::abs(a), exponent) + std::pow(std::abs(b), exponent), 1 / exponent);
}

// `load_mps2` is without the downforce: 9.81 on level ground, and negative on a sharp crest. The
// driver's skill is no part of the car.
TrueLimits TrueLimitsOf(const Vehicle& vehicle, double speed_mps, double load_mps2, double grip);

// The downforce that holds a car down on a crest. A tyre curve's is what explains its growth with
// speed. A grip table's is in its limits, and is zero here.
double TrueDownforceMps2(const Vehicle& vehicle, double speed_mps);

}  // namespace trackd
