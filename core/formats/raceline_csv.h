// Race-line CSV, as TU Munich's and F1TENTH's tools write it.
#pragma once

#include "core/formats/track_file.h"

namespace trackd {

// `head` is the start of a file, from DecodeTextFile().
bool LooksLikeRacelineCsv(std::string_view head);

// Writes the line into `options.onto`. If that has no interfaces, it lays a road along the line.
absl::StatusOr<ImportedTrack> ReadRacelineCsv(std::string_view text, const ImportOptions& options);

// The main path's line, as the vehicle drives a flying lap of it.
absl::StatusOr<ExportedTrack> WriteRacelineCsv(const Workspace& workspace,
                                               const ExportOptions& options);

}  // namespace trackd
