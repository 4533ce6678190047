#include "core/road/speed/incline.h"

#include <numbers>

namespace trackd {

Incline Incline::Of(const Vec3& direction, const Vec3& road_up, const Vehicle& vehicle) {
  constexpr double kSteepest = std::numbers::sqrt2 / 2;
  Incline incline{.slope_sin = direction.y, .slope_cos = kSteepest};
  if (std::abs(direction.y) >= kSteepest) return incline;
  incline.slope_cos = std::sqrt(1 - direction.y * direction.y);
  const Vec3 right = Cross(road_up, direction);
  if (right.y == 0 || road_up.y <= 0) return incline;
  const double tangent = 0.9 * vehicle.lateral_grip_mps2 / kGravityMps2;
  const double most = tangent / std::sqrt(1 + tangent * tangent);
  incline.bank_sin = std::clamp(-DirectionOr(right, {}).y / incline.slope_cos, -most, most);
  incline.bank_cos = std::sqrt(1 - incline.bank_sin * incline.bank_sin);
  return incline;
}

double Incline::TractionMps2(const Vehicle& vehicle, double turn_mps2) const {
  const double load = std::max(0.0, Load(turn_mps2));
  const double used = SidewaysMps2(turn_mps2) / vehicle.lateral_grip_mps2;
  return vehicle.braking_mps2 * std::sqrt(std::max(0.0, load * load - used * used));
}

double Incline::Bend(const Vehicle& vehicle, double curvature_per_m) const {
  const double grip_mps2 = vehicle.lateral_grip_mps2;
  const double inward = curvature_per_m > 0 ? bank_sin : -bank_sin;
  return std::abs(curvature_per_m) * std::max(0.0, bank_cos - grip_mps2 / kGravityMps2 * inward) /
         (slope_cos * (grip_mps2 * bank_cos + kGravityMps2 * inward));
}

}  // namespace trackd
