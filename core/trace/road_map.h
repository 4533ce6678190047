// The road network of a piece of surface: its junctions, and the road segments between them. It is
// the skeleton without its false forks, and is the graph in which the circuit is searched for.
#pragma once

#include <array>
#include <vector>

#include "core/trace/skeleton.h"

namespace trackd {

// A road with no turning off it.
struct RoadSegment {
  std::vector<SkeletonVertex> VerticesFrom(int end) const {
    return end == 0 ? vertices : std::vector<SkeletonVertex>(vertices.rbegin(), vertices.rend());
  }

  // The number of the vertex at an end.
  int EndVertex(int end) const { return (end == 0 ? vertices.front() : vertices.back()).number; }

  // The point this far in from end 0 or 1, or else the other end.
  Vec3 PointFrom(int end, double distance_m) const;

  std::vector<SkeletonVertex> vertices;  // About half a width apart. There are at least two.
  std::array<int, 2> ends{};             // Indexes of junctions.
  double length_m = 0;
  double width_m = 0;  // The median.
};

// One end of a segment, and so one arm of a junction.
struct Arm {
  Arm Opposite() const { return {segment, 1 - end}; }
  auto operator<=>(const Arm&) const = default;

  int segment = 0;
  int end = 0;
};

struct RoadMap {
  int JunctionOf(const Arm& arm) const { return segments[arm.segment].ends[arm.end]; }

  // The vertices that lie between two arms of one junction.
  std::vector<SkeletonVertex> Between(const Arm& from, const Arm& to) const;

  std::vector<RoadSegment> segments;
  std::vector<RoadSegment> inner_segments;  // Those within a junction.
  // The arms of each. A dead end is a junction with one, and a plain loop has one with two.
  std::vector<std::vector<Arm>> junctions;
  double width_m = 0;  // Typical.
};

// Unlinks the skeleton's spurs into bays and corners, which are not roads. A crossing of two roads
// becomes one junction. The map may have no segments.
RoadMap MapOf(Skeleton& skeleton);

}  // namespace trackd
