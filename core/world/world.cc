#include "core/world/world.h"

namespace trackd {
namespace {

// The downward ray starts this far above the point, so that rounding cannot put a surface at the
// point's own height behind both rays.
constexpr double kOverlapM = 1e-3;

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
    const Vec3& point = points[i];
    SnapHit& hit = hits[i].emplace();
    const auto cast = [&](double from_y, double to_y) {
      bool found = false;
      for (std::uint32_t mesh = 0; mesh < meshes_.size(); ++mesh) {
        if (meshes_[mesh]->Cast(point.x, point.z, from_y, to_y, options.layers, hit, rays)) {
          found = true;
          hit.mesh = mesh;
          to_y = hit.position.y;
        }
      }
      return found;
    };
    const double reach_m = options.max_distance_m;
    bool found = false;
    if (options.mode == SnapMode::kTop) {
      found = cast(point.y + reach_m, point.y - reach_m);
    } else {
      found = cast(point.y + std::min(kOverlapM, reach_m), point.y - reach_m);
      const double above_m = found ? point.y - hit.position.y - kOverlapM / 16 : reach_m;
      if (!found || above_m > kOverlapM) found |= cast(point.y, point.y + above_m);
    }
    if (!found || !std::isfinite(point.y)) hits[i].reset();
  }
  if (rays_ != nullptr) rays_->fetch_add(rays, std::memory_order_relaxed);
}

}  // namespace trackd
