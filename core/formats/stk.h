// SuperTuxKart's drivelines: quads.xml, and graph.xml beside it.
#pragma once

#include "core/formats/track_file.h"

namespace trackd {

// The attribute that keeps a quad's `direction`.
inline constexpr const char* kStkDirectionKey = "stk.direction";

// `text` comes from DecodeTextFile(). It may be the graph, with the quads as the side file.
absl::StatusOr<ImportedTrack> ReadStk(std::string_view text, const ImportOptions& options);

absl::StatusOr<ExportedTrack> WriteStk(const Workspace& workspace, const ExportOptions& options);

}  // namespace trackd
