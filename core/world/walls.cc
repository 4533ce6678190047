#include "core/world/walls.h"

#include "core/base/errors.h"

namespace trackd {
namespace {

void AddObject(const Wall& wall, Mesh& mesh) {
  mesh.objects.push_back({.first_triangle = static_cast<std::uint32_t>(mesh.triangles.size()),
                          .triangle_count = static_cast<std::uint32_t>(2 * wall.quads.size())});
  const Wall::Quad* before = nullptr;
  for (const Wall::Quad& quad : wall.quads) {
    const bool joined = before != nullptr && (*before)[2] == quad[0] && (*before)[3] == quad[1];
    for (const Vec3& corner : std::span(quad).subspan(joined ? 2 : 0)) {
      const Vec3 p = corner - mesh.origin;
      mesh.vertices.push_back(
          {static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)});
    }
    const auto first = static_cast<std::uint32_t>(mesh.vertices.size() - 4);
    mesh.triangles.push_back({first, first + 1, first + 2});
    mesh.triangles.push_back({first + 2, first + 1, first + 3});
    before = &quad;
  }
}

}  // namespace

absl::StatusOr<Walls> Walls::Build(std::span<const Wall> walls) {
  Box bounds;
  for (const Wall& wall : walls) {
    for (const Wall::Quad& quad : wall.quads) bounds.Add(quad[0]);
  }
  Walls built;
  if (bounds == Box{}) return built;
  Mesh mesh{.origin = bounds.Centre()};
  for (const Wall& wall : walls) {
    if (wall.quads.empty()) continue;
    AddObject(wall, mesh);
    built.ids_.push_back(wall.id);
  }
  ASSIGN_OR_RETURN(built.scene_, MeshScene::Build({}, std::move(mesh), {kDefaultLayerName}));
  return built;
}

absl::StatusOr<std::shared_ptr<const Walls>> Walls::BuildShared(std::span<const Wall> walls) {
  absl::StatusOr<Walls> built = Build(walls);
  if (!built.ok()) return built.status();
  return std::make_shared<const Walls>(*std::move(built));
}

}  // namespace trackd
