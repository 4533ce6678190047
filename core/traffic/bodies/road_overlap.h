// Finds where a vehicle's way runs over another piece of road: at a level crossing, where a figure
// of eight meets itself, or where two arms of a junction overlap. It asks the road's own index, so
// an edit leaves nothing to bring up to date.
#pragma once

#include "core/road/locate/road.h"

namespace trackd {

// A way overlaps another road if it comes within this many of its vehicle's widths of it.
inline constexpr double kSharedWidths = 3;

struct RoadOverlap {
  bool Crosses() const { return from <= to; }

  // The part of the way that lies on a road that crosses it, in shares of its length. Roads that
  // fork or merge there do not cross.
  float from = 1;
  float to = 0;
  bool with_own_path = false;  // It runs over a distant part of its own path, at any angle.
  bool with_any = false;       // Over that, or over any other path.
};

// For a vehicle of this width that goes straight from `from`, which is beside `place`, to `to`.
RoadOverlap FindRoadOverlap(const Road& road, const Place& place, const Vec3& from, const Vec3& to,
                            double width_m);

}  // namespace trackd
