#include "core/world/world.h"

#include "core/base/interruption.h"
#include "core/world/mesh_scene_cast.h"

namespace trackd {
namespace {

// The downward ray starts this far above the point, so that rounding cannot put a surface at the
// point's own height behind both rays.
constexpr double kOverlapM = 1e-3;

using Meshes = std::span<const std::shared_ptr<const MeshScene>>;

template <bool kDown>
[[gnu::always_inline]] inline bool CastAtAll(Meshes meshes, const Vec3& point, double from_y,
                                             double to_y, LayerMask layers, SnapHit& hit,
                                             std::uint64_t& rays) {
  bool found = false;
  for (std::uint32_t mesh = 0; mesh < meshes.size(); ++mesh) {
    if (meshes[mesh]->Cast<kDown>(point.x, point.z, from_y, to_y, layers, hit, rays)) {
      found = true;
      hit.mesh = mesh;
      to_y = hit.position.y;
    }
  }
  return found;
}

[[gnu::always_inline]] inline bool Drop(Meshes meshes, const Vec3& point,
                                        const SnapOptions& options, SnapHit& hit,
                                        std::uint64_t& rays) {
  const double reach_m = options.max_distance_m;
  const bool top = options.mode == SnapMode::kTop;
  const double from_y = point.y + (top ? reach_m : std::min(kOverlapM, reach_m));
  const bool below =
      CastAtAll<true>(meshes, point, from_y, point.y - reach_m, options.layers, hit, rays);
  if (top) return below;
  // Stopping just short gives a tie to the lower surface.
  const double above_m = below ? point.y - hit.position.y - kOverlapM / 16 : reach_m;
  if (below && above_m <= kOverlapM) return true;
  return CastAtAll<false>(meshes, point, point.y, point.y + above_m, options.layers, hit, rays) ||
         below;
}

// Embree lets no ray through between triangles, but one exactly on a mesh's outer edge may miss.
// So a miss is tried again a rounding error to each side.
bool DropBeside(Meshes meshes, const Vec3& point, const SnapOptions& options, SnapHit& hit,
                std::uint64_t& rays) {
  const double nudge_m = 1e-6 + 2.5e-7 * std::min(std::abs(point.x) + std::abs(point.z), 2000.0);
  for (const Vec3& side : {Vec3{-1, 0, -1}, Vec3{-1, 0, 1}, Vec3{1, 0, -1}, Vec3{1, 0, 1}}) {
    if (Drop(meshes, point + side * nudge_m, options, hit, rays)) return true;
  }
  return false;
}

}  // namespace

std::optional<SnapHit> World::Snap(const Vec3& point, const SnapOptions& options) const {
  std::optional<SnapHit> hit;
  Snap({&point, 1}, options, {&hit, 1});
  return hit;
}

void World::Snap(std::span<const Vec3> points, const SnapOptions& options,
                 std::span<std::optional<SnapHit>> hits) const {
  std::uint64_t rays = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    if (i % 64 == 63) CheckInterruption();
    SnapHit& hit = hits[i] ? *hits[i] : hits[i].emplace();
    const bool found =
        std::isfinite(points[i].y) && (Drop(meshes_, points[i], options, hit, rays) ||
                                       DropBeside(meshes_, points[i], options, hit, rays));
    if (!found) hits[i].reset();
  }
  // Between two rays each of these would stall the processor. Here they overlap.
  for (size_t i = 0; i < points.size(); ++i) {
    if (!hits[i]) continue;
    SnapHit& hit = *hits[i];
    hit.position = {points[i].x, hit.position.y, points[i].z};
    hit.normal = hit.normal * std::copysign(1 / Length(hit.normal), hit.normal.y);
    hit.layer = meshes_[hit.mesh]->LayerOf(hit.object);
  }
  CountRays(rays);
}

}  // namespace trackd
