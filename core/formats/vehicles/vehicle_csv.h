// A vehicle's tables as CSV files: a grip table by speed and load, a tyre curve such as TU Munich's
// ggv.csv, and an engine curve such as their ax_max_machines.csv. docs/vehicles.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/track/model/edits.h"

namespace trackd {

// A grip table, or one of the curves or both. The columns say which.
struct VehicleCsv {
  Shared<EngineCurve> engine_curve;
  Shared<TyreCurve> tyre_curve;
  Shared<GripTable> grip_table;
  std::vector<std::string> notes;  // What was inferred or dropped.
};

// The rows may be in any order. An error names the line, or the speed and load that have no row.
absl::StatusOr<VehicleCsv> ReadVehicleCsv(std::string_view bytes);

// Reads each file into `edit`. Fails if that would get one kind of table twice.
absl::Status AddVehicleTables(const std::vector<std::string_view>& files, PutVehicle& edit);

}  // namespace trackd
