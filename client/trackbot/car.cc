#include "client/trackbot/car.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "client/trackbot/tyre_car/true_limits.h"

namespace trackd {

namespace {

// The slope and banking under a car.
struct Tilt {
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
  const double tangent = 0.9 *
                         TrueLimitsOf(car.vehicle, 0, kTrueGravityMps2, car.grip).lateral_mps2 /
                         kTrueGravityMps2;
  const double most = tangent / std::sqrt(1 + tangent * tangent);
  const Vec3 right = DirectionOr(Cross(car.road_up, direction), {});
  tilt.bank_sin = std::clamp(-right.y / tilt.slope_cos, -most, most);
  tilt.bank_cos = std::sqrt(1 - tilt.bank_sin * tilt.bank_sin);
  return tilt;
}

// What a turn asks of a car's tyres, and what they have.
struct TurnDemand {
  // `curvature_per_m` is that of its path, seen from above.
  TurnDemand(const Car& car, const Tilt& tilt, double curvature_per_m) {
    const double squared = car.speed_mps * car.speed_mps;
    const double turn_mps2 = curvature_per_m * squared;
    const double down_mps2 = kTrueGravityMps2 * tilt.slope_cos + car.dip_per_m * squared;
    limits = TrueLimitsOf(car.vehicle, car.speed_mps,
                          turn_mps2 * tilt.bank_sin + down_mps2 * tilt.bank_cos, car.grip);
    limits.lateral_mps2 = std::max(limits.lateral_mps2, 1e-9);
    limits.braking_mps2 = std::max(limits.braking_mps2, 1e-9);
    sideways_mps2 = turn_mps2 * tilt.bank_cos - down_mps2 * tilt.bank_sin;
    resistance_mps2 = limits.drag_per_m * squared + kTrueGravityMps2 * tilt.slope_sin;
  }

  // What the friction ellipse leaves for braking or driving.
  double TractionMps2() const {
    const double used = std::pow(std::abs(sideways_mps2) / limits.lateral_mps2, limits.exponent);
    return limits.braking_mps2 * std::pow(std::max(0.0, 1 - used), 1 / limits.exponent);
  }

  TrueLimits limits;
  double sideways_mps2 = 0;  // To the right.
  double resistance_mps2 = 0;
};

}  // namespace

double Car::SpareBrakingMps2(double curvature_per_m) const {
  const TurnDemand turn(*this, TiltUnder(*this), curvature_per_m);
  return std::max(turn.TractionMps2(), turn.limits.braking_mps2 / 4) + turn.resistance_mps2;
}

void Car::Advance(const PathControls& controls, double seconds) {
  const Tilt tilt = TiltUnder(*this);
  // It has no wheels to turn, so a stated lock can only let it turn more tightly than this.
  const double full_lock_per_m =
      std::max(1.25 / vehicle.length_m,
               std::tan(vehicle.max_steer_rad) / std::min(vehicle.wheelbase_m, vehicle.length_m));
  double curvature =
      std::clamp(controls.curvature_per_m, -full_lock_per_m, full_lock_per_m) / tilt.bank_cos;
  const TurnDemand turn(*this, tilt, curvature);
  const TrueLimits& limits = turn.limits;
  double push = std::clamp(controls.acceleration_mps2 + turn.resistance_mps2, -limits.braking_mps2,
                           std::min(limits.engine_mps2, limits.driven_share * turn.TractionMps2()));
  const double demand = GripUsed(turn.sideways_mps2 / limits.lateral_mps2,
                                 push / limits.braking_mps2, limits.exponent);
  if (demand > 1) {
    const double slipping = turn.sideways_mps2 * (1 - 1 / demand);
    if (speed_mps > 1) curvature -= slipping / (tilt.bank_cos * speed_mps * speed_mps);
    push /= demand;
  }
  const double next_mps =
      std::clamp(speed_mps + (push - turn.resistance_mps2) * seconds, 0.0, vehicle.top_speed_mps);
  const double distance_m = (speed_mps + next_mps) / 2 * seconds;
  const double half_turn_rad = curvature * distance_m / (2 * tilt.slope_cos);
  heading_rad += half_turn_rad;
  position = position + Forward() * (distance_m * tilt.slope_cos);
  heading_rad += half_turn_rad;
  speed_mps = next_mps;
}

std::optional<Vec3> Car::ContactNormal(const Car& other) const {
  const Vec3 between = other.position - position;
  // A car is about as high as it is wide, so one on a bridge is clear of one below.
  if (std::abs(between.y) > vehicle.width_m ||
      Length(between) > vehicle.length_m + other.vehicle.length_m)
    return std::nullopt;
  double least_m = kInfinity;
  Vec3 normal;
  for (const Vec3& axis : {Forward(), Right(), other.Forward(), other.Right()}) {
    const auto reach = [&](const Car& car) {
      return (std::abs(Dot(car.Forward(), axis)) * car.vehicle.length_m +
              std::abs(Dot(car.Right(), axis)) * car.vehicle.width_m) /
             2;
    };
    const double overlap_m = reach(*this) + reach(other) - std::abs(Dot(between, axis));
    if (overlap_m < 0) return std::nullopt;
    if (overlap_m >= least_m) continue;
    least_m = overlap_m;
    normal = Dot(between, axis) < 0 ? -axis : axis;
  }
  return normal;
}

double LookAheadM(const Car& car, double line_offset_m) {
  constexpr double kSeconds = 0.2;
  const double off_m = std::abs(line_offset_m);
  const double grip_mps2 =
      TrueLimitsOf(car.vehicle, car.speed_mps, kTrueGravityMps2, car.grip).lateral_mps2;
  const double spare_mps2 =
      std::max(grip_mps2 / 8,
               grip_mps2 * car.road_up.y - kTrueGravityMps2 * Length(Horizontal(car.road_up)));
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
