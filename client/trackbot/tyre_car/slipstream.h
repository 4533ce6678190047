// The slipstream that one tyre car gives to another. A car in it has less drag, and somewhat less
// downforce: see TyreCar::SetWake(). With g the gap from its nose to the other's tail, in the
// other's lengths, and x how far it is to the side of the other's track, in the other's widths:
//
//   wake = max(0, 1 - (x / (1 + g / 25))^2) / (1 + (g / 6)^2)
#pragma once

#include <span>

#include "client/trackbot/tyre_car/tyre_car.h"

namespace trackd {

// From 0 in free air to 1 right behind `other`. It is 0 unless both go the same way.
double WakeBehind(const TyreCar& other, const TyreCar& car);

// Gives each car the strongest wake of the others. Call it on each tick, before the cars advance.
void SetSlipstreams(std::span<TyreCar* const> cars);

}  // namespace trackd
