// Checks a track for faults that do not stop it from being stored, but spoil it for driving, such
// as folded walls, flipped interfaces and dead ends. This is what `trackctl validate` reports.
#pragma once

#include <string>
#include <vector>

#include "core/race/spawn_poses.h"

namespace trackd {

// track_service.proto describes each kind, under the same number.
struct Finding {
  enum class Kind : std::uint8_t {
    kFoldedWall = 1,
    kZeroLengthStep,
    kFlipped,
    kTooNarrow,
    kOffMesh,
    kDeadEnd,
    kAirborne,
    kTooTight,
    kLineInHole,
    kRaceZone
  };

  // Most real circuits at 1:10 have a hairpin that is tighter than they are wide.
  bool IsWarning() const {
    return kind == Kind::kFoldedWall || kind == Kind::kAirborne || kind == Kind::kRaceZone ||
           avoidable;
  }

  Kind kind;
  Slot slot;
  std::string message;     // It names the interface.
  bool avoidable = false;  // The line is too tight, but the road has room for another.
};

// In order of slot. `line` is the race line that the vehicle drives.
std::vector<Finding> Inspect(const Site& site, int line = 0);

// Only the faults of the interfaces themselves, which are quick to find.
std::vector<Finding> InspectShape(const Site& site);

}  // namespace trackd
