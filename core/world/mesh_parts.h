// A mesh cut into parts that can each be drawn alone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/world/mesh_scene.h"

namespace trackd {

// Some triangles of one layer, with just the vertices that they use.
struct MeshPart {
  size_t bytes() const {
    return vertices.size() * sizeof(vertices[0]) + triangles.size() * sizeof(triangles[0]);
  }

  int layer = 0;
  std::vector<std::array<float, 3>> vertices;  // Measured from the mesh's origin.
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

// Gives `take` each triangle once, in parts of up to `max_bytes`, or of one triangle if that is
// more. Layers come by their triangle counts, the smallest first, and then by number; within one,
// triangles keep their order. It holds one part at a time, and stops at `take`'s first error.
absl::Status SplitIntoParts(const MeshScene& scene, size_t max_bytes,
                            absl::FunctionRef<absl::Status(const MeshPart&)> take);

}  // namespace trackd
