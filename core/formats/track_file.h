// Tracks to and from files. docs/formats.md describes each format.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/formats/base/file_options.h"

namespace trackd {

// The format that the file would be read as.
absl::StatusOr<std::string> FormatOf(std::string_view bytes, const ImportOptions& options);

absl::StatusOr<ImportedTrack> ImportTrack(std::string_view bytes, const ImportOptions& options);
absl::StatusOr<ExportedTrack> ExportTrack(const Workspace& workspace, const ExportOptions& options);

}  // namespace trackd
