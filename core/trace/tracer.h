// Finds the road in a bare mesh, and makes a track of it. plan_service.proto explains the options.
//
// The stages each have a header in this folder:
// 1. probing/surface.h tests with rays where there is road, and estimates the road's width.
// 2. road_tile_grid.h flood-fills the road with small tiles, and hole_patches.h covers its holes.
// 3. skeleton.h reduces the tiles to a graph along the middle of the road.
// 4. road_map.h groups that graph into road segments and junctions.
// 5. traced_centerline.h picks the circuit among the segments.
// 6. survey.h measures the road from edge to edge along the circuit.
// 7. spacing.h thins those cross-sections out to interfaces.
// 8. surfaces/surface_tracer.h marks the holes as zones, and reads any kerbs and other surfaces.
// Tolerances are shares of the road's width, so a kart track and a motorway trace alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/progress_callback.h"
#include "core/trace/surfaces/surface_tracer.h"
#include "core/track/model/workspace.h"
#include "core/world/world.h"

namespace trackd {

struct TraceOptions {
  LayerMask layers = LayerMask::All();
  std::optional<Vec3> start;
  std::optional<Vec3> direction;
  std::optional<double> spacing_m;
  std::optional<double> max_gap_m;
  size_t max_interfaces = 200'000;
  SurfaceLayers surfaces;  // Its `road` is not read: that is `layers`.
};

// A place that the user should look at. TraceRoadResponse.Remark has each kind under the same
// number.
struct TraceWarning {
  enum class Kind : std::uint8_t { kFork = 1, kEnd, kGap };

  Kind kind;
  Vec3 position;
  std::string message;
};

struct Traced {
  Track track;  // One path, in world space.
  double median_width_m = 0;
  std::vector<TraceWarning> warnings;
  std::vector<std::string> notes;
  SurfaceSummary surfaces;
};

// NO_ROAD if the layers have no surface, or none that is shaped like a road.
absl::StatusOr<Traced> Trace(const World& world, const TraceOptions& options,
                             const ProgressCallback& on_progress = KeepGoing);

// Whether a trace that began on `then` may still replace the track of `now`. CONFLICT if the track
// has changed, as someone's edit would be lost, or if a mesh has, as the road may have moved.
absl::Status CheckTraceStillFits(const Workspace& then, const Workspace& now);

}  // namespace trackd
