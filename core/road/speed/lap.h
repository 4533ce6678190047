// The lap simulator: the speed, distance and time at each point of a line, for a car that drives it
// as fast as it can. It goes forwards at full throttle, never above the braking envelope. A piece
// of length d takes 2 d / (v0 + v1) seconds.
#pragma once

#include <span>
#include <vector>

#include "core/road/speed/envelope.h"

namespace trackd {

// In track space.
struct LapPoint {
  Place place;
  Vec3 point;
  double distance_m = 0;       // Along the line.
  double time_s = 0;           // Infinite after a stretch whose speed limit is zero.
  double curvature_per_m = 0;  // Positive turns right.
  double speed_mps = 0;
  double acceleration_mps2 = 0;  // To the next point.
};

// The route that drives a path from end to end, in its own order, however the switches are set.
RouteView RouteThrough(const Road& road, std::uint32_t path);

// A server's call that would sample its laps at more places than this is interrupted.
inline constexpr size_t kMaxLapPoints = 1'000'000;
absl::Status CheckLapPoints(size_t count, double spacing_m);

// A place at each of the path's own interfaces, and enough between that none is over `spacing_m`
// from the next, up to 256 to a step. A loop's first is not repeated. The path must not be empty.
std::vector<Place> PlacesAlong(const Road& road, std::uint32_t path, double spacing_m);

// The same, and across the path's junctions too.
std::vector<Place> PlacesThrough(const Road& road, std::uint32_t path, double spacing_m);

// A flying lap through `places`, which are in driving order and skip no step: the envelope, less
// what the vehicle cannot accelerate up to. A loop gets its first point again at the end.
std::vector<LapPoint> DriveLap(const RouteView& route_view, const Envelope& envelope,
                               std::span<const Place> places, bool loop);

// The same for places that span one path.
inline std::vector<LapPoint> DriveLap(const RouteView& route_view, const Envelope& envelope,
                                      std::span<const Place> places) {
  return DriveLap(route_view, envelope, places, route_view.road().PathAt(places[0]).closed);
}

inline double LapTimeS(std::span<const LapPoint> lap) { return lap.back().time_s; }

}  // namespace trackd
