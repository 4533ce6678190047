// The interfaces along one rail of a tile: their places, and their railway marks.
#pragma once

#include <vector>

#include "core/formats/rail/rail_network.h"
#include "core/track/model/model.h"

namespace trackd {

struct RailScale {
  double tile_m = 30;
  double width_m = 4;

  double CurveRadiusM() const;
};

// The top left corner of row 0, column 0 is the origin. Columns run along +X, and rows along -Z.
Vec3 MiddleOf(GridPlace place, const RailScale& scale);

// In driving order and without ids. None lies on the tile's edge, so no two tiles share one. The
// one nearest a switch's toe is its fork; that belongs to the straight arm alone.
// `both_ways` says that the run back along the same rail is laid too.
std::vector<Interface> InterfacesAlong(const RailRun& run, bool both_ways, const RailScale& scale);

}  // namespace trackd
