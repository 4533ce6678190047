// What one vehicle must do about one other body. Both vehicles of a pair come to the same verdict,
// each by itself.
#pragma once

#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// Each is how far `self` may travel before it must have stopped, or infinite. Behind something that
// moves its own way, it gains the distance that that would need to stop.

// For `other` as it stands, or for an obstacle as it moves.
struct Room {
  double room_m = kInfinity;
  double claim_m = kInfinity;  // How far its ghost may reach all the same.
};
Room RoomBeforeBody(const TrafficBody& self, const TrafficBody& other);

// For its own trailers, where its way crosses itself.
double RoomBeforeItself(const TrafficBody& self);

// For where `other` is going. Both must have their `reach_m`.
double RoomBeforeGhost(const TrafficBody& self, const TrafficBody& other);

// Whether `self`, which is not present, may appear with `other` about.
bool LeavesRoomFor(const TrafficBody& self, const TrafficBody& other);

// What a vehicle leaves of its room, when it stops.
inline double StandingGapM(const TrafficBody& self) { return self.driven.width_m / 4; }

}  // namespace trackd
