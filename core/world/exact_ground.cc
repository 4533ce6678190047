#include "core/world/exact_ground.h"

#include "core/base/interruption.h"
#include "core/world/mesh_parts.h"
#include "core/world/triangle_index.h"

namespace trackd {

std::optional<SnapHit> ExactGround::Snap(const Vec3& point, const SnapOptions& options) const {
  CheckInterruptionSometimes();
  SurfaceSearch search(point, options);
  const auto measure = [&](const Box& box) { return search.Measure(box); };
  for (const std::shared_ptr<const MeshScene>& scene : world_.meshes()) {
    if (!scene->HasAnyOf(options.layers) || !search.Reaches(scene->reach())) continue;
    const Mesh& mesh = scene->mesh();
    const TriangleIndex& index = scene->triangles();
    index.parts().Walk(measure, 0, [&](std::uint32_t number) {
      const TriangleIndex::Part& part = index.part(number);
      const int layer = scene->LayerOf(part.object);
      if (!search.Sees(layer)) return;
      index.TrianglesOf(number).Walk(measure, 0, [&](std::uint32_t triangle) {
        const auto& [a, b, c] = mesh.triangles[part.first_triangle + triangle];
        search.Offer({mesh.Vertex(a), mesh.Vertex(b), mesh.Vertex(c)}, layer);
      });
    });
  }
  world_.CountRays(1);
  return search.hit();
}

PatchSource PatchesOf(World world) {
  return [world = std::move(world)](absl::FunctionRef<void(const GroundPatch&)> take) {
    constexpr size_t kPatchBytes = 1 << 20;
    for (const std::shared_ptr<const MeshScene>& scene : world.meshes()) {
      SplitIntoParts(*scene, kPatchBytes, [&](const MeshPart& part) {
        CheckInterruption();
        take({part.layer, scene->mesh().origin, part.vertices, part.triangles});
        return absl::OkStatus();
      }).IgnoreError();
    }
  };
}

}  // namespace trackd
