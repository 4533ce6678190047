// How the numbers and the tables of an edit, or of a file, change a vehicle.
#pragma once

#include "absl/status/statusor.h"
#include "core/track/model/edits.h"

namespace trackd {

// `base` with the edit's tables and numbers, checked by CheckVehicle().
//
// A new table replaces those of `base` that would compete with it. It sets the top speed to its
// last speed, and the numbers that it overrides to ones that describe it, except for numbers that
// the edit gives. Changing a number that one of the base's tables overrides is an error, since it
// would have no effect.
absl::StatusOr<Vehicle> PatchedVehicle(const Vehicle& base, const PutVehicle& edit);

// The name of the vehicle's table that is used in place of this number, or null.
const char* TableInPlaceOf(const VehicleField& field, const Vehicle& vehicle);

}  // namespace trackd
