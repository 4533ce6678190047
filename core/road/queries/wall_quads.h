// Builds upright quads along the track's edges, so that ray casts and lidar scans have walls to hit
// on a track that has no mesh for them. They stand behind any kerb and run-off, which count as road
// here.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/ground/wall.h"
#include "core/road/locate/road.h"

namespace trackd {

// Of the walls of an interface this wide, along its up. It clears the lidar of a model car on a
// model's track and of a real one on a circuit, and stays under a circuit's bridges.
inline double WallHeightM(double width_m) { return std::clamp(width_m / 3, 0.5, 3.0); }

// As shares of that height: how far a wall reaches below the road, so that a ray along the surface
// hits it, and how far above or below its own another road may be, and count as on its level.
inline constexpr double kWallFootShare = 0.1;
inline constexpr double kSameLevelShare = 1.0 / 3;

// The left and then the right wall of each path, junctions included. There is none where road on
// its level lies to both sides of it, and it stops short of a road that passes low over it. What is
// left has no gap, but for open ends. RESOURCE_EXHAUSTED if walls come near steps more than
// `most_pairs` times, which takes a track that runs over itself again and again.
absl::StatusOr<std::vector<Wall>> WallQuads(const Road& road,
                                            std::uint64_t most_pairs = 200'000'000);

}  // namespace trackd
