// The rule for two vehicles on one stretch of road: the one whose front is behind gives way. The
// one in front gives way only if the other is moving and can no longer stop where their lanes meet.
// Most pairs of neighbours are of this kind, and are settled without a search for contacts.
#pragma once

#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// LeadOf(), if both face along one path and their ghosts do not part at a fork.
std::optional<double> LeadOnSameRoad(const TrafficBody& self, const TrafficBody& other);

// `lead_m` is from LeadOnSameRoad(). Limits that would leave more than `beyond_m` may be left out.
// See LimitBy() for `insists`.
RoomLimit LimitOnSameRoad(const TrafficBody& self, const TrafficBody& other, double lead_m,
                          double beyond_m, bool insists);

// Whether the two are side by side, or nearly, and face the same way.
bool AreAbreast(const TrafficBody& a, const TrafficBody& b);

// Of two such, whether the front of `self` is the further on. It holds for exactly one of them.
bool NoseIsAhead(const TrafficBody& self, const TrafficBody& other);

// How far `leader` is sure to go on, however hard it brakes. A follower may count that as free
// road.
double GoingOnM(const TrafficBody& follower, const TrafficBody& leader);

// What `self` keeps clear beside the body of `other`, and beside its ghost.
double BodyMarginM(const TrafficBody& self, const TrafficBody& other);
double GhostMarginM(const TrafficBody& self, const TrafficBody& other);

// A limit for the body of `other`. While that moves, the ghost of `self` claims a second more.
inline RoomLimit LimitForBody(const TrafficBody& other, double room_m) {
  return {room_m, room_m + other.stance.speed_mps, other.id};
}

}  // namespace trackd
