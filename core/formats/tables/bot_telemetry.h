// The file that `trackbot --telemetry` writes, as a source of a race line.
#pragma once

#include <string>
#include <vector>

#include "core/formats/tables/column_table.h"
#include "core/formats/tables/line_projection.h"

namespace trackd {

bool IsBotTelemetry(const ColumnTable& table);

// The quickest whole lap of any car, with a note that says which. Its points are in the wire frame,
// as the file's are. It has no speeds, since what one car did is no limit for others. Fails if no
// car finished a lap.
absl::StatusOr<DrivenLine> QuickestLap(const ColumnTable& table, std::vector<std::string>& notes);

}  // namespace trackd
