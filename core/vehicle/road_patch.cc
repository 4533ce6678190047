#include "core/vehicle/road_patch.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace trackd {

RoadPatch RoadPatch::Of(const Vec3& direction, const Vec3& road_up, const Vehicle& vehicle) {
  constexpr double kSteepest = std::numbers::sqrt2 / 2;
  RoadPatch incline{.slope_sin = direction.y, .slope_cos = kSteepest};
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

}  // namespace trackd
