#include "core/vehicle/vehicle_model.h"

#include <limits>
#include <span>

namespace trackd {
namespace {

// How far the car is from sliding or taking off, as a share of its usual grip or load.
double MarginOnLine(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                    double curvature_per_m) {
  const TyreLimits<double> limits = TyreLimitsOn(vehicle, road, squared_speed, curvature_per_m);
  const double grip =
      limits.share - std::abs(SideMps2(road, squared_speed, curvature_per_m)) / limits.lateral_mps2;
  if (!vehicle.tyre_curve || vehicle.grip_table) return grip;
  const double load_mps2 =
      LoadMps2(road, squared_speed, curvature_per_m) + DownforceMps2(vehicle, squared_speed);
  return std::min(grip,
                  load_mps2 / kGravityMps2 - kLeastLoadShare * road.slope_cos * road.bank_cos);
}

struct MarginAt {
  double squared_speed;
  double margin;
};

// The squared speed at which the margin runs out, by the Illinois method. It errs on the low side.
template <typename Margin>
double LastSquaredSpeed(MarginAt holds, MarginAt fails, const Margin& margin_at) {
  int last_moved = 0;
  for (int round = 0; round < 60; ++round) {
    const double gap = fails.squared_speed - holds.squared_speed;
    if (gap < 1e-8 * fails.squared_speed) break;
    const double squared = holds.squared_speed + gap * holds.margin / (holds.margin - fails.margin);
    const MarginAt tried{squared, margin_at(squared)};
    if (std::abs(tried.margin) < 1e-10) return squared;
    const int moved = tried.margin > 0 ? 1 : -1;
    (moved > 0 ? holds : fails) = tried;
    if (moved == last_moved) (moved > 0 ? fails : holds).margin /= 2;
    last_moved = moved;
  }
  return holds.squared_speed;
}

}  // namespace

// Grip grows ever more slowly with load, so between two speeds of a table the margin runs out at
// most once. A measured table may have a weak row below speeds that hold, so each row is tried.
double SearchInverseSquaredCorneringSpeed(const Vehicle& vehicle, const RoadPatch& road,
                                          double curvature_per_m) {
  const auto margin_at = [&](double squared_speed) {
    return MarginOnLine(vehicle, road, squared_speed, curvature_per_m);
  };
  const double crest = InverseSquaredCrestSpeed(vehicle, road, curvature_per_m);
  const double least = vehicle.tyre_curve && !vehicle.grip_table ? 0 : crest;
  const double top = 1 / std::max(least, 1 / Square(vehicle.top_speed_mps));
  std::span<const double> rows;
  if (vehicle.tyre_curve) rows = vehicle.tyre_curve->speed_mps;
  if (vehicle.grip_table) rows = vehicle.grip_table->speed_mps;

  // On steep banking the car may slide down until it has gathered some speed.
  MarginAt last{0, margin_at(0)};
  bool has_held = last.margin >= 0;
  for (size_t row = 0; last.squared_speed < top; ++row) {
    const double squared = row < rows.size() ? std::min(Square(rows[row]), top) : top;
    const MarginAt next{squared, margin_at(squared)};
    if (has_held && next.margin < 0)
      return 1 / std::max(LastSquaredSpeed(last, next, margin_at), Square(kCrawlMps));
    has_held = next.margin >= 0;
    last = next;
  }
  if (!has_held) return 1 / Square(kCrawlMps);
  // The share of its grip that the car uses at its top speed says how much faster it could go.
  const double used = std::abs(SideMps2(road, top, curvature_per_m)) /
                      LateralLimitMps2(vehicle, road, top, curvature_per_m);
  return std::max(crest < 1 / top ? crest : least, used / top);
}

double MostCurvaturePerM(const Vehicle& vehicle) {
  if (vehicle.max_steer_rad == 0) return std::numeric_limits<double>::infinity();
  return std::tan(vehicle.max_steer_rad) / std::min(vehicle.wheelbase_m, vehicle.length_m);
}

}  // namespace trackd
