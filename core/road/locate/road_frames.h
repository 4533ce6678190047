// RoadFrameAt() for many cars at once.
#pragma once

#include <span>

#include "core/road/locate/locate.h"
#include "core/road/locate/road_frame.h"

namespace trackd {

// The same bits, in about half the time. `frames` has one for each of `cars`, which are located.
void RoadFramesAt(const RouteView& route_view, std::span<const LocateQuery> cars,
                  std::span<RoadFrame> frames);

}  // namespace trackd
