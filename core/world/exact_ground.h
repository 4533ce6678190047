// A session's meshes as libtrackd has them. Embree works in single precision, and rounds as no
// other code does, so grids, respawns and poses do not use it: see surface_search.h.
#pragma once

#include "core/ground/triangle_ground.h"
#include "core/world/world.h"

namespace trackd {

// Immutable and thread-safe.
class ExactGround final : public Ground {
 public:
  explicit ExactGround(World world) : world_(std::move(world)) {}

  bool empty() const override { return world_.empty(); }

  // The same as a TriangleGround of PatchesOf() gives.
  std::optional<SnapHit> Snap(const Vec3& point, const SnapOptions& options) const override;

 private:
  World world_;
};

// All of the world's triangles. The result keeps the meshes alive.
PatchSource PatchesOf(World world);

}  // namespace trackd
