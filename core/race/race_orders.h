// What the race stage of a tick asks of one car. Traffic, racecraft and the driver carry it out.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ground/body.h"
#include "core/track/model/zone.h"

namespace trackd {

// cars.proto describes these three. The numbers are the API's.
enum class RaceFlag : std::int32_t { kGreen = 1, kYellow, kBlue };
enum class PitState : std::int32_t { kNone = 1, kCalled, kStopped, kLeaving };

struct PitCall {
  std::uint64_t car_id = 0;
  ZoneId box{};
  std::optional<double> wait_s;
};

// Shares of the grip that the driver would else plan on. One above 1 is a mistake. The engine is
// not held back, so a slow pace costs little on a straight.
struct Pace {
  float cornering = 1;
  float braking = 1;
};

// The default asks for nothing.
struct RaceOrders {
  Pace pace;
  // The car's position is to stop this far along its route. It is 0 while the car is to stand.
  double halt_m = kInfinity;
  std::optional<double> halt_t;  // Where across the road it is to be by then.
  // It is to go no faster here, as under a yellow flag. This falls gently enough to be followed.
  double most_speed_mps = kInfinity;
  bool may_overtake = true;
  BodyId lapped_by{};  // A car that is a lap ahead and close behind.
};

}  // namespace trackd
