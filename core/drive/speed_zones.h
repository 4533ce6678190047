// The speed limits that designers set along a path: its own, and its nodes' within their radii.
#pragma once

#include <vector>

#include "core/track/layout.h"

namespace trackd {

// A limit that holds from `station_m` until the next zone's station.
struct SpeedZone {
  double station_m = 0;
  double limit_mps = kInfinity;
};

// The limit that an interface's matching node sets for line `line`. Infinite if it sets none.
double NodeLimitMps(const Interface& interface, int line);

// In rising order of station, starting at minus infinity. A node's limit wraps round a closed
// path. A node of radius zero makes no zone: it limits only its own point.
std::vector<SpeedZone> SpeedZonesOf(const Layout& layout, const PathLayout& path, int line);

}  // namespace trackd
