// The ground and scenery of a session: what snaps land on, and what the tracer and casts probe.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/ground/ground.h"
#include "core/world/mesh_scene.h"

namespace trackd {

using RayCounter = std::atomic<std::uint64_t>;

// The meshes of a session, in world space. Immutable, thread-safe and cheap to copy.
class World final : public Ground {
 public:
  World() = default;

  // Each ray cast is added to `rays`, which may be null and must outlive the world.
  World(std::vector<std::shared_ptr<const MeshScene>> meshes, RayCounter* rays)
      : meshes_(std::move(meshes)), rays_(rays) {}

  const std::vector<std::shared_ptr<const MeshScene>>& meshes() const { return meshes_; }

  bool empty() const override { return meshes_.empty(); }

  // The surface above or below `point`, or nullopt. A point that is not finite misses.
  std::optional<SnapHit> Snap(const Vec3& point, const SnapOptions& options) const override;

  // The same for each of `points`, into `hits`, which must be as long.
  void Snap(std::span<const Vec3> points, const SnapOptions& options,
            std::span<std::optional<SnapHit>> hits) const;

  // For those who cast rays at the meshes themselves.
  void CountRays(std::uint64_t rays) const {
    if (rays_ != nullptr && rays > 0) rays_->fetch_add(rays, std::memory_order_relaxed);
  }

 private:
  std::vector<std::shared_ptr<const MeshScene>> meshes_;
  RayCounter* rays_ = nullptr;
};

}  // namespace trackd
