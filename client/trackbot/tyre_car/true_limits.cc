#include "client/trackbot/tyre_car/true_limits.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace trackd {
namespace {

// Where a value lies among a table's rising points. Beyond them it is at the first or the last.
struct Bracket {
  Bracket(const std::vector<double>& points, double value) {
    const auto above =
        static_cast<size_t>(std::ranges::upper_bound(points, value) - points.begin());
    low = above == 0 ? 0 : above - 1;
    high = std::min(above, points.size() - 1);
    if (low != high) share = (value - points[low]) / (points[high] - points[low]);
  }

  double Of(const std::vector<double>& column, size_t row = 0) const {
    return column[row + low] + (column[row + high] - column[row + low]) * share;
  }

  size_t low = 0;
  size_t high = 0;
  double share = 0;
};

void MultiplyAll(std::vector<double>& column, double factor) {
  for (double& value : column) value *= factor;
}

TrueLimits LimitsInTable(const GripTable& table, double speed_mps, double load_mps2, double grip) {
  const Bracket speed(table.speed_mps, speed_mps);
  const Bracket load(table.load_mps2, load_mps2);
  const size_t loads = table.load_mps2.size();
  const auto read = [&](const std::vector<double>& column) {
    const double slower = load.Of(column, speed.low * loads);
    return slower + (load.Of(column, speed.high * loads) - slower) * speed.share;
  };
  const double least = table.load_mps2.front();
  const double fade = load_mps2 >= least ? 1 : load_mps2 > 0 ? load_mps2 / least : 0;
  const double lateral_mps2 = read(table.lateral_mps2);
  const double gain = lateral_mps2 / std::max(load.Of(table.lateral_mps2), 1e-9);
  return {.lateral_mps2 = lateral_mps2 * fade * grip,
          .braking_mps2 = read(table.braking_mps2) * fade * grip,
          .exponent = read(table.exponent),
          .engine_mps2 = read(table.drive_mps2),
          .tyre_load_mps2 = std::max(load_mps2, 0.0) * std::max(gain, 1.0)};
}

}  // namespace

Vehicle TrueVehicle(const Vehicle& stated, const TrueFactors& factors) {
  Vehicle vehicle = stated;
  vehicle.lateral_grip_mps2 *= factors.grip;
  vehicle.braking_mps2 *= factors.grip;
  vehicle.drive_mps2 *= factors.power;
  vehicle.power_w_per_kg *= factors.power;
  vehicle.drag_per_m *= factors.drag;
  vehicle.downforce_per_m *= factors.downforce;
  if (stated.engine_curve) {
    EngineCurve curve = *stated.engine_curve;
    MultiplyAll(curve.drive_mps2, factors.power);
    vehicle.engine_curve = Shared(std::move(curve));
  }
  if (stated.tyre_curve) {
    TyreCurve curve = *stated.tyre_curve;
    MultiplyAll(curve.lateral_mps2, factors.grip);
    MultiplyAll(curve.braking_mps2, factors.grip);
    vehicle.tyre_curve = Shared(std::move(curve));
  }
  if (stated.grip_table) {
    GripTable table = *stated.grip_table;
    MultiplyAll(table.lateral_mps2, factors.grip);
    MultiplyAll(table.braking_mps2, factors.grip);
    MultiplyAll(table.drive_mps2, factors.power);
    vehicle.grip_table = Shared(std::move(table));
  }
  return vehicle;
}

double TrueDownforceMps2(const Vehicle& vehicle, double speed_mps) {
  if (vehicle.grip_table) return 0;
  if (!vehicle.tyre_curve) return vehicle.downforce_per_m * speed_mps * speed_mps;
  const std::vector<double>& lateral = vehicle.tyre_curve->lateral_mps2;
  const double gain = Bracket(vehicle.tyre_curve->speed_mps, speed_mps).Of(lateral) / lateral[0];
  return kTrueGravityMps2 * std::max(0.0, gain - 1);
}

TrueLimits TrueLimitsOf(const Vehicle& vehicle, double speed_mps, double load_mps2, double grip) {
  if (vehicle.grip_table) return LimitsInTable(*vehicle.grip_table, speed_mps, load_mps2, grip);
  const double downforce_mps2 = TrueDownforceMps2(vehicle, speed_mps);
  TrueLimits limits{.lateral_mps2 = vehicle.lateral_grip_mps2,
                    .braking_mps2 = vehicle.braking_mps2,
                    .engine_mps2 = vehicle.engine_curve
                                       ? Bracket(vehicle.engine_curve->speed_mps, speed_mps)
                                             .Of(vehicle.engine_curve->drive_mps2)
                                       : std::min(vehicle.drive_mps2, vehicle.power_w_per_kg /
                                                                          std::max(speed_mps, 0.1)),
                    .driven_share = vehicle.driven_share,
                    .drag_per_m = vehicle.drag_per_m,
                    .tyre_load_mps2 = std::max(0.0, load_mps2 + downforce_mps2)};
  double weights = limits.tyre_load_mps2 / kTrueGravityMps2;
  if (vehicle.tyre_curve) {
    const TyreCurve& curve = *vehicle.tyre_curve;
    const Bracket speed(curve.speed_mps, speed_mps);
    limits.lateral_mps2 = speed.Of(curve.lateral_mps2);
    limits.braking_mps2 = speed.Of(curve.braking_mps2);
    weights = limits.tyre_load_mps2 / (kTrueGravityMps2 + downforce_mps2);
  }
  const double scale =
      grip *
      (vehicle.load_sensitivity == 0 ? weights : std::pow(weights, 1 - vehicle.load_sensitivity));
  limits.lateral_mps2 *= scale;
  limits.braking_mps2 *= scale;
  return limits;
}

}  // namespace trackd
