// The way that one train has reserved. signals.h explains the rules.
#pragma once

#include <optional>
#include <vector>

#include "core/traffic/bodies/traffic_state.h"

namespace trackd {

// It names interfaces and distances rather than blocks, so it outlasts an edit.
struct Reservation {
  // False for values that the signals cannot have made.
  bool IsSound() const {
    return ahead_m >= 0 && ahead_m < kInfinity && !std::isnan(halt_m) &&
           std::isfinite(waits_since_s.value_or(0));
  }

  double ahead_m = 0;  // From the middle of the leading car. 0 until the train may leave its spawn.
  std::vector<KeptFork> arrivals;    // The path by which the way reaches each junction on it,
  std::vector<KeptFork> departures;  // and by which it leaves each that is still ahead.
  bool to_sink = false;  // The way ends at one, so the train will stand nowhere on it for good.
  double halt_m = kInfinity;            // Where the leading car must stop, unless the way grows.
  std::optional<double> waits_since_s;  // While it is refused more.
  BodyId waits_for{};
};

}  // namespace trackd
