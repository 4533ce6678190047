// Picks a route for an AI driver: at each fork of a lap, it stays on its path or takes a branch at
// random. The same seed gives the same route on every platform.
#pragma once

#include <optional>

#include "core/road/locate/route_view.h"

namespace trackd {

struct RouteWish {
  std::uint64_t seed = 0;
  bool reversed = false;
  std::optional<double> branch_chance;  // 0 to 1. Unset makes all arms equally likely.
};

// Drives one lap from the main path's start. A branch may be taken if it leads on to the main path,
// and neither it nor a branch that it runs into is to be avoided. A main path that is to be avoided
// is left wherever it may be.
absl::StatusOr<Route> ChooseRoute(const Road& road, const RouteWish& wish);

}  // namespace trackd
