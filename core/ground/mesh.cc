#include "core/ground/mesh.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/ground/layers.h"

namespace trackd {

const std::string& MeshObject::name() const {
  return !node_name.empty() ? node_name : !mesh_name.empty() ? mesh_name : material_name;
}

Box Mesh::Bounds(const MeshObject& object) const {
  Box box;
  for (std::uint32_t i = 0; i < object.triangle_count; ++i) {
    for (const std::uint32_t index : triangles[object.first_triangle + i]) box.Add(Vertex(index));
  }
  return box;
}

Box Mesh::Bounds() const {
  Box box;
  for (const MeshObject& object : objects) box.Add(Bounds(object));
  return box;
}

absl::Status CheckMesh(const Mesh& mesh) {
  RETURN_IF_ERROR(CheckPoint("the origin", mesh.origin));
  for (std::uint32_t i = 0; i < mesh.vertices.size(); ++i) {
    RETURN_IF_ERROR(CheckPoint("a vertex", mesh.Vertex(i)));
  }
  for (const auto& [a, b, c] : mesh.triangles) {
    if (std::max({a, b, c}) >= mesh.vertices.size()) return Invalid("a triangle lacks a vertex");
  }
  size_t covered = 0;
  for (const MeshObject& object : mesh.objects) {
    if (object.first_triangle != covered || object.triangle_count == 0) {
      return Invalid("object {} is out of place", Quote(object.name()));
    }
    covered += object.triangle_count;
  }
  if (covered == 0 || covered != mesh.triangles.size()) return Invalid("triangles are missing");
  return absl::OkStatus();
}

bool LayerRule::Matches(const MeshObject& object) const {
  return GlobMatches(glob, object.node_name) || GlobMatches(glob, object.mesh_name) ||
         GlobMatches(glob, object.material_name);
}

absl::Status CheckMeshEntry(const MeshEntry& entry) {
  constexpr size_t kMaxTextBytes = 128;
  constexpr size_t kMaxRules = 128;
  if (entry.name.empty() || entry.name.size() > kMaxTextBytes) {
    return Invalid("the mesh's name is {}; it must have 1 to {} bytes", Quote(entry.name),
                   kMaxTextBytes);
  }
  if (entry.rules.size() > kMaxRules) {
    return Invalid("there are {} layer rules; the most is {}", entry.rules.size(), kMaxRules);
  }
  for (const LayerRule& rule : entry.rules) {
    RETURN_IF_ERROR(CheckLayerName(rule.layer));
    if (rule.glob.empty() || rule.glob.size() > kMaxTextBytes) {
      return Invalid("the glob of layer {} is {}; it must have 1 to {} bytes", rule.layer,
                     Quote(rule.glob), kMaxTextBytes);
    }
  }
  return absl::OkStatus();
}

absl::Status UnknownMesh(std::string_view name) {
  return Error(reason::kUnknownMesh, "mesh {} does not exist; list the session's meshes for names",
               Quote(name));
}

}  // namespace trackd
