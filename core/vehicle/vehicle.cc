#include "core/vehicle/vehicle.h"

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/vehicle/table_checks.h"

namespace trackd {
namespace {

Vehicle Gt() {
  return {.top_speed_mps = 70,
          .lateral_grip_mps2 = 12,
          .braking_mps2 = 12,
          .drive_mps2 = 5.3,
          .power_w_per_kg = 230'000.0 / 1200,
          .drag_per_m = 0.75 / 1200,
          .length_m = 4.5,
          .width_m = 2,
          .wheelbase_m = 2.7,
          .max_steer_rad = 0.6};
}

// An open-wheel car of 800 kg and 720 kW, whose wings double its load at 57 m/s.
Vehicle FormulaCar() {
  return {.top_speed_mps = 92,
          .lateral_grip_mps2 = 17,
          .braking_mps2 = 18,
          .drive_mps2 = 14,
          .power_w_per_kg = 900,
          .drag_per_m = 0.0011,
          .length_m = 5.5,
          .width_m = 2,
          .wheelbase_m = 3.6,
          .downforce_per_m = 0.003,
          .load_sensitivity = 0.15,
          .driven_share = 0.6,
          .max_steer_rad = 0.45};
}

// A hatchback of 1,400 kg and 112 kW, with two driven wheels.
Vehicle RoadCar() {
  return {.top_speed_mps = 58,
          .lateral_grip_mps2 = 8.5,
          .braking_mps2 = 9.5,
          .drive_mps2 = 4.5,
          .power_w_per_kg = 80,
          .drag_per_m = 0.0003,
          .length_m = 4.4,
          .width_m = 1.8,
          .wheelbase_m = 2.65,
          .load_sensitivity = 0.1,
          .driven_share = 0.5,
          .max_steer_rad = 0.62};
}

// 1,300 kg and 286 kW with four driven wheels, on tarmac.
Vehicle RallyCar() {
  return {.top_speed_mps = 55,
          .lateral_grip_mps2 = 11,
          .braking_mps2 = 11.5,
          .drive_mps2 = 9,
          .power_w_per_kg = 220,
          .drag_per_m = 0.0005,
          .length_m = 4.1,
          .width_m = 1.85,
          .wheelbase_m = 2.55,
          .downforce_per_m = 0.0003,
          .load_sensitivity = 0.1,
          .max_steer_rad = 0.7};
}

// 275 kg with its driver, 80 kW, driven rear wheels and large wings.
Vehicle FormulaStudentCar() {
  return {.top_speed_mps = 33,
          .lateral_grip_mps2 = 15,
          .braking_mps2 = 15,
          .drive_mps2 = 11,
          .power_w_per_kg = 290,
          .drag_per_m = 0.003,
          .length_m = 2.9,
          .width_m = 1.4,
          .wheelbase_m = 1.55,
          .downforce_per_m = 0.008,
          .load_sensitivity = 0.15,
          .driven_share = 0.6,
          .max_steer_rad = 0.52};
}

Vehicle Kart() {
  return {.top_speed_mps = 28,
          .lateral_grip_mps2 = 13,
          .braking_mps2 = 9,
          .drive_mps2 = 6,
          .power_w_per_kg = 110,
          .drag_per_m = 0.0025,
          .length_m = 1.9,
          .width_m = 1.3,
          .wheelbase_m = 1.05};
}

Vehicle F1Tenth() {
  return {.top_speed_mps = 8,
          .lateral_grip_mps2 = 7,
          .braking_mps2 = 6,
          .drive_mps2 = 5,
          .power_w_per_kg = 40,
          .drag_per_m = 0.004,
          .length_m = 0.58,
          .width_m = 0.31,
          .wheelbase_m = 0.33};
}

// One car of a light railway.
Vehicle LightRailCar() {
  return {.top_speed_mps = 20,
          .lateral_grip_mps2 = 3,
          .braking_mps2 = 2,
          .drive_mps2 = 1.2,
          .power_w_per_kg = 20,
          .drag_per_m = 0.0001,
          .length_m = 8,
          .width_m = 2.6,
          .wheelbase_m = 5.5};
}

}  // namespace

Vehicle Vehicle::AsDriven() const {
  Vehicle driven = *this;
  driven.lateral_grip_mps2 *= skill;
  driven.braking_mps2 *= skill;
  driven.table_scale *= skill;
  driven.skill = 1;
  return driven;
}

absl::Status CheckVehicle(std::string_view name, const Vehicle& vehicle) {
  if (!IsPlainName(name))
    return Invalid("the vehicle's name is {}; it must be {}", Quote(name), kPlainNameRule);
  RETURN_IF_ERROR(Within(fmt::format("vehicle {}", name), CheckTables(vehicle)));
  for (const VehicleField& field : kVehicleFields) {
    RETURN_IF_ERROR(Within(fmt::format("vehicle {}", name),
                           CheckRange(field.name, vehicle.*field.value, field.low, field.high)));
  }
  return absl::OkStatus();
}

const Vehicles& PresetVehicles() {
  static const auto* const presets = new Vehicles{{"gt", Gt()},
                                                  {"kart", Kart()},
                                                  {"f1tenth", F1Tenth()},
                                                  {"train", LightRailCar()},
                                                  {"formula", FormulaCar()},
                                                  {"road", RoadCar()},
                                                  {"rally", RallyCar()},
                                                  {"formula-student", FormulaStudentCar()}};
  return *presets;
}

absl::StatusOr<Vehicle> FindVehicle(std::string_view name, const Vehicles& stored) {
  for (const Vehicles* vehicles : {&stored, &PresetVehicles()}) {
    const auto found = vehicles->find(name.empty() ? "gt" : name);
    if (found != vehicles->end()) return found->second;
  }
  return Error(reason::kUnknownVehicle,
               "vehicle is {}; it must be formula, formula-student, rally, road, gt, kart, "
               "f1tenth, train or one that the session stores",
               Quote(name));
}

}  // namespace trackd
