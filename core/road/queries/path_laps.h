// A flying lap along one racing line of every path, as points with speeds, for drawing the line.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/road/queries/guide.h"
#include "core/road/speed/lap.h"

namespace trackd {

struct PathLap {
  std::uint32_t path = 0;  // Index into Road::paths().
  // From the path's own first interface to its last, or round. Unset if the vehicle is stopped.
  std::optional<double> time_s;
  // A branch's reach across its junctions, to the interfaces that it leaves from and rejoins at.
  std::vector<LapPoint> points;
};

// A flying lap of each path that has an interface, with points as PlacesThrough() gives them.
// `envelope` must be `route_view`'s, which must take no branch: a path's own speeds are the same
// whether or not a car turns into it, so one envelope serves all.
std::vector<PathLap> DriveEveryPath(const RouteView& route_view, const Envelope& envelope,
                                    double spacing_m);

inline constexpr size_t kMaxPointsBetweenInterfaces = 20'000;  // In all of a road's laps together.

// The same on the guide's own envelope, however the switches are set. Points are half the vehicle's
// length or the road's width apart, or as much more as keeps to kMaxPointsBetweenInterfaces.
absl::StatusOr<std::vector<PathLap>> DriveEveryPath(const Guide& guide, const Vehicle& vehicle,
                                                    int line);

// The interface that `place` is at, or else the one before it.
inline Slot SlotAtOrBefore(const Road& road, const Place& place) {
  return place.share < 1 ? road.steps()[place.step].from : road.steps()[place.step].to;
}

}  // namespace trackd
