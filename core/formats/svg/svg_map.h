// Draws a track from above as an SVG picture.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

// The road from above with +Z at the top, its lines coloured by the vehicle's speed, a legend, and
// the main path's speeds against distance.
absl::StatusOr<ExportedTrack> WriteSvgMap(const Workspace& workspace, const ExportOptions& options);

}  // namespace trackd
