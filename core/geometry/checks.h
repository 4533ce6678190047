// Range checks for numbers that come from outside. `field` names the value in the error.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "core/geometry/pose.h"

namespace trackd {

// No coordinate or length exceeds this, which also keeps rays within what Embree accepts.
inline constexpr double kMaxCoordinateM = 1e6;

// False for NaN.
inline bool InBounds(const Vec3& p) {
  return std::abs(p.x) <= kMaxCoordinateM && std::abs(p.y) <= kMaxCoordinateM &&
         std::abs(p.z) <= kMaxCoordinateM;
}

// The same for many coordinates.
bool AllInBounds(std::span<const double> coordinates);

absl::Status CheckPoint(std::string_view field, const Vec3& point);

// Passes any quaternion that Normalized() can take.
absl::Status CheckRotation(std::string_view field, const Quat& rotation);

// low <= value <= high.
absl::Status CheckRange(std::string_view field, double value, double low, double high);

// 0 < value <= high.
absl::Status CheckPositive(std::string_view field, double value, double high = kMaxCoordinateM);

// Positive, and up to a whole turn.
absl::Status CheckArc(std::string_view field, double arc_rad);

// Both this and CheckArc() allow for a turn that was rounded to single precision.
bool IsWholeTurn(double arc_rad);

}  // namespace trackd
