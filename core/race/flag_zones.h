// Yellow-flag and no-overtaking zones, and what they ask of a car. They count over the road's whole
// width. Under a yellow flag, and for a distance d before one, the speed limits are
//
//   yellow = min(0.75 target speed, 0.5 top speed)
//   before = sqrt(yellow^2 + 2 d * 0.4 braking)
#pragma once

#include <compare>
#include <vector>

#include "core/race/race_orders.h"
#include "core/road/queries/driver_queries.h"

namespace trackd {

class FlagZones {
 public:
  // It keeps its memory from one road to the next.
  void Read(const Road& road);

  bool empty() const { return empty_; }

  // Adds to `orders` what they ask of a car at `place`, on the road that was read.
  void Order(const DriverQueries& driver, const Place& place, RaceOrders& orders) const;

  bool IsYellow(const Road& road, const Place& place) const;

 private:
  // Where a car enters a yellow zone.
  struct Entrance {
    auto operator<=>(const Entrance&) const = default;

    std::uint32_t path = 0;
    double along_m = 0;  // The station, which is negated for cars that drive the other way.
    StepIndex step = 0;  // The zone's first, as they drive.
  };

  bool empty_ = true;
  std::vector<Entrance> forwards_;  // Both are in order.
  std::vector<Entrance> backwards_;
};

}  // namespace trackd
