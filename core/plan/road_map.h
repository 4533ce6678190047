// How a piece of surface hangs together: its roads, and the junctions between them.
#pragma once

#include <array>
#include <vector>

#include "core/plan/paving.h"

namespace trackd {

// Near the middle of the road.
struct Post {
  Footing footing;
  double width_m = 0;  // Of the widest circle that fits there.
};

// A road with no turning off it.
struct Leg {
  // The point this far in from end 0 or 1, or else the other end.
  Vec3 PointFrom(int end, double distance_m) const;

  std::vector<Post> posts;    // About half a width apart. There are at least two.
  std::array<int, 2> ends{};  // Indexes of junctions.
  double length_m = 0;
  double width_m = 0;  // The median.
};

// One end of a leg.
struct Arm {
  Arm Opposite() const { return {leg, 1 - end}; }
  bool operator==(const Arm&) const = default;

  int leg = 0;
  int end = 0;
};

struct RoadMap {
  int JunctionOf(const Arm& arm) const { return legs[arm.leg].ends[arm.end]; }

  std::vector<Leg> legs;
  // The arms of each. A dead end is a junction with one, and a plain loop has one with two.
  std::vector<std::vector<Arm>> junctions;
  double width_m = 0;  // Typical.
};

// Bays and corners are no roads, and where two roads cross is one junction. It has no legs if the
// piece is not much longer than it is wide.
RoadMap MapOf(const Paving& paving, const Piece& piece);

}  // namespace trackd
