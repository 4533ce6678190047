// Picks the circuit out of a road network that may also have pit lanes, short cuts and access
// roads. The result is a rough centreline, which survey.h then centres between the road's edges.
#pragma once

#include <optional>
#include <vector>

#include "core/trace/road_map.h"

namespace trackd {

struct TracedCenterline {
  // Where it passes other roads.
  struct SideRoad {
    size_t vertex = 0;
    Vec3 along;             // A point a little way along the other road.
    bool is_taken = false;  // The centreline itself comes back that way, as at a level crossing.
  };

  std::vector<SkeletonVertex> vertices;
  std::vector<SideRoad> side_roads;
  bool closed = false;
};

// It prefers a loop to an open road, and a long one to a short one; and at each junction, the arm
// that bends least and is most alike in width. It takes in the road nearest to `through`, if that
// is given. The map must have a segment.
TracedCenterline ChooseCenterline(const Skeleton& skeleton, const RoadMap& map,
                                  const std::optional<Vec3>& through);

}  // namespace trackd
