// The piece of road under a car, as the vehicle model sees it: how it tilts, how it curves up or
// down, and how much grip it has.
#pragma once

#include "core/geometry/vec3.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

inline constexpr double kGravityMps2 = 9.81;

struct RoadPatch {
  // `direction` is that of travel: a unit vector, or zero. Banking counts only up to nine tenths of
  // that on which the car could stand still on this surface, |tan b| <= 0.9 grip / g.
  //
  // A stunt's road is taken to hold the car. A slope of 45 degrees or more has no banking, no dips,
  // and the grip of a 45 degree slope. Crests do not count on the way down one, upside down, or on
  // a wall that is banked by over 60 degrees.
  static RoadPatch Of(const Vec3& direction, const Vec3& road_up, const Vehicle& vehicle,
                      double surface_grip = 1, double dip_per_m = 0);

  double slope_sin = 0;  // Positive uphill.
  double slope_cos = 1;
  double bank_sin = 0;  // Positive if the right side is the lower.
  double bank_cos = 1;
  double dip_per_m = 0;  // The line's curvature in the upright plane. Negative on a crest.
  double grip = 1;       // The surface's and the weather's, as a share of dry road's.
  bool jump = false;     // The car may leave the ground here.
};

}  // namespace trackd
