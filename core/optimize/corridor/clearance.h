// Measures the gap between a racing line and the walls. A curve whose nodes all keep their margin
// can still clip an apex between two of them, so the gap is sampled along the whole curve.
#pragma once

#include <vector>

#include "core/optimize/corridor/corridor.h"

namespace trackd {

// The path's own walls within a road's width and a half of one step, along the corridor, so that
// another road which crosses this one does not count.
class NearbyWalls {
 public:
  // The nearest point of one wall, on the step's plane.
  struct Nearest {
    double gap_m = 0;
    size_t segment = 0;
  };

  // `corridor` must outlive this object.
  explicit NearbyWalls(const Corridor& corridor) : corridor_(corridor) {}

  // Call this first.
  void MoveTo(size_t step);

  Nearest Find(const Vec3& point, int side) const { return Find(point, side, 0, walls_[0].size()); }

  // The same, and quicker, for a point that lies between two others.
  Nearest FindBetween(const Vec3& point, int side, const Nearest& a, const Nearest& b) const;

 private:
  // On that plane.
  struct Segment {
    double x;
    double z;
    double along_x;
    double along_z;
    double per_square;
  };

  Nearest Find(const Vec3& point, int side, size_t first, size_t end) const;

  const Corridor& corridor_;
  Vec3 origin_;
  Vec3 right_;
  Vec3 look_;
  std::array<std::vector<Segment>, 2> walls_;  // In driving order.
};

struct Clearance {
  size_t step = 0;  // Of the corridor.
  double share = 0;
  Sides gap_m{};
  Sides spare_m{};  // The gap less the margin, or the room in the gates' lane if that is less.
};

// Of line `line` along `route_view`, step by step, on each own step that has a chosen gate at both
// ends or a free one at either. There are at least three to a long step. Where the line may lack
// room, they include the tightest of points that are a quarter of `margin_m` apart, or a hundredth
// of the road's width.
std::vector<Clearance> ClearancesOf(const RouteView& route_view, int line, const Corridor& corridor,
                                    double margin_m);

}  // namespace trackd
