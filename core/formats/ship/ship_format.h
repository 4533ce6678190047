// The shipping file of core/ship, as a format that is imported and exported like the others.
#pragma once

#include <string_view>

#include "core/formats/base/file_options.h"

namespace trackd {

absl::StatusOr<ImportedTrack> ReadShipFile(std::string_view bytes, const ImportOptions& options);
absl::StatusOr<ExportedTrack> WriteShipFile(const Workspace& workspace,
                                            const ExportOptions& options);

}  // namespace trackd
