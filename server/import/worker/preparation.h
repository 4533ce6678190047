// The first look at a model's file, before any reader has it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace trackd {

// Fails, saying what the file is instead, unless `content` is a whole model of a supported format.
// Rewrites what a reader would trip over in an otherwise good file, such as its line ends.
absl::Status PrepareModel(std::string_view extension, std::string& content,
                          std::vector<std::string>& notes);

}  // namespace trackd
