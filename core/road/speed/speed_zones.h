// Turns the speed limits that designers set, on whole paths and within a radius of a node, into
// stretches of road that each have one limit. The braking envelope slows cars down for them.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/road/locate/route_view.h"

namespace trackd {

// A limit that holds from `station_m` until the next zone's station.
struct SpeedZone {
  double station_m = 0;
  double limit_mps = kInfinity;
};

// The limit that an interface's matching node sets for line `line`. Infinite if it sets none.
double NodeLimitMps(const Interface& iface, int line);

// The zones of each path that `steps` are on, from the nodes at the ends of those steps. Each list
// is in rising order of station, from minus infinity.
//
// A node's limit wraps round a closed path. It reaches through one junction that a car passing the
// node can take: always into a branch, and out of one if that is on the route. A node of
// radius zero makes no zone, as it limits only its own point.
std::map<std::uint32_t, std::vector<SpeedZone>> SpeedZonesOf(const RouteView& route_view, int line,
                                                             std::span<const StepIndex> steps);

}  // namespace trackd
