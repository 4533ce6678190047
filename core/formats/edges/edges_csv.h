// Edge tables: CSV files in which each row is a cross-section of the road, given as a point on each
// wall. docs/tables.md describes them.
#pragma once

#include <string_view>

#include "core/formats/base/file_options.h"

namespace trackd {

// `text` comes from DecodeTextFile(). The rows are in driving order, and that order decides which
// edge is the left one, whatever the header calls it.
absl::StatusOr<ImportedTrack> ReadEdgesCsv(std::string_view text, const ImportOptions& options);

// Writes the main path's walls in six columns, the right wall first, as TU Munich's tables have it.
absl::StatusOr<ExportedTrack> WriteEdgesCsv(const Workspace& workspace,
                                            const ExportOptions& options);

}  // namespace trackd
