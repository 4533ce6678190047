// A car or a train as a few numbers, and the presets. vehicle_model.h says what follows from them.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace trackd {

inline constexpr size_t kMaxVehicles = 256;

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
  double wheelbase_m = 0;
  double skill = 1;  // The share of its grip and braking that its driver uses.

  // The vehicle that a perfect driver would drive as this one's does.
  Vehicle AsDriven() const;

  bool operator==(const Vehicle&) const = default;
};

using Vehicles = std::map<std::string, Vehicle, std::less<>>;

// One of a vehicle's numbers, with the name that the API and files give it, and its range.
struct VehicleField {
  const char* name;
  double Vehicle::* value;
  double low;
  double high;
};

inline constexpr std::array<VehicleField, 10> kVehicleFields = {{
    {"top_speed_mps", &Vehicle::top_speed_mps, 0.01, 1e4},
    {"lateral_grip_mps2", &Vehicle::lateral_grip_mps2, 0.01, 1e4},
    {"braking_mps2", &Vehicle::braking_mps2, 0.01, 1e4},
    {"drive_mps2", &Vehicle::drive_mps2, 0.01, 1e4},
    {"power_w_per_kg", &Vehicle::power_w_per_kg, 0.01, 1e6},
    {"drag_per_m", &Vehicle::drag_per_m, 0, 1},
    {"length_m", &Vehicle::length_m, 0.05, 1e3},
    {"width_m", &Vehicle::width_m, 0.01, 1e3},
    {"wheelbase_m", &Vehicle::wheelbase_m, 0.01, 1e3},
    {"skill", &Vehicle::skill, 0.01, 1},
}};

absl::Status CheckVehicle(std::string_view name, const Vehicle& vehicle);

// gt, kart, f1tenth and train.
const Vehicles& PresetVehicles();

// The stored vehicle called `name`, or else the preset. An empty name means gt.
absl::StatusOr<Vehicle> FindVehicle(std::string_view name, const Vehicles& stored = {});

}  // namespace trackd
