// Measures the gap between a racing line and the walls. A curve whose nodes all keep their margin
// can still clip an apex between two of them, so the gap is sampled along the whole curve.
#pragma once

#include <vector>

#include "core/optimize/corridor.h"

namespace trackd {

// The path's own walls within a road's width and a half of one step, along the corridor, so that
// another road which crosses this one does not count.
class NearbyWalls {
 public:
  NearbyWalls(const Corridor& corridor, size_t step);

  // To the nearest point of each wall, on the step's plane.
  Sides GapsM(const Vec3& point) const;

 private:
  // On that plane.
  struct Segment {
    double x;
    double z;
    double along_x;
    double along_z;
    double per_square;
  };

  Vec3 origin_;
  Vec3 right_;
  Vec3 look_;
  std::array<std::vector<Segment>, 2> walls_;
};

struct Clearance {
  size_t step = 0;  // Of the corridor.
  double share = 0;
  Sides gap_m{};
  Sides spare_m{};  // The gap less the margin.
};

// Of line `line` along `route_view`, in order, on each own step that has a chosen gate at both ends
// or a free one at either. They are a quarter of `margin_m` apart, or a hundredth of the road's
// width.
std::vector<Clearance> ClearancesOf(const RouteView& route_view, int line, const Corridor& corridor,
                                    double margin_m);

}  // namespace trackd
