// Joins the rails of a tile map, tile after tile, into the paths of a track.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/formats/rail/rail_interfaces.h"
#include "core/track/model/track.h"

namespace trackd {

// One path follows each switch's straight arm, and its diverging arm is a branch's junction, unset.
// A path is two_way if a train from a spawn can run against its order. There must be a laid run.
// LIMIT_EXCEEDED for over `max_interfaces`, or over kMaxPaths.
absl::StatusOr<Track> LayRails(std::span<const RailRun> runs, const RailScale& scale,
                               size_t max_interfaces, std::vector<std::string>& notes);

}  // namespace trackd
