// Finds the bodies that a racer races: those on or beside its own route, ahead and behind.
#pragma once

#include "core/traffic/bodies/body_table.h"
#include "core/traffic/bodies/traffic_vehicle.h"

namespace trackd {

// Sets `racer.rivals`, in order of ahead_m after the racer itself. `self` is its body. Returns how
// many bodies it has had to look at.
size_t FindRivals(TrafficVehicle& racer, const TrafficBody& self, const BodyTable& bodies);

}  // namespace trackd
