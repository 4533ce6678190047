// Centre-line CSV, as TU Munich's and F1TENTH's circuits use it.
#pragma once

#include "core/formats/track_file.h"

namespace trackd {

// `text` comes from DecodeTextFile().
absl::StatusOr<ImportedTrack> ReadCenterlineCsv(std::string_view text,
                                                const ImportOptions& options);

// Writes the main path, with the chosen race line as the file's line.
absl::StatusOr<ExportedTrack> WriteCenterlineCsv(const Workspace& workspace,
                                                 const ExportOptions& options);

}  // namespace trackd
