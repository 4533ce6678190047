// Assimp passes over an OBJ line that is indented, or a vertex with too few or too many numbers,
// without a word. Every later index then names the wrong vertex.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace trackd {

// Rewrites such lines in the form that Assimp reads. Fails for a vertex that has no position.
absl::Status TidyObj(std::string& content);

// Fails, naming the line and the index, if a face names a vertex that does not exist.
absl::Status CheckObjIndices(std::string_view content);

}  // namespace trackd
