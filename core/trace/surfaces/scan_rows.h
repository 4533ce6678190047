// The lines across a path along which the meshes are probed. There is one at each interface, and
// more in between. An interface can be inserted at any of them.
#pragma once

#include <vector>

#include "core/road/locate/road.h"

namespace trackd {

// How many probes there are to a road's width, both across it and along it.
inline constexpr int kProbesInWidth = 24;

// In world space.
struct ScanRow {
  bool IsInterface() const { return place.share == 0 || place.share == 1; }
  Vec3 At(double t) const { return Lerp(left, right, t); }

  Place place;
  double station_m = 0;
  double width_m = 0;
  Vec3 left;  // The walls.
  Vec3 right;
  Vec3 ahead;  // Of unit length.
};

// How many rows a step has, with the one at its start. Junctions have none.
double RowCountOf(const Road& road, StepIndex step);

// In the path's order. A loop's last row is its first again. Empty if the path has no step.
std::vector<ScanRow> ScanRowsOf(const Road& road, const PathLayout& path);

}  // namespace trackd
