#include "core/world/mesh_parts.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

// A triangle with three vertices of its own.
constexpr size_t kMostTriangleBytes = 3 * (sizeof(std::uint32_t) + 3 * sizeof(float));

std::vector<std::uint32_t> ObjectsByLayer(const MeshScene& scene) {
  std::vector<std::uint32_t> objects(scene.mesh().objects.size());
  std::iota(objects.begin(), objects.end(), 0);
  std::array<size_t, kLayerCount> counts{};
  for (const std::uint32_t object : objects)
    counts.at(scene.LayerOf(object)) += scene.mesh().objects[object].triangle_count;
  std::ranges::sort(objects, {}, [&](std::uint32_t object) {
    return std::tuple(counts.at(scene.LayerOf(object)), scene.LayerOf(object), object);
  });
  return objects;
}

}  // namespace

absl::Status SplitIntoParts(const MeshScene& scene, size_t max_bytes,
                            absl::FunctionRef<absl::Status(const MeshPart&)> take) {
  const Mesh& mesh = scene.mesh();
  MeshPart part;
  absl::flat_hash_map<std::uint32_t, std::uint32_t> indexes;  // From the mesh's to the part's.
  for (const std::uint32_t index : ObjectsByLayer(scene)) {
    const MeshObject& object = mesh.objects[index];
    const int layer = scene.LayerOf(index);
    for (std::array<std::uint32_t, 3> triangle :
         std::span(mesh.triangles).subspan(object.first_triangle, object.triangle_count)) {
      if (!part.triangles.empty() &&
          (layer != part.layer || part.bytes() + kMostTriangleBytes > max_bytes)) {
        RETURN_IF_ERROR(take(part));
        part.vertices.clear();
        part.triangles.clear();
        indexes.clear();
      }
      for (std::uint32_t& corner : triangle) {
        const auto [found, is_new] = indexes.try_emplace(corner, part.vertices.size());
        if (is_new) part.vertices.push_back(mesh.vertices[corner]);
        corner = found->second;
      }
      part.layer = layer;
      part.triangles.push_back(triangle);
    }
  }
  return take(part);
}

}  // namespace trackd
