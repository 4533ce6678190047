// Files that people take for track files, but that no reader here understands.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace trackd {

// BAD_FILE, saying what the file is and what to do with it, if `bytes` are of such a kind: a Git
// LFS pointer, a ROS map's YAML, a cone map in YAML, GeoJSON, KML, GPX, OpenDRIVE, a workbook, an
// archive or a picture. Else OK.
absl::Status RefuseForeignFile(std::string_view bytes);

// The text of a file that must be a table, from DecodeTextFile(). BAD_FILE, with what the file is,
// if it is not text or is a Git LFS pointer.
absl::StatusOr<std::string> TextOfTable(std::string_view bytes);

}  // namespace trackd
