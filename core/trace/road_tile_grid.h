// The road as a grid of small square tiles, much like the voxels from which a navigation mesh is
// built. It is made by a flood fill from a point on the road. Where a bridge crosses the road, each
// level has a tile of its own.
#pragma once

#include <array>
#include <numbers>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/progress_callback.h"
#include "core/trace/probing/surface.h"

namespace trackd {

using TileIndex = std::int32_t;
inline constexpr TileIndex kNoTile = -1;

struct Tile {
  SurfacePoint ground;
  // Towards +X, +Z, -X and -Z, where the road carries on.
  std::array<TileIndex, 4> neighbours = {kNoTile, kNoTile, kNoTile, kNoTile};
  TileIndex stacked = kNoTile;  // Another above or below it.
};

// The tiles `first` to `end` - 1, which are joined to each other and to no more.
struct Piece {
  TileIndex size() const { return end - first; }

  TileIndex first = 0;
  TileIndex end = 0;
};

class RoadTileGrid {
 public:
  static constexpr int kTilesInWidth = 12;

  explicit RoadTileGrid(const MeshSurface& surface)
      : surface_(surface), tile_m_(surface.width_m() / kTilesInWidth) {}

  // The piece that `seed` is on, which is filled if it is new. Empty if there is no room for a
  // tile. `on_progress` gets the count of all tiles so far. RESOURCE_EXHAUSTED if there are too
  // many.
  absl::StatusOr<Piece> FloodFill(const SurfacePoint& seed, const ProgressCallback& on_progress);

  // Fills the newest piece again, after the surface has been patched.
  absl::StatusOr<Piece> Refill(const ProgressCallback& on_progress);

  TileIndex size() const { return static_cast<TileIndex>(tiles_.size()); }
  double tile_m() const { return tile_m_; }
  const Tile& operator[](TileIndex index) const { return tiles_[index]; }

  // Calls `visit(neighbour, distance_m)` for up to eight of them.
  template <typename Visitor>
  void ForEachNeighbour(TileIndex index, const Visitor& visit) const {
    for (int side = 0; side < 4; ++side) {
      const TileIndex beside = tiles_[index].neighbours[side];
      if (beside == kNoTile) continue;
      visit(beside, tile_m_);
      const TileIndex corner = tiles_[beside].neighbours[(side + 1) % 4];
      if (corner != kNoTile) visit(corner, tile_m_ * std::numbers::sqrt2);
    }
  }

  // Over the road, from the nearest of `sources` to each tile of their piece, from its first on.
  std::vector<double> DistancesM(const Piece& piece, std::span<const TileIndex> sources) const;

 private:
  // The tile at this ground, which is made if there is none.
  TileIndex TileAt(const SurfacePoint& ground);

  // Makes a piece of the tiles from `first` on, and of all the road that is joined to them.
  absl::StatusOr<Piece> Spread(TileIndex first, const ProgressCallback& on_progress);

  MeshSurface surface_;
  double tile_m_;
  std::vector<Tile> tiles_;
  std::vector<Piece> pieces_;
  absl::flat_hash_map<std::pair<std::int64_t, std::int64_t>, TileIndex> stacks_;
};

}  // namespace trackd
