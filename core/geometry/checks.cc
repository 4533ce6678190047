#include "core/geometry/checks.h"

#include <array>
#include <bit>
#include <numbers>

#include "core/base/errors.h"

namespace trackd {
namespace {

constexpr double kTurnRad = 2 * std::numbers::pi;
constexpr double kTurnSlackRad = 1e-6;

}  // namespace

bool AllInBounds(std::span<const double> coordinates) {
  // Sizes order as their bits do, with NaN above all, and a sum of bits needs no branch.
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  const auto over = [](double value) {
    return std::bit_cast<std::uint64_t>(kMaxCoordinateM) -
           (std::bit_cast<std::uint64_t>(value) & ~kSign);
  };
  std::array<std::uint64_t, 4> any{};
  size_t i = 0;
  for (; i + any.size() <= coordinates.size(); i += any.size()) {
    for (size_t lane = 0; lane < any.size(); ++lane) any[lane] |= over(coordinates[i + lane]);
  }
  for (; i < coordinates.size(); ++i) any[0] |= over(coordinates[i]);
  return ((any[0] | any[1] | any[2] | any[3]) & kSign) == 0;
}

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

absl::Status CheckArc(std::string_view field, double arc_rad) {
  if (arc_rad > 0 && arc_rad <= kTurnRad + kTurnSlackRad) return absl::OkStatus();
  return Invalid("{} is {}; it must be positive and at most a whole turn, {}", field, arc_rad,
                 kTurnRad);
}

bool IsWholeTurn(double arc_rad) { return arc_rad >= kTurnRad - kTurnSlackRad; }

}  // namespace trackd
