// Reads the zones, the kerbs and the weather under a car that follows a line.
#pragma once

#include "core/road/line/line_samples.h"

namespace trackd {

// Whether the step has the weather's grip all over, with nothing beyond its walls.
bool HasPlainSurface(const Road& road, StepIndex step);

// Under a car of this width whose middle is at `point`, beside `place`.
Surface SurfaceUnder(const Road& road, const Place& place, const Vec3& point, double width_m);

// The worst between two samples of `step`: the least grip, and a hole or a jump if there is any.
Surface SurfaceBetween(const RouteView& route_view, StepIndex step, const LineSample& from,
                       const LineSample& to, double width_m);

// A crest is measured over some distance, so the one at a jump's lip reaches outside its zone.
inline constexpr double kJumpReachLengths = 1.5;

// Whether the line is in a jump on this step, on one next to it, or within kJumpReachLengths.
bool IsAtJump(const RouteView& route_view, StepIndex step, int line, double vehicle_length_m);

bool HasJumps(const Road& road);

}  // namespace trackd
