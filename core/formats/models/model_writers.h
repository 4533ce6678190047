// The road and its race lines as a model, for engines and modelling tools. Each path is an object
// `road_ID`, its kerbs and run-off are `kerb_ID` and `runoff_ID`, and each of its lines is
// `line_K_ID`, with the path's name after it.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

absl::StatusOr<ExportedTrack> WriteObj(const Workspace& workspace, const ExportOptions& options);

// Each is one file, with its buffer inside.
absl::StatusOr<ExportedTrack> WriteGltf(const Workspace& workspace, const ExportOptions& options);
absl::StatusOr<ExportedTrack> WriteGlb(const Workspace& workspace, const ExportOptions& options);

}  // namespace trackd
