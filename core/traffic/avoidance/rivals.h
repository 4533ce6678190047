// Finds the bodies that a racer races: those on or beside its own route, ahead and behind.
#pragma once

#include <list>

#include "core/traffic/bodies/owner_bodies.h"
#include "core/traffic/bodies/traffic_vehicle.h"

namespace trackd {

// Sets `racer.rivals`, in order of ahead_m after the racer itself. `self` is its body.
void FindRivals(TrafficVehicle& racer, const TrafficBody& self,
                const std::list<OwnerBodies>& owners);

}  // namespace trackd
