// The triangle meshes that a track lies on.
//
// Mesh is the geometry, which is large and never changes. MeshEntry is the small record that a
// session keeps of it, with the rules that sort its objects onto layers. core/world casts the rays.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/geometry/vec3.h"

namespace trackd {

inline constexpr size_t kMaxMeshes = 256;

// A run of triangles that share a scene node, a mesh and a material.
struct MeshObject {
  std::string node_name;
  std::string mesh_name;
  std::string material_name;
  std::uint32_t first_triangle = 0;
  std::uint32_t triangle_count = 0;

  // The first of its names that is not empty.
  const std::string& name() const;
};

// A model's geometry, in the wire frame.
struct Mesh {
  // Vertices are measured from here, which keeps single precision fine far from the origin.
  Vec3 origin;
  std::vector<std::array<float, 3>> vertices;
  std::vector<std::array<std::uint32_t, 3>> triangles;
  std::vector<MeshObject> objects;

  Vec3 Vertex(std::uint32_t index) const {
    return origin + Vec3{vertices[index][0], vertices[index][1], vertices[index][2]};
  }
  Box Bounds() const;
  Box Bounds(const MeshObject& object) const;
};

// Whether every vertex is in bounds and every index in range.
absl::Status CheckMesh(const Mesh& mesh);

// Puts objects whose own node, mesh or material name matches `glob` on `layer`.
struct LayerRule {
  std::string layer;
  std::string glob;

  bool Matches(const MeshObject& object) const;
  bool operator==(const LayerRule&) const = default;
};

// A session's record of one mesh. The geometry itself is found by its hash.
struct MeshEntry {
  std::string name;
  std::string content_hash;
  std::vector<LayerRule> rules;  // The first that matches an object wins.
  std::string frame;             // The one that the file was converted from.
  std::uint32_t object_count = 0;
  std::uint32_t triangle_count = 0;
  Box bounds;
  double scale = 1;  // What the file's size was multiplied by.

  bool operator==(const MeshEntry&) const = default;
};

// Checks the parts that users give: the name and the rules.
absl::Status CheckMeshEntry(const MeshEntry& entry);

absl::Status UnknownMesh(std::string_view name);

}  // namespace trackd
