#include "core/track/edit/vehicle_patch.h"

#include <algorithm>
#include <initializer_list>

#include "core/base/errors.h"
#include "core/vehicle/table_checks.h"

namespace trackd {
namespace {

// The speed up to which all of its tables go. A table of one speed holds at every speed.
double LastSpeedOfTables(const Vehicle& vehicle) {
  double last_mps = kInfinity;
  const auto add = [&](const auto& table) {
    if (table && table->speed_mps.size() > 1)
      last_mps = std::min(last_mps, table->speed_mps.back());
  };
  add(vehicle.engine_curve);
  add(vehicle.tyre_curve);
  add(vehicle.grip_table);
  return last_mps < kInfinity ? last_mps : vehicle.top_speed_mps;
}

// A vehicle that has only the tables that the edit brings.
Vehicle TablesOfEdit(const PutVehicle& edit) {
  return {.engine_curve = edit.engine_curve.value_or(Shared<EngineCurve>()),
          .tyre_curve = edit.tyre_curve.value_or(Shared<TyreCurve>()),
          .grip_table = edit.grip_table.value_or(Shared<GripTable>())};
}

absl::Status PutTables(const PutVehicle& edit, Vehicle& vehicle) {
  const Vehicle brought = TablesOfEdit(edit);
  if (brought.grip_table) {
    vehicle.engine_curve = {};
    vehicle.tyre_curve = {};
  }
  if (brought.tyre_curve) vehicle.grip_table = {};
  vehicle.engine_curve = edit.engine_curve.value_or(vehicle.engine_curve);
  vehicle.tyre_curve = edit.tyre_curve.value_or(vehicle.tyre_curve);
  vehicle.grip_table = edit.grip_table.value_or(vehicle.grip_table);
  if (!vehicle.grip_table || (!vehicle.engine_curve && !vehicle.tyre_curve))
    return absl::OkStatus();
  return Invalid(
      "vehicle {}: its grip table holds all of its forces, so {} curve would have no effect; "
      "remove one of the two",
      edit.name, vehicle.engine_curve ? "an engine" : "a tyre");
}

}  // namespace

const char* TableInPlaceOf(const VehicleField& field, const Vehicle& vehicle) {
  const auto is_among = [&](std::initializer_list<double Vehicle::*> values) {
    return std::ranges::count(values, field.value) > 0;
  };
  const bool of_engine = is_among({&Vehicle::drive_mps2, &Vehicle::power_w_per_kg});
  const bool of_tyres =
      is_among({&Vehicle::lateral_grip_mps2, &Vehicle::braking_mps2, &Vehicle::downforce_per_m});
  if (vehicle.grip_table &&
      (of_engine || of_tyres ||
       is_among({&Vehicle::drag_per_m, &Vehicle::load_sensitivity, &Vehicle::driven_share})))
    return "grip table";
  if (vehicle.engine_curve && of_engine) return "engine curve";
  return vehicle.tyre_curve && of_tyres ? "tyre curve" : nullptr;
}

absl::StatusOr<Vehicle> PatchedVehicle(const Vehicle& base, const PutVehicle& edit) {
  Vehicle vehicle = base;
  RETURN_IF_ERROR(PutTables(edit, vehicle));
  const Vehicle brought = TablesOfEdit(edit);
  if (brought != Vehicle{}) {
    RETURN_IF_ERROR(CheckVehicle(edit.name, vehicle));
    vehicle.top_speed_mps = LastSpeedOfTables(vehicle);
    MatchNumbersToTables(vehicle);
  }
  for (size_t i = 0; i < kVehicleFields.size(); ++i) {
    const VehicleField& field = kVehicleFields.at(i);
    const std::optional<double> given = edit.fields.at(i);
    if (!given) continue;
    const char* table = TableInPlaceOf(field, vehicle);
    if (table != nullptr && TableInPlaceOf(field, brought) == nullptr &&
        *given != base.*field.value) {
      return Invalid(
          "vehicle {}: {} would have no effect, as its {} is used instead; change or remove that "
          "table",
          edit.name, field.name, table);
    }
    vehicle.*field.value = *given;
  }
  RETURN_IF_ERROR(CheckVehicle(edit.name, vehicle));
  return vehicle;
}

}  // namespace trackd
