// A model as a reader found it: shapes, and the places where the file shows them. Every reader
// makes one, and Flatten() turns it into a Mesh.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/geometry/affine.h"
#include "core/geometry/vec3.h"

namespace trackd {

// Each object costs the server an Embree geometry, however few triangles it has.
inline constexpr std::uint64_t kMaxMeshObjects = 1'000'000;

// A mesh's own origin is its middle, rounded towards zero to a multiple of this.
inline constexpr double kMeshOriginStepM = 1024;

// Triangles of one material.
struct SceneShape {
  std::string mesh_name;
  std::string material_name;
  Vec3 offset;  // Vertices are measured from here, which keeps far ones fine in single precision.
  std::vector<std::array<float, 3>> vertices;
  std::vector<std::array<std::uint32_t, 3>> triangles;  // The reader has checked each index.
  std::uint64_t points_and_lines = 0;                   // How many were left out.

  Vec3 Vertex(size_t index) const {
    return offset + Vec3{vertices[index][0], vertices[index][1], vertices[index][2]};
  }
};

// One node's use of a shape.
struct SceneObject {
  std::string node_name;
  size_t shape = 0;
  // The shape is shown at each of this run of the scene's placements.
  size_t first_placement = 0;
  size_t placement_count = 1;
};

struct Scene {
  std::vector<SceneShape> shapes;
  std::vector<Affine> placements;
  std::vector<SceneObject> objects;
};

// Fails if a scene of at least this size is past a limit. Instancing multiplies counts beyond 64
// bits, so `triangles` is a double.
absl::Status CheckSceneSize(double triangles, std::uint64_t objects, std::uint64_t max_triangles);

// The error for a face that names vertex `index`, of `count` that are numbered from 0.
absl::Status NoSuchVertex(std::int64_t index, std::uint64_t count);

inline std::array<float, 3> ToFloats(const Vec3& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

inline double LargestCoordinate(const Vec3& v) {
  return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)});
}

}  // namespace trackd
