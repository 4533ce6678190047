// The road's own axes at a car's place (its Frenet frame), the car's offsets in them, and its gaps
// to the walls. All is in track space, and faces the path's own order, whichever way the car
// drives.
#pragma once

#include "core/road/locate/route_view.h"

namespace trackd {

struct RoadFrame {
  Vec3 direction;  // These three are square to each other, and of unit length.
  Vec3 right;
  Vec3 normal;
  Vec3 up;               // The interfaces' own, which may lean along the road.
  double lateral_m = 0;  // From the centreline; positive to the right.
  double height_m = 0;   // Above the road.
};

// `place` is the nearest point of the centreline to `point`.
RoadFrame RoadFrameAt(const RouteView& route_view, const Place& place, const Vec3& point);

// Whether `point`, seen along `up`, is on the surface near `place`, at any height.
bool BetweenWalls(const RouteView& route_view, const Place& place, const Vec3& up,
                  const Vec3& point);

struct WallGaps {
  bool on_track = false;
  double left_m = 0;  // On the road's plane. Negative for a wall that the car is beyond.
  double right_m = 0;
  double t = 0;  // The left one's share of their sum.
};

// To the nearest point of each wall within a road's width along the road.
WallGaps GapsToWalls(const RouteView& route_view, const Place& place, const RoadFrame& road_frame,
                     const Vec3& point);

}  // namespace trackd
