// A car or a train as a few numbers, and the presets. vehicle_model.h says what follows from them.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/shared.h"
#include "core/vehicle/vehicle_tables.h"

namespace trackd {

inline constexpr size_t kMaxVehicles = 256;

// A point mass whose cornering and braking share the grip of its tyres.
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
  double skill = 1;             // The share of its grip and braking that its driver uses.
  double downforce_per_m = 0;   // Adds this times its speed squared to the load, in m/s^2.
  double load_sensitivity = 0;  // Grip grows with load^(1 - this).
  double driven_share = 1;      // The share of the tyres' grip that the driven wheels have.
  double max_steer_rad = 0;     // The steering lock. Zero for none.

  Shared<EngineCurve> engine_curve;  // In place of drive and power.
  Shared<TyreCurve> tyre_curve;      // In place of grip, braking and downforce.
  Shared<GripTable> grip_table;      // In place of all of its forces.

  // Multiplies the tyres' limits in those tables. It is never stored: AsDriven() puts the skill
  // here, as it cannot change a shared table.
  double table_scale = 1;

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

inline constexpr std::array<VehicleField, 14> kVehicleFields = {{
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
    {"downforce_per_m", &Vehicle::downforce_per_m, 0, 1},
    {"load_sensitivity", &Vehicle::load_sensitivity, 0, 0.9},
    {"driven_share", &Vehicle::driven_share, 0.05, 1},
    {"max_steer_rad", &Vehicle::max_steer_rad, 0, 1.5},
}};

absl::Status CheckVehicle(std::string_view name, const Vehicle& vehicle);

// The built-in vehicles, which docs/driving.md lists.
const Vehicles& PresetVehicles();

// The stored vehicle called `name`, or else the preset. An empty name means gt.
absl::StatusOr<Vehicle> FindVehicle(std::string_view name, const Vehicles& stored = {});

}  // namespace trackd
