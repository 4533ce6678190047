#include "client/trackbot/car.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace trackd {

namespace {

constexpr double kCarGravityMps2 = 9.81;

// The slope and banking under a car. `turn_mps2` is its speed squared times its level curvature.
struct Tilt {
  // On the tyres, as a share of the weight.
  double Load(double turn_mps2) const {
    return std::max(0.0, turn_mps2 * (bank_sin / kCarGravityMps2) + slope_cos * bank_cos);
  }

  // What the tyres must push to the right with.
  double SidewaysMps2(double turn_mps2) const {
    return turn_mps2 * bank_cos - kCarGravityMps2 * slope_cos * bank_sin;
  }

  // What the friction ellipse leaves for braking or driving.
  double TractionMps2(const Vehicle& vehicle, double turn_mps2) const {
    const double load = Load(turn_mps2);
    const double used = SidewaysMps2(turn_mps2) / vehicle.lateral_grip_mps2;
    return vehicle.braking_mps2 * std::sqrt(std::max(0.0, load * load - used * used));
  }

  double slope_sin = 0;                        // Positive uphill.
  double slope_cos = std::numbers::sqrt2 / 2;  // No slope counts as steeper than 45 degrees.
  double bank_sin = 0;                         // Positive if the right side is the lower.
  double bank_cos = 1;
};

Tilt TiltUnder(const Car& car) {
  const Vec3 direction =
      DirectionOr(Cross(car.Right(), car.road_up.y > 0 ? car.road_up : kUp), car.Forward());
  Tilt tilt{.slope_sin = direction.y};
  if (std::abs(direction.y) >= tilt.slope_cos) return tilt;
  tilt.slope_cos = std::sqrt(1 - direction.y * direction.y);
  if (car.road_up.y <= 0) return tilt;
  // The car cannot slide sideways from rest, so banking is held to what it could stand on.
  const double tangent = 0.9 * car.vehicle.lateral_grip_mps2 / kCarGravityMps2;
  const double most = tangent / std::sqrt(1 + tangent * tangent);
  const Vec3 right = DirectionOr(Cross(car.road_up, direction), {});
  tilt.bank_sin = std::clamp(-right.y / tilt.slope_cos, -most, most);
  tilt.bank_cos = std::sqrt(1 - tilt.bank_sin * tilt.bank_sin);
  return tilt;
}

}  // namespace

double Car::SpareBrakingMps2(double curvature_per_m) const {
  const Tilt tilt = TiltUnder(*this);
  const double squared = speed_mps * speed_mps;
  return std::max(tilt.TractionMps2(vehicle, curvature_per_m * squared), vehicle.braking_mps2 / 4) +
         vehicle.drag_per_m * squared + kCarGravityMps2 * tilt.slope_sin;
}

void Car::Advance(const Controls& controls, double seconds) {
  const Tilt tilt = TiltUnder(*this);
  const double full_lock_per_m = 1.25 / vehicle.length_m;
  double curvature =
      std::clamp(controls.curvature_per_m, -full_lock_per_m, full_lock_per_m) / tilt.bank_cos;
  const double squared = speed_mps * speed_mps;
  const double resistance = vehicle.drag_per_m * squared + kCarGravityMps2 * tilt.slope_sin;
  const double engine =
      std::min(vehicle.drive_mps2, vehicle.power_w_per_kg / std::max(speed_mps, 0.1));
  const double turn = curvature * squared;
  double push = std::clamp(controls.acceleration_mps2 + resistance, -vehicle.braking_mps2,
                           std::min(engine, tilt.TractionMps2(vehicle, turn)));

  const double sideways = tilt.SidewaysMps2(turn);
  const double demand =
      std::hypot(sideways / vehicle.lateral_grip_mps2, push / vehicle.braking_mps2);
  const double load = tilt.Load(turn);
  if (demand > load) {
    const double slipping = sideways * (1 - load / demand);
    if (squared > 1) curvature -= slipping / (tilt.bank_cos * squared);
    push *= load / demand;
  }
  const double next_mps =
      std::clamp(speed_mps + (push - resistance) * seconds, 0.0, vehicle.top_speed_mps);
  const double distance_m = (speed_mps + next_mps) / 2 * seconds;
  const double half_turn_rad = curvature * distance_m / (2 * tilt.slope_cos);
  heading_rad += half_turn_rad;
  position = position + Forward() * (distance_m * tilt.slope_cos);
  heading_rad += half_turn_rad;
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

double LookAheadM(const Car& car, double line_offset_m) {
  constexpr double kSeconds = 0.2;
  const double off_m = std::abs(line_offset_m);
  const double grip_mps2 = car.vehicle.lateral_grip_mps2;
  const double spare_mps2 = std::max(
      grip_mps2 / 8, grip_mps2 * car.road_up.y - kCarGravityMps2 * Length(Horizontal(car.road_up)));
  // With this look-ahead, pure pursuit meets the line without overshooting, on a third of the grip
  // that the road's tilt leaves.
  const double joining_s = std::sqrt(6 * off_m / spare_mps2);
  return std::max({0.6 * car.vehicle.length_m + kSeconds * car.speed_mps, 4 * off_m,
                   joining_s * car.speed_mps});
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
