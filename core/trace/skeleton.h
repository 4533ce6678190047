// A piece of surface as a graph. A wave is sent over it from one tile, and each stretch of the
// wave's front is a vertex. The front splits where the road does, and so the vertices are linked as
// the roads are.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "core/trace/road_tile_grid.h"

namespace trackd {

// Near the middle of the road.
struct SkeletonVertex {
  SurfacePoint ground;
  double width_m = 0;  // Of the widest circle that fits there.
  int number = 0;      // Of its stretch of the front.
};

class Skeleton {
 public:
  // Vertices are about half a road's width apart. `tile_grid` must outlive this object.
  Skeleton(const RoadTileGrid& tile_grid, const Piece& piece);

  double width_m() const { return tile_grid_.tile_m() * RoadTileGrid::kTilesInWidth; }

  // Both are by number.
  const std::vector<SkeletonVertex>& vertices() const { return vertices_; }
  const std::vector<std::set<int>>& links() const { return links_; }

  void Unlink(int a, int b);

  // A short way through these stretches, each of which touches the next, that keeps clear of the
  // edges. It begins and ends at their vertices. Its own vertices are closer, and are numbered by
  // their places in `numbers`.
  std::vector<SkeletonVertex> CentralPath(std::span<const int> numbers) const;

 private:
  // Tiles count from the piece's first.
  void AddVertex(TileIndex seed, std::span<const double> bands);
  SkeletonVertex VertexAt(TileIndex tile, int number) const;

  const RoadTileGrid& tile_grid_;
  Piece piece_;
  std::vector<double> clearances_m_;  // By tile: to the nearest edge.
  std::vector<int> numbers_;          // By tile.
  std::vector<TileIndex> tiles_;      // By number.
  std::vector<SkeletonVertex> vertices_;
  std::vector<std::set<int>> links_;
};

}  // namespace trackd
