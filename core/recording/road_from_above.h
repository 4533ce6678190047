// Finds the road under a recorded drive, for its banking, its surfaces and its heights. It looks
// from above, since a log may have no heights, or measure them from anywhere.
#pragma once

#include <span>
#include <vector>

#include "core/road/locate/road.h"

namespace trackd {

struct RoadUnderCar {
  bool on_road = true;  // Between the walls, or on a kerb.
  double height_m = 0;
  Vec3 across;  // The direction from wall to wall. Zero if that is not known.
  double grip = 1;
};

class RoadFromAbove {
 public:
  // `track` has interfaces, and is in the space of the points.
  explicit RoadFromAbove(const Track& track);

  // `points` are in driving order.
  std::vector<RoadUnderCar> Under(std::span<const Vec3> points, double car_width_m) const;

  // How much of a drive's distance is on the road, from 0 to 1, judged by a few hundred points.
  double ShareOnRoad(std::span<const Vec3> points) const;

 private:
  Road road_;
  Road level_;  // The same steps, at height 0.
};

}  // namespace trackd
