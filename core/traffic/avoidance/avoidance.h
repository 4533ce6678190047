// Collision avoidance for one vehicle among those near it. A step takes all vehicles through one
// stage before the next.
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
