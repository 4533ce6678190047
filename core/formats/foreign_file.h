// Files that people take for track files, but that no reader here understands.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace trackd {

// BAD_FILE, saying what the file is and what to do with it, if `bytes` are of such a kind: a Git
// LFS pointer, a ROS map's YAML, a cone map in YAML, GeoJSON, KML, GPX, OpenDRIVE, a NumPy array, a
// workbook, an archive or a picture. Else OK.
absl::Status RefuseForeignFile(std::string_view bytes);

}  // namespace trackd
