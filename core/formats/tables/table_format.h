// What kind of table a file is: a centre line, a race line, a road's edges, or one that no reader
// here understands.
#pragma once

#include <string_view>

#include "core/formats/base/file_options.h"
#include "core/formats/tables/column_table.h"

namespace trackd {

// kCenterlineCsvFormat, kRacelineCsvFormat or kEdgesCsvFormat. `head` is the start of a file, from
// DecodeTextFile(). Three columns without a header are a race line if `options` name a line other
// than 0.
const char* TableFormatOf(std::string_view head, const ImportOptions& options);

// BAD_FILE, with what the table is, for a cone map, a table of a road's edges, latitudes and
// longitudes, or a telemetry log. Else OK. If `options` name the format, a table of edges or a log
// passes for the sake of its columns x and y.
absl::Status RefuseOtherTable(const ColumnTable& table, const ImportOptions& options);

// Whether a column holds a speed, such as "vx_mps" or "Target speed".
bool IsSpeedHeading(const Heading& heading);

// Whether a column holds the time of each row.
bool HasTimeColumn(const ColumnTable& table);

}  // namespace trackd
