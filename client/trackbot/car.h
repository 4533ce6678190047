// A car as a point mass, which is cheap enough for thousands. It knows only the road's shape and
// grip under it: following the track is the server's part. It is the judge of the server's target
// speeds, so it deliberately shares no code with core/vehicle/vehicle_model.h, and a mistake in
// that model shows as a car that leaves the road.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "core/geometry/vec3.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

struct PathControls {
  double curvature_per_m = 0;  // On the road's plane. Positive steers right.
  double acceleration_mps2 = 0;
};

// The angle by which `forward` is to the right of +Z.
inline double HeadingOf(const Vec3& forward) { return std::atan2(forward.x, forward.z); }

// Its tyres give no more than the friction ellipse allows, so when it is too fast for the turn that
// is asked of it, it runs wide. Over a crest they have less load, or none.
struct Car {
  Vehicle vehicle;
  Vec3 position;
  double heading_rad = 0;  // 0 faces +Z, and a positive angle turns right.
  double speed_mps = 0;
  Vec3 road_up = kUp;
  double grip = 1;       // The surface's and the weather's.
  double dip_per_m = 0;  // How fast its path's slope grows. Negative on a crest.

  Vec3 Forward() const { return {std::sin(heading_rad), 0, std::cos(heading_rad)}; }
  Vec3 Right() const { return {std::cos(heading_rad), 0, -std::sin(heading_rad)}; }

  void Face(const Vec3& forward) { heading_rad = HeadingOf(forward); }
  void Advance(const PathControls& controls, double seconds);

  // How hard it can slow down, and still all but hold this curvature.
  double SpareBrakingMps2(double curvature_per_m) const;

  // Whether the two bodies, as boxes, overlap.
  bool Touches(const Car& other) const { return ContactNormal(other).has_value(); }

  // If they do, the direction in which they overlap least, from this car to the other.
  std::optional<Vec3> ContactNormal(const Car& other) const;
};

// How far ahead the driver wants its aim point. Far from its line, it joins at a shallow angle.
double LookAheadM(const Car& car, double line_offset_m = 0);

using CarPairs = std::set<std::pair<size_t, size_t>>;

// The indexes of the cars that touch, the lower first. A car that is null touches none.
CarPairs TouchingPairs(std::span<const Car* const> cars);

}  // namespace trackd
