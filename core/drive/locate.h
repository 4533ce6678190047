// Where on the road a car is. Points are in track space.
#pragma once

#include "core/drive/way.h"

namespace trackd {

struct Location {
  Place place;
  double station_m = 0;
  double lateral_m = 0;   // From the line of middles; positive to the right of the path's order.
  double height_m = 0;    // Above the road.
  bool on_track = false;  // Between the walls, at any height.
  Vec3 direction;         // Of the road here, in the path's order. Unit length.
};

// Picks the road whose surface is nearest, then the nearest point of the middles along it.
// The road must not be empty.
Location Locate(const Way& way, const Vec3& point);

// The same for a car that was last at step `hint`, or kNone. The car stays on that road unless it
// has plainly left it.
Location Locate(const Way& way, const Vec3& point, StepIndex hint);

// The interface nearest to `point` on the stretch of road round `place`.
Slot NearestInterfaceAlong(const Way& way, const Place& place, const Vec3& point);

// A hint, as clients hold it: it names an interface, and so survives edits. Never zero.
std::uint64_t HintFor(const Road& road, StepIndex step);

// The step that a hint stands for, or kNone if its interface is gone. Takes any number.
StepIndex StepOfHint(const Road& road, std::uint64_t hint);

// The step at a station of a path, wrapped round a closed one. kNone if the path is empty.
StepIndex StepAtStation(const Road& road, std::uint32_t path, double station_m);

}  // namespace trackd
