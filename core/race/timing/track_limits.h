// Track limits: whether a car has gained ground that it has not driven for.
//
// A car cuts its lap in two ways. It may come back from a trip off the track further ahead than the
// distance that it drove. Or it may be seen further ahead than it could have got by road since it
// was last seen. Ground that it only wins back, as after a respawn, is no gain.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "core/race/timing/lap_position.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// One look at a car.
struct Sighting {
  Place place;  // As Locate() found it.
  Vec3 point;   // In track space.
  double time_s = 0;
  const Vehicle& vehicle;
  std::optional<bool> faces_back;  // Against its route, if that is known.
};

// Whether any of the car is within the walls and kerbs, at any height, or it is over a jump.
bool IsWithinLimits(const RouteView& route_view, const Sighting& sighting,
                    const LapPosition& position);

// What a car's last moves have left over. It is saved as its bytes.
struct RecentMoves {
  // Notes where the car is, and judges nothing: it is new, or the track has changed under it.
  void Restart(const RouteView& route_view, const Sighting& sighting, const LapPosition& position);

  // Judges a move that took `tick_s`, and that the lap's geometry puts at `ahead_m` of progress.
  // True if it has cut the lap.
  bool Judge(const RouteView& route_view, const Sighting& sighting, const LapPosition& position,
             double ahead_m, double tick_s);

  // Whether the trip off the track that is under way has gained enough so far to be a cut.
  bool IsCutting(const Vehicle& vehicle) const { return gain_m > vehicle.length_m / 2; }

  bool IsSound() const;

  std::array<float, 3> point{};  // From the middle of the start line.
  // Progress that is not reported yet. It changes by at most three times what the car moves, which
  // spreads out the step from one arm of a fork to another.
  float lag_m = 0;
  float gain_m = 0;  // Off the track, so far. Negative while the car is behind where it has been.
  float speed_mps = std::numeric_limits<float>::max();  // Of its progress. Any, before it moves.
  std::uint32_t off_track = 0;
};

}  // namespace trackd
