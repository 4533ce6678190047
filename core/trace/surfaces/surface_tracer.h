// Reads kerbs, run-off, zones and holes off the meshes' layers, along a track that lies on them.
// plan_service.proto explains the options. The stages each have a header in this folder:
// 1. scan_rows.h lays rows across each path.
// 2. edge_gauge.h measures the kerbs and the run-off beyond the ends of some rows.
// 3. row_scanner.h probes each row between the walls, and areas.h joins what it finds into
//    rectangles, of which path_zones.h makes zones.
// Last, each row at which a kerb or a zone begins or ends becomes an interface. No wall moves, and
// the lines keep their shape. Tolerances are shares of the road's width.
#pragma once

#include <string>
#include <vector>

#include "core/trace/surfaces/path_zones.h"

namespace trackd {

struct SurfaceOptions {
  SurfaceLayers layers;
  bool holes = true;  // Whether to look for holes, and for gaps to jump.
  size_t max_interfaces = 200'000;
};

// What was found.
struct SurfaceSummary {
  std::uint32_t zone_count = 0;  // Of surface zones.
  std::uint32_t jump_count = 0;
  std::vector<TracedHole> holes;
  double kerb_length_m = 0;  // Of all walls of the track. Zero if it was not asked for.
  double runoff_length_m = 0;
  double groundless_m = 0;  // How much of the track has no road under it, and is no jump.
};

struct TracedSurfaces {
  Track track;  // All that was there keeps its id.
  SurfaceSummary summary;
  std::vector<std::string> notes;
};

// It replaces the zones that were taken from the same layers, all kerbs if it is given layers for
// those, and likewise all run-off. NO_ROAD if no road lies under the track, and RESOURCE_EXHAUSTED
// if the track is longer than can be traced, or would have too many zones or interfaces.
absl::StatusOr<TracedSurfaces> TraceSurfaces(const World& world, const Road& road,
                                             const SurfaceOptions& options,
                                             const ProgressCallback& on_progress = KeepGoing);

}  // namespace trackd
