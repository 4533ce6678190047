// A track's walls, as casts see them. core/road/queries/wall_quads.h says where they stand.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/world/mesh_scene.h"

namespace trackd {

struct WallId {
  std::uint64_t path = 0;  // The number of its PathId.
  bool right = false;      // Else the left, facing the path's own order.

  bool operator==(const WallId&) const = default;
};

// One side of one path, in track space.
struct Wall {
  // The foot and the top at its start, then the foot and the top at its end.
  using Quad = std::array<Vec3, 4>;

  WallId id;
  std::vector<Quad> quads;
};

// In track space, and on layer 0. Immutable, thread-safe and cheap to move.
class Walls {
 public:
  // The corners must be finite. Fails only if Embree does.
  static absl::StatusOr<Walls> Build(std::span<const Wall> walls);

  // It has an object for each wall that has a quad. Null if none has.
  const MeshScene* scene() const { return scene_.get(); }
  WallId IdOf(std::uint32_t object) const { return ids_[object]; }

 private:
  std::shared_ptr<const MeshScene> scene_;
  std::vector<WallId> ids_;
};

}  // namespace trackd
