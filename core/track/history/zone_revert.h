// The zones' part of an undo.
//
// A zone names two interfaces and a side of the road, so it means another piece of road once its
// path has been reversed, and none once its interfaces have been replaced. An undo therefore finds
// each zone's old place on the present road before it merges.
#pragma once

#include <vector>

#include "core/track/model/edits.h"
#include "core/track/model/track.h"

namespace trackd {

// Adds to a commit's `inverse` the end interfaces of the zones that it would write, as they were in
// `before`, if it lacks them. Applying them changes nothing. An undo reads the zones' places there.
void AddZoneEnds(const Track& before, TrackChange& inverse);

// Merges the zones of a commit back into `track`, whose interfaces have been merged already.
// `earlier` is the track before that, if the merge may have reordered them. Zones that are left as
// they are go into `skipped`.
void RevertZones(const TrackChange& done, const TrackChange& inverse, const Track* earlier,
                 Track& track, std::vector<Skipped>& skipped);

// Cuts the zones that cross the start line of each of these loops that an undo has opened. `loops`
// is in order of id.
void CutZonesOfOpened(const std::vector<PathId>& loops, Track& track);

}  // namespace trackd
