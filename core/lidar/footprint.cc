#include "core/lidar/footprint.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

// How far it reaches from its middle along a direction of unit length.
double ReachAlongM(const Footprint& car, const Vec3& way) {
  return (std::abs(Dot(car.forward, way)) * car.length_m +
          std::abs(Dot(Cross(car.up, car.forward), way)) * car.width_m) /
         2;
}

}  // namespace

std::array<Vec3, 4> Footprint::Corners() const {
  const Vec3 ahead = forward * (length_m / 2);
  const Vec3 aside = Cross(up, forward) * (width_m / 2);
  return {position + ahead - aside, position + ahead + aside, position - ahead + aside,
          position - ahead - aside};
}

// Two rectangles are apart if, and only if, they are so along one of their four sides' directions.
bool Touch(const Footprint& a, const Footprint& b) {
  const Vec3 offset = b.position - a.position;
  const auto apart_along = [&](const Vec3& way, double more_m = 0) {
    return std::abs(Dot(offset, way)) > ReachAlongM(a, way) + ReachAlongM(b, way) + more_m;
  };
  return !(apart_along(a.forward) || apart_along(Cross(a.up, a.forward)) ||
           apart_along(b.forward) || apart_along(Cross(b.up, b.forward)) ||
           apart_along(a.up, std::max(a.width_m, b.width_m) / 2));
}

}  // namespace trackd
