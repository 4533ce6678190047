// Assimp loads many truncated models without complaint, and crashes or hangs on others. This reads
// just enough of each format's framing to tell first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace trackd {

// Fails if `extension` is not a supported format's, or `content` is not a whole file of that
// format. A doubt that can't be settled goes to `notes`.
absl::Status CheckComplete(std::string_view extension, std::string_view content,
                           std::vector<std::string>& notes);

}  // namespace trackd
