// How zones lie on a track: which steps each covers, what makes them valid there, and what becomes
// of one when its path is reversed or opened.
#pragma once

#include <array>
#include <vector>

#include "absl/status/status.h"
#include "core/track/model/interface_order.h"
#include "core/track/model/layout.h"

namespace trackd {

// The most zones that may lie on one step. It bounds the cost of finding the grip at a point.
inline constexpr int kMaxZonesOnStep = 100;

// The steps from `first` up to, but not including, `end`.
struct StepRun {
  StepIndex first = 0;
  StepIndex end = 0;
};

// The steps that a zone covers. The second run is empty unless it crosses the start line, and both
// are if the zone does not lie on this layout.
std::array<StepRun, 2> StepsOfZone(const Layout& layout, const Zone& zone);

// The same piece of road, once its path has been reversed.
Zone Mirrored(Zone zone);

// For a loop that has just been opened: cuts a zone that crossed the start line into the pieces on
// either side of it, of which there are up to two. The second gets a new id.
std::vector<Zone> CutAtStartLine(const Zone& zone, Track& track);

// Track::CheckZoneAndEnds(), and that on an open path the zone's first interface comes before its
// last. `order` is of the same track.
absl::Status CheckZoneOnTrack(const Zone& zone, const Track& track, InterfaceOrder& order);

// Whether the track has too many zones, in all or on one step. Each must be valid by itself.
absl::Status CheckZoneCounts(const Track& track);
absl::Status CheckZoneCount(size_t count);

absl::Status CheckWeatherGrip(double grip);

}  // namespace trackd
