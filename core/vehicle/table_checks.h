// Checks a vehicle's tables, and sums them up in its plain numbers.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// An engine curve's points, or a grip table's speeds times its loads.
inline constexpr size_t kMaxTableRows = 10'000;

// The speeds of a tyre curve or a grip table. Each is tried for every cornering speed.
inline constexpr size_t kMaxTyreSpeeds = 1000;

// The error names the table, the column, and the speed and load of the value at fault.
absl::Status CheckTables(const Vehicle& vehicle);

// Sets the numbers that the vehicle's tables replace to what the tables give on level ground: grip
// and braking at a third of the highest speed, and the greatest drive and power. The vehicle model
// does not need this, but rough estimates, such as traffic's, go by those numbers. The top speed is
// left alone, and so is a vehicle that fails CheckTables().
void MatchNumbersToTables(Vehicle& vehicle);

}  // namespace trackd
