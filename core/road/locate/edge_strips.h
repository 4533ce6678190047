// A path's kerbs and run-off as strips of quads, for drawing them.
#pragma once

#include <array>
#include <vector>

#include "core/road/locate/road_sides.h"

namespace trackd {

// Its left and right side at each of two or more interfaces in a row.
using Strip = std::vector<std::array<Vec3, 2>>;

// The unbroken runs, on one side of a path, of what ends at `boundary`: the kerb, or the run-off.
std::vector<Strip> StripsOf(const Layout& layout, const PathLayout& path, bool right,
                            Boundary boundary);

}  // namespace trackd
