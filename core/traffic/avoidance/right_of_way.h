// The rules for one pair of bodies: who follows whom, and who gives way where paths merge or cross.
// Each vehicle of a pair applies them by itself, and both come to the same verdict.
#pragma once

#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// How far `other` lets the vehicle `self` travel. When the body ahead moves the same way, the
// follower may also count that body's braking distance as free road. A limit that would leave more
// than `beyond_m` may be left out.
//
// With `insists`, the one whose turn it is to give way does so even if it is too late for that.
// This shows whether a change of lane would force anyone to brake.
RoomLimit LimitBy(const TrafficBody& self, const TrafficBody& other, double beyond_m = kInfinity,
                  bool insists = false);

// The same for the places where the two do not drive one behind the other.
RoomLimit LimitWherePathsMeet(const TrafficBody& self, const TrafficBody& other,
                              const SameStretch& skipped, double beyond_m = kInfinity,
                              bool insists = false);

// Whether two on one path may also meet where that path runs over itself.
inline bool MayCross(const TrafficBody& self, const TrafficBody& other) {
  return self.course.meets_own_path &&
         (other.course.meets_own_path || other.in_crossing || other.has_trailers);
}

// What to skip of two such.
inline SameStretch SameStretchOf(const TrafficBody& self, const TrafficBody& other, double lead_m) {
  return {lead_m, self.lap_m,
          self.road_width_m + other.road_width_m + 2 * (self.length_m + other.length_m)};
}

// For its own trailers, where its path crosses itself.
RoomLimit LimitByItself(const TrafficBody& self);

// Whether `self`, which is not present, may appear with `other` about.
bool LeavesRoomFor(const TrafficBody& self, const TrafficBody& other);

// What a vehicle leaves of its room, when it stops.
inline double StandingGapM(const TrafficBody& self) { return self.width_m / 4; }

}  // namespace trackd
