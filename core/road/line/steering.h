// Pure-pursuit steering: the wheel angle that takes a car along a circular arc to its aim point.
// For a point that is x to the right of the car and z in front of it,
//
//   curvature = 2 x / (x^2 + z^2)      wheel angle = atan(wheelbase * curvature)
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/geometry/vec3.h"

namespace trackd {

enum class Turn : std::uint8_t { kStraight, kLeft, kRight };

inline constexpr double kDefaultStraightWithinRad = 0.01;

struct Steering {
  Turn turn = Turn::kStraight;  // Which of two probes beside the car is nearer to the point.
  bool behind = false;          // A probe behind the car is nearer than one in front.
  double angle_rad = 0;         // Of the front wheels. Positive is right.
  double curvature_per_m = 0;   // Of the arc that they steer along.
};

// Pure pursuit of a point that is `ahead_m` in front of a car and `right_m` to its right.
Steering SteerTo(double ahead_m, double right_m, double wheelbase_m, double straight_within_rad);

absl::Status CheckStraightWithin(double straight_within_rad);

// Passes any finite vector that has a direction.
absl::Status CheckForward(const Vec3& forward);

}  // namespace trackd
