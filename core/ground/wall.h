// A track's walls as plain data. core/road/queries/wall_quads.h says where they stand.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/geometry/vec3.h"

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

}  // namespace trackd
