#pragma once

#include <string_view>

#include "absl/status/statusor.h"

namespace trackd {

// A point mass whose cornering and braking share a friction ellipse.
struct Vehicle {
  double top_speed_mps = 0;
  double lateral_grip_mps2 = 0;
  double braking_mps2 = 0;
  double drive_mps2 = 0;
  double power_w_per_kg = 0;
  double drag_per_m = 0;  // Drag slows the car by this times its speed squared.
  double length_m = 0;
  double width_m = 0;

  // The share of the tyres' grip that is left for braking or driving while cornering this hard.
  double SpareGrip(double lateral_mps2) const;

  bool operator==(const Vehicle&) const = default;
};

// The preset called `name`: gt, kart or f1tenth. An empty name means gt.
absl::StatusOr<Vehicle> FindVehicle(std::string_view name);

}  // namespace trackd
