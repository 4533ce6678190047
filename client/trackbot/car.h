// A car's physics, and its driver. Neither knows the road: that is the server's part.
#pragma once

#include "core/drive/vehicle.h"
#include "core/geometry/vec3.h"

namespace trackd {

struct Controls {
  double curvature_per_m = 0;  // Positive steers right.
  double acceleration_mps2 = 0;
};

// A point mass on level ground. Its tyres give no more than the friction ellipse allows, so when it
// is too fast for the turn that is asked of it, it runs wide.
struct Car {
  Vehicle vehicle;
  Vec3 position;
  double heading_rad = 0;  // 0 faces +Z, and a positive angle turns right.
  double speed_mps = 0;

  Vec3 Forward() const { return {std::sin(heading_rad), 0, std::cos(heading_rad)}; }
  Vec3 Right() const { return {std::cos(heading_rad), 0, -std::sin(heading_rad)}; }

  void Advance(const Controls& controls, double seconds);

  // Whether the two bodies, as boxes, overlap.
  bool Touches(const Car& other) const;
};

// How far ahead the driver wants its aim point.
double LookAheadM(const Car& car);

// Steers along the arc through `aim`, and makes for `speed_mps` within `seconds`.
Controls Drive(const Car& car, const Vec3& aim, double speed_mps, double seconds);

}  // namespace trackd
