// One racer's choices among its rivals: where across the road to drive, and how hard to press.
#pragma once

#include <span>

#include "core/driver/car_driver.h"
#include "core/race/driver_style.h"
#include "core/traffic/bodies/rival.h"

namespace trackd {

struct RacerInputs {
  const DriverQueries& queries;
  const CarDriver& driver;  // As the last tick left it. It may be empty.
  const DriverStyle& style;
  const RaceOrders& orders;
  const Rival& self;
  std::span<const Rival> rivals;  // In order of ahead_m.
  double time_s = 0;
};

// It is plain numbers, so its bytes can be saved. Not thread-safe.
class Racer {
 public:
  // Adds to `advice`.
  void Advise(const RacerInputs& inputs, DrivingAdvice& advice);

  const RacerIntent& intent() const { return intent_; }

 private:
  RacerIntent intent_;
};

}  // namespace trackd
