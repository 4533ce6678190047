// Finds the zones of one path in the meshes: those of the zones' layers, holes, and jumps over
// gaps.
#pragma once

#include <span>
#include <vector>

#include "core/base/progress_callback.h"
#include "core/trace/surfaces/scan_rows.h"
#include "core/trace/surfaces/surface_layers.h"
#include "core/world/world.h"

namespace trackd {

// The `layer` of a hole or a jump that was traced. No real layer can have this name.
inline constexpr const char* kNoLayerName = "(none)";

// A zone that has no id and no interfaces yet.
struct RowZone {
  Zone zone;
  size_t first_row = 0;
  size_t last_row = 0;  // On a loop it may come before the first.
};

// A void of the road, which may be several zones.
struct TracedHole {
  Vec3 position;
  bool is_bare = true;  // Else it is ground on a layer that is not the road's.
};

struct PathZones {
  std::vector<RowZone> zones;
  std::vector<TracedHole> holes;
  bool has_road = false;    // Under any of the rows.
  double groundless_m = 0;  // How much of the path has none, and is no jump.
};

// A void that reaches from wall to wall is never a hole, as no line could pass it. It is a jump if
// it is bare, and from a tenth of a road's width to ten widths long. RESOURCE_EXHAUSTED if there
// are far more zones than a track can have.
absl::StatusOr<PathZones> FindZones(const World& world, const SurfaceLayers& layers, bool holes,
                                    std::span<const ScanRow> rows, bool closed,
                                    const ProgressCallback& on_progress);

absl::Status TooManyTracedZones();

}  // namespace trackd
