// One car at one tick, as its pit stop and its pace see it.
#pragma once

#include <optional>

#include "core/road/queries/driver_queries.h"

namespace trackd {

struct RaceMoment {
  const DriverQueries& driver;
  Place place;
  Vec3 point;  // In track space.
  double time_s = 0;
  double tick_s = 0;                // Since its last. 0 for its first.
  std::optional<double> speed_mps;  // Along its route, if it has been seen to move or to stand.
};

}  // namespace trackd
