#include "core/geometry/checks.h"

#include "core/errors/errors.h"

namespace trackd {

absl::Status CheckPoint(std::string_view field, const Vec3& point) {
  if (InBounds(point)) return absl::OkStatus();
  return Invalid("{} is ({}, {}, {}); each coordinate must be finite and within {} m of the origin",
                 field, point.x, point.y, point.z, kMaxCoordinateM);
}

absl::Status CheckRotation(std::string_view field, const Quat& rotation) {
  const double length = Length(rotation);
  if (std::isfinite(length) && length > 1e-9) return absl::OkStatus();
  return Invalid(
      "{} is ({}, {}, {}, {}); it must be a finite, non-zero quaternion such as "
      "(0, 0, 0, 1)",
      field, rotation.x, rotation.y, rotation.z, rotation.w);
}

absl::Status CheckRange(std::string_view field, double value, double low, double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return Invalid("{} is {}; it must be from {} to {}", field, value, low, high);
}

absl::Status CheckPositive(std::string_view field, double value, double high) {
  if (value > 0 && value <= high) return absl::OkStatus();
  return Invalid("{} is {}; it must be positive and at most {}", field, value, high);
}

}  // namespace trackd
