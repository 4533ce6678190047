// Covers the holes in a road before it is traced, so that the track keeps its full width there, and
// does not take the lanes beside a hole for a fork. surfaces/path_zones.h marks the holes later.
#pragma once

#include "core/trace/road_tile_grid.h"

namespace trackd {

// Adds to `patches`, which `surface` must read, each hole of a piece, and returns whether it has
// any. A hole is a void that the piece surrounds, and round which the road is hardly wider than
// elsewhere. That sets it apart from an infield, and from the island beside a pit lane.
bool PatchHoles(const RoadTileGrid& tile_grid, const Piece& piece, const MeshSurface& surface,
                Patches& patches);

}  // namespace trackd
