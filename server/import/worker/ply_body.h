// Steps over the body of a PLY mesh, to find whether it is whole and to tidy it for Assimp.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/formats/models/ply_header.h"

namespace trackd {

// Calls `visit` with each property of each element, and its offset in `content`. False if the file
// ends first.
bool WalkPly(const PlyHeader& header, std::string_view content,
             absl::FunctionRef<void(const PlyProperty&, size_t)> visit);

// The same model in the plain form that every version of Assimp reads rightly. `content` must be
// whole.
std::string PlainPly(const PlyHeader& header, std::string_view content);

}  // namespace trackd
