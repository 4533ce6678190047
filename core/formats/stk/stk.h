// SuperTuxKart's drivelines: quads.xml, and graph.xml beside it.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

inline constexpr const char* kStkReverse = "reverse";  // For a quad that only such races have.

// Attributes of the main <edge-loop> that the game passes over. With them an import takes back
// what an export had to change: that the path is open, and the node that the start line is at.
inline constexpr const char* kStkOpenKey = "trackd-open";
inline constexpr const char* kStkStartKey = "trackd-start";

// The file may also be the graph, with the quads as the side file.
absl::StatusOr<ImportedTrack> ReadStk(std::string_view bytes, const ImportOptions& options);

absl::StatusOr<ExportedTrack> WriteStk(const Workspace& workspace, const ExportOptions& options);

}  // namespace trackd
