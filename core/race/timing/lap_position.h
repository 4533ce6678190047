// How far round the lap a car is, as a measure that is continuous between the walls.
//
// The nearest point of the centreline will not do. It jumps at each interface for a car on the
// inside of a bend, and right across a hairpin for a car near its centre. So where the road bends
// gently, a car's share of its step comes from the planes that halve the bends at the step's ends:
//
//   share = to_back_plane / (to_back_plane + to_front_plane)
//
// Where those planes meet near the car, its station is a mean over the road round it, in which d(s)
// is the car's distance from the centreline at s, and d0 the least of those:
//
//   station = integral(s w ds) / integral(w ds),  w = max(0, 2 d0^2 - d(s)^2)
//
// One blends into the other, and both are the car's own station if it is on the centreline.
#pragma once

#include <optional>
#include <span>

#include "core/road/locate/locate.h"

namespace trackd {

// The share of the main path that lies behind a car at `place`, in the direction that it drives. On
// a loop it is from 0 up to 1. Nullopt on a path that nothing joins to the main one.
std::optional<double> ShareOfLap(const RouteView& route_view, const Place& place);

struct LapPosition {
  double share;  // As ShareOfLap() gives it, but by the continuous measure. NaN for nullopt.
  bool plainly_on_road;  // If not, it may still be: see IsWithinLimits().
};

// For located cars. Many are quicker at once, as their divisions overlap.
void MeasureLapPositions(const RouteView& route_view, std::span<const LocateQuery> cars,
                         std::span<LapPosition> positions);

}  // namespace trackd
