#include "core/vehicle/road_patch.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/vehicle/vehicle_model.h"

namespace trackd {

RoadPatch RoadPatch::Of(const Vec3& direction, const Vec3& road_up, const Vehicle& vehicle,
                        double surface_grip, double dip_per_m) {
  constexpr double kSteepest = std::numbers::sqrt2 / 2;
  constexpr double kWallSin = std::numbers::sqrt3 / 2;
  RoadPatch patch{.slope_sin = direction.y, .slope_cos = kSteepest, .grip = surface_grip};
  const bool steep = std::abs(direction.y) >= kSteepest;
  if (!steep) patch.slope_cos = std::sqrt(1 - direction.y * direction.y);
  if (road_up.y <= 0) return patch;
  const Vec3 right = Cross(road_up, direction);
  if (steep) {
    // A ridge is a crest however steep the way up is. On the way down no brakes could keep to one.
    if (direction.y > 0 && std::abs(right.y) < 0.5) patch.dip_per_m = std::min(dip_per_m, 0.0);
    return patch;
  }
  patch.dip_per_m = dip_per_m;
  if (right.y == 0) return patch;
  const double bank_sin = -DirectionOr(right, {}).y / patch.slope_cos;
  if (std::abs(bank_sin) > kWallSin) patch.dip_per_m = 0;
  const double standing_mps2 = vehicle.grip_table || vehicle.tyre_curve
                                   ? LateralLimitMps2(vehicle, {}, 0)
                                   : vehicle.lateral_grip_mps2;
  const double tangent = 0.9 * standing_mps2 * surface_grip / kGravityMps2;
  const double most = tangent / std::sqrt(1 + tangent * tangent);
  patch.bank_sin = std::clamp(bank_sin, -most, most);
  patch.bank_cos = std::sqrt(1 - patch.bank_sin * patch.bank_sin);
  return patch;
}

}  // namespace trackd
