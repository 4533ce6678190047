// A track's walls, as casts see them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ground/wall.h"
#include "core/world/mesh_scene.h"

namespace trackd {

// In track space, and on layer 0. Immutable, thread-safe and cheap to move.
class Walls {
 public:
  // The corners must be finite. Fails only if Embree does.
  static absl::StatusOr<Walls> Build(std::span<const Wall> walls);
  static absl::StatusOr<std::shared_ptr<const Walls>> BuildShared(std::span<const Wall> walls);

  // It has an object for each wall that has a quad. Null if none has.
  const MeshScene* scene() const { return scene_.get(); }
  WallId IdOf(std::uint32_t object) const { return ids_[object]; }

 private:
  std::shared_ptr<const MeshScene> scene_;
  std::vector<WallId> ids_;
};

}  // namespace trackd
