// Collision avoidance for one vehicle among its neighbours. It finds the vehicle's room, which is
// how far it may travel before it must have stopped, and advises the speed from which it can stop
// in that. It changes nothing that another vehicle reads, so all can be advised at once.
#pragma once

#include "core/traffic/bodies/traffic_vehicle.h"

namespace trackd {

// The other obstacles and vehicles that are present, and whose surroundings overlap a vehicle's
// own. No result depends on their order.
using Neighbours = std::span<const TrafficBody* const>;

// For a careful vehicle, whose body is `self`.
RoomLimit LeastLimit(const TrafficVehicle& vehicle, const TrafficBody& self, Neighbours neighbours);

// For a racer, which must have its rivals. Those are left to racecraft.
RoomLimit LeastLimitOfRacer(const TrafficVehicle& racer, const TrafficBody& self,
                            Neighbours neighbours);

// By `self.limit`.
Advice Advise(const TrafficVehicle& vehicle, const TrafficBody& self, Neighbours neighbours);

// Whether `other` all but stands, by the size of `self`, and not because traffic makes it.
inline bool IsParked(const TrafficBody& other, const TrafficBody& self) {
  return (!other.is_vehicle || other.dawdles) && other.stance.speed_mps < self.length_m;
}

}  // namespace trackd
