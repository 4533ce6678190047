// Measures how a line curves up and down, which is what loads a car in a dip and lifts it on a
// crest. With y the height and x the distance along the line,
//
//   dip = y''(x) / cos(slope)
//
// The height is first averaged under a bell whose deviation is 0.4 car lengths, as a car spans
// anything shorter. That is not enough for a survey's noise or a mesh's facets: a centimetre of
// noise would still lift a fast car off the road. So where the road ripples all along, bells up to
// eight times as wide are used, and a narrower one counts only where it differs from them by more
// than the ripple explains. Ripple is noise, the corners of a faceted hill, or waves that are
// too low to matter. A hump or a real washboard stands out from it, and a smooth road has none.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/vec3.h"

namespace trackd {

// A dip depends on nothing that is more than this many vehicle lengths along the line from it, and
// has the same bits however much of the line beyond that is given.
inline constexpr double kDipReachLengths = 33;

// A line whose heights are all within this share of a vehicle's length has no dips.
inline constexpr double kLevelWithinLengths = 1e-7;

// The dip at each point of a line, per metre. It is negative on a crest. A closed line's first
// point is not repeated.
std::vector<double> DipsAlong(std::span<const Vec3> points, bool closed, double vehicle_length_m);

// The same for the curve through a race line's nodes, which may be far apart.
std::vector<double> DipsAtNodes(std::span<const Vec3> nodes, bool closed, double vehicle_length_m);

}  // namespace trackd
