// The rules for one pair of bodies: who follows whom, and who gives way where paths merge or cross.
// Each vehicle of a pair applies them by itself, and both come to the same verdict.
#pragma once

#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// Each function gives how far `self` may travel before it must have stopped, or infinity. When the
// body ahead moves the same way, the follower may also count that body's braking distance as free
// road.

// For `other` as it stands, or for an obstacle as it moves.
struct Room {
  double room_m = kInfinity;
  double claim_m = kInfinity;  // How far its ghost may reach all the same.
};
Room RoomBeforeBody(const TrafficBody& self, const TrafficBody& other);

// For its own trailers, where its path crosses itself.
double RoomBeforeItself(const TrafficBody& self);

// For where `other` is going. Both must have their `reach_m`.
double RoomBeforeGhost(const TrafficBody& self, const TrafficBody& other);

// Whether `self`, which is not present, may appear with `other` about.
bool LeavesRoomFor(const TrafficBody& self, const TrafficBody& other);

// What a vehicle leaves of its room, when it stops.
inline double StandingGapM(const TrafficBody& self) { return self.driven.width_m / 4; }

}  // namespace trackd
