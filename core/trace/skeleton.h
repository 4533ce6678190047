// Reduces a piece of road surface to a graph that runs along its middle (a Reeb graph).
//
// The tiles are sorted into bands by their distance over the road from one tile, and each band is
// half a road's width deep. Each connected part of a band becomes a vertex, and parts that touch
// are linked. A band falls into two parts where the road forks, so the graph forks there too.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "core/trace/road_tile_grid.h"

namespace trackd {

// One connected part of a band, at its tile that is furthest from the road's edges.
struct SkeletonVertex {
  SurfacePoint ground;
  double width_m = 0;  // Of the widest circle that fits there.
  int number = 0;      // Its index in Skeleton::vertices().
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

  // A short path through the parts of these numbers, each of which touches the next, that keeps
  // clear of the edges. It begins and ends at their vertices. Its own vertices are closer, and are
  // numbered by their places in `numbers`.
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
