#include "client/trackbot/car.h"

#include <vector>

namespace trackd {

void Car::Advance(const Controls& controls, double seconds) {
  const double full_lock_per_m = 1.25 / vehicle.length_m;
  double curvature = std::clamp(controls.curvature_per_m, -full_lock_per_m, full_lock_per_m);
  const double drag = vehicle.drag_per_m * speed_mps * speed_mps;
  const double engine =
      std::min(vehicle.drive_mps2, vehicle.power_w_per_kg / std::max(speed_mps, 0.1));
  const double lateral = curvature * speed_mps * speed_mps;
  double push = std::clamp(controls.acceleration_mps2 + drag, -vehicle.braking_mps2,
                           std::min(engine, vehicle.braking_mps2 * vehicle.SpareGrip(lateral)));

  const double demand =
      std::hypot(lateral / vehicle.lateral_grip_mps2, push / vehicle.braking_mps2);
  if (demand > 1) {
    curvature /= demand;
    push /= demand;
  }
  const double next_mps =
      std::clamp(speed_mps + (push - drag) * seconds, 0.0, vehicle.top_speed_mps);
  const double distance_m = (speed_mps + next_mps) / 2 * seconds;
  heading_rad += curvature * distance_m / 2;
  position = position + Forward() * distance_m;
  heading_rad += curvature * distance_m / 2;
  speed_mps = next_mps;
}

bool Car::Touches(const Car& other) const {
  const Vec3 between = other.position - position;
  // A car is about as high as it is wide, so one on a bridge is clear of one below.
  if (std::abs(between.y) > vehicle.width_m ||
      Length(between) > vehicle.length_m + other.vehicle.length_m)
    return false;
  for (const Vec3& axis : {Forward(), Right(), other.Forward(), other.Right()}) {
    const auto reach = [&](const Car& car) {
      return (std::abs(Dot(car.Forward(), axis)) * car.vehicle.length_m +
              std::abs(Dot(car.Right(), axis)) * car.vehicle.width_m) /
             2;
    };
    if (std::abs(Dot(between, axis)) > reach(*this) + reach(other)) return false;
  }
  return true;
}

double LookAheadM(const Car& car) {
  constexpr double kSeconds = 0.2;
  return 0.6 * car.vehicle.length_m + kSeconds * car.speed_mps;
}

CarPairs TouchingPairs(std::span<const Car* const> cars) {
  std::vector<std::pair<double, size_t>> by_x;
  double reach_m = 0;
  for (size_t i = 0; i < cars.size(); ++i) {
    if (cars[i] == nullptr) continue;
    by_x.emplace_back(cars[i]->position.x, i);
    reach_m = std::max(reach_m, cars[i]->vehicle.length_m + cars[i]->vehicle.width_m);
  }
  std::sort(by_x.begin(), by_x.end());
  CarPairs pairs;
  for (auto a = by_x.begin(); a != by_x.end(); ++a) {
    for (auto b = a + 1; b != by_x.end() && b->first - a->first <= reach_m; ++b) {
      if (cars[a->second]->Touches(*cars[b->second]))
        pairs.insert(std::minmax(a->second, b->second));
    }
  }
  return pairs;
}

}  // namespace trackd
