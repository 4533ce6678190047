#include "core/drive/vehicle.h"

#include <algorithm>
#include <cmath>

#include "core/errors/errors.h"
#include "core/text/text.h"

namespace trackd {
namespace {

constexpr Vehicle kGt{.top_speed_mps = 70,
                      .lateral_grip_mps2 = 12,
                      .braking_mps2 = 12,
                      .drive_mps2 = 5.3,
                      .power_w_per_kg = 230'000.0 / 1200,
                      .drag_per_m = 0.75 / 1200,
                      .length_m = 4.5,
                      .width_m = 2};

constexpr Vehicle kKart{.top_speed_mps = 28,
                        .lateral_grip_mps2 = 13,
                        .braking_mps2 = 9,
                        .drive_mps2 = 6,
                        .power_w_per_kg = 110,
                        .drag_per_m = 0.0025,
                        .length_m = 1.9,
                        .width_m = 1.3};

constexpr Vehicle kF1Tenth{.top_speed_mps = 8,
                           .lateral_grip_mps2 = 7,
                           .braking_mps2 = 6,
                           .drive_mps2 = 5,
                           .power_w_per_kg = 40,
                           .drag_per_m = 0.004,
                           .length_m = 0.58,
                           .width_m = 0.31};

}  // namespace

double Vehicle::SpareGrip(double lateral_mps2) const {
  const double used = lateral_mps2 / lateral_grip_mps2;
  return std::sqrt(std::max(0.0, 1 - used * used));
}

absl::StatusOr<Vehicle> FindVehicle(std::string_view name) {
  if (name.empty() || name == "gt") return kGt;
  if (name == "kart") return kKart;
  if (name == "f1tenth") return kF1Tenth;
  return Error(reason::kUnknownVehicle, "vehicle is {}; it must be gt, kart or f1tenth",
               Quote(name));
}

}  // namespace trackd
