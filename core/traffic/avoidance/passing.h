// Overtaking: which lane a car takes.
//
// A car that has caught a slower one moves to a side lane, and the slower one leaves it room by
// taking the other. Side lanes never meet, so the two can go through bends abreast until the
// quicker is ahead. Each returns to its line once that is free. Safety does not rest on any of
// this: a change of lane only bends a ghost, which is then judged like any other.
#pragma once

#include "core/traffic/avoidance/avoidance.h"
#include "core/traffic/bodies/traffic_vehicle.h"

namespace trackd {

// Starts a change of lane if the car wants one, and it makes nobody brake. `self` is the
// body of `traffic_vehicle`. HeedBodies() must have run for it, and its result is kept up to date.
void ChooseLane(TrafficVehicle& traffic_vehicle, TrafficBody& self, Neighbours neighbours);

}  // namespace trackd
