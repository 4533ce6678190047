// Projects a car's position onto the centreline, which is the first step of every query.
//
// The nearest point is not always the right one: at a crossover, or beside a hairpin, it may be on
// another part of the track. So each answer comes with a hint, and the car's next search starts
// from there. Points are in track space, and the road must not be empty.
#pragma once

#include <span>

#include "core/road/locate/route_view.h"

namespace trackd {

// One car to locate.
struct LocateQuery {
  Vec3 point;
  std::uint64_t hint = 0;  // Its last, or any other number. Locate() sets its next.
  Place place;             // Locate() sets it.
};

// A car with a hint stays on that road unless it has plainly left it. Any other is put on the road
// whose surface is nearest. Its place is the nearest point of the centreline along that road.
//
// A car's answer does not depend on the others. Many are quicker at once, as their reads of memory
// overlap.
void Locate(const RouteView& route_view, std::span<LocateQuery> cars);

// The nearest point of the centreline along the road from `start`, however far away the car is.
Place SlideAlong(const RouteView& route_view, StepIndex start, const Vec3& point);

// The interface nearest to `point` on the stretch of road round `place`.
Slot NearestInterfaceAlong(const RouteView& route_view, const Place& place, const Vec3& point);

}  // namespace trackd
