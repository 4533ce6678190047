// Optimising a track, and measuring the result without the optimiser's own means.
#pragma once

#include "core/geometry/triangle.h"
#include "core/optimize/optimizer.h"
#include "core/road/speed/lap.h"
#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd::optimizer_tests {

inline Track Edited(const Track& track, const EditBatch& batch) {
  TrackManager manager({track}, 0, {});
  Must(manager.Apply(batch, World()));
  return manager.workspace().track;
}

inline absl::StatusOr<Optimized> Try(const Track& track, OptimizeOptions options = {}) {
  if (options.vehicle == Vehicle{}) options.vehicle = Must(FindVehicle("gt"));
  return Optimize(Road(track), options);
}

inline Track Best(const Track& track, const OptimizeOptions& options = {}) {
  return Edited(track, Must(Try(track, options)).edits);
}

inline Track Circuit(std::uint64_t seed, size_t count = 300) {
  Random random(seed);
  return ClosedTrack(WindingLoop(random, count, 1500));
}

inline std::vector<LapPoint> LapOn(const Track& track, double spacing_m = 1, int line = 0) {
  const Road road(track);
  const RouteView route_view = RouteThrough(road, 0);
  return DriveLap(route_view, Envelope(route_view, Must(FindVehicle("gt")), line),
                  PlacesAlong(road, 0, spacing_m));
}

// From every point of the line to every wall of its path, in plan. Negative if it is off the road.
inline double ScanForClearance(const Track& track, double spacing_m, int line = 0) {
  const Road road(track);
  double least = kInfinity;
  for (const LapPoint& at : LapOn(track, spacing_m, line)) {
    bool inside = false;
    for (StepIndex step = 0; step < road.paths()[0].end_step; ++step) {
      std::array<Vec3, 4> quad = road.Corners(step);
      std::ranges::transform(quad, quad.begin(), Horizontal);
      const Vec3 point = Horizontal(at.point);
      least = std::min({least, SquaredDistanceToSegment(quad[0], quad[3], point),
                        SquaredDistanceToSegment(quad[1], quad[2], point)});
      inside = inside || TriangleCovers(quad[0], quad[1], quad[2], kUp, point) ||
               TriangleCovers(quad[0], quad[2], quad[3], kUp, point);
    }
    if (!inside) return -1;
  }
  return std::sqrt(least);
}

}  // namespace trackd::optimizer_tests
