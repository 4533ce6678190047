#pragma once

#include <assimp/scene.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/frame.h"
#include "core/world/mesh.h"

namespace trackd {

// The triangles of every node of `scene`, placed by `root` and converted from `frame`.
absl::StatusOr<Mesh> Flatten(const aiScene& scene, const aiMatrix4x4& root, const Frame& frame,
                             std::uint64_t max_triangles, std::vector<std::string>& notes);

}  // namespace trackd
