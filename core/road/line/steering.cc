#include "core/road/line/steering.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {

Steering SteerTo(double ahead_m, double right_m, double wheelbase_m, double straight_within_rad) {
  const double squared = ahead_m * ahead_m + right_m * right_m;
  if (squared < 1e-18) return {};
  Steering steering{.behind = ahead_m < 0};
  if (std::abs(right_m) > std::abs(ahead_m) * std::tan(straight_within_rad))
    steering.turn = right_m < 0 ? Turn::kLeft : Turn::kRight;
  // The arc through a point behind the car would be a long way round.
  steering.curvature_per_m =
      steering.behind ? (right_m < 0 ? -2 : 2) / wheelbase_m : 2 * right_m / squared;
  steering.angle_rad = std::atan(wheelbase_m * steering.curvature_per_m);
  return steering;
}

absl::Status CheckStraightWithin(double straight_within_rad) {
  return CheckRange("straight_within_rad", straight_within_rad, 0, 1.5);
}

absl::Status CheckForward(const Vec3& forward) {
  const double squared = SquaredLength(forward);
  if (std::isfinite(squared) && squared > 1e-18) return absl::OkStatus();
  return Invalid("forward is ({}, {}, {}); it must be finite, and not zero", forward.x, forward.y,
                 forward.z);
}

}  // namespace trackd
