// NumPy's .npy files, in which DeepRacer keeps its tracks and race lines. Such an array is read as
// a table without a header.
#pragma once

#include <string>
#include <string_view>

#include "core/formats/base/file_options.h"

namespace trackd {

inline bool LooksLikeNumpyArray(std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }

// The rows as CSV. Fails unless the array has two dimensions and holds floats of 4 or 8 bytes.
absl::StatusOr<std::string> TableOfNumpyArray(std::string_view bytes, const ImportOptions& options);

}  // namespace trackd
