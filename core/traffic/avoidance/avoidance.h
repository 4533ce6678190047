// Collision avoidance for one vehicle among its neighbours. It finds the vehicle's room, which is
// how far it may travel before it must have stopped, and advises the speed from which it can stop
// in that. A traffic step takes every vehicle through one numbered stage before it starts the next.
#pragma once

#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// The obstacles and vehicles whose surroundings overlap a vehicle's own, present or not.
using Neighbours = std::span<const TrafficBody* const>;

// 1. For one that is not present.
bool HasRoomToAppear(const TrafficBody& self, Neighbours neighbours);

// 2. Finds its room before the bodies in its way, and cuts its ghost's reach to that. Else a ghost
// would claim a junction through the very vehicle that waits there.
void HeedBodies(TrafficBody& self, Neighbours neighbours);

// 3. Lessens its room for the vehicles that have right of way.
void HeedGhosts(TrafficBody& self, Neighbours neighbours);

// 4. Sets its advice.
void Advise(TrafficBody& self, bool eases);

// Whether `other` all but stands, by the size of `self`, and not because traffic makes it.
bool IsParked(const TrafficBody& other, const TrafficBody& self);

// Whether it stands, and has been advised to.
bool Waits(const TrafficBody& self);

}  // namespace trackd
