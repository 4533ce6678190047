// Measures the road from edge to edge, at short intervals along a rough centreline.
//
// A cross-section must be square to the true centreline, which is known only from the
// cross-sections. So the survey measures, smooths the middles that it found, and measures again,
// four times over.
#pragma once

#include <array>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/progress_callback.h"
#include "core/trace/traced_centerline.h"

namespace trackd {

struct CrossSection {
  double WidthM() const { return Distance(walls[0], walls[1]); }

  Vec3 middle;                // On the surface, and on a smooth line: the edges may be ragged.
  Vec3 look;                  // Along that line.
  std::array<Vec3, 2> walls;  // The surface's edges: left and right.
};

// The sections are square to the road, and about a tenth of its width apart. Across the mouth of
// another road, the wall keeps the width that the road has either side. An open centreline is
// followed to where the surface ends. There may be too few to make a road of.
absl::StatusOr<std::vector<CrossSection>> Survey(const MeshSurface& surface,
                                                 const TracedCenterline& centerline,
                                                 const ProgressCallback& on_progress);

}  // namespace trackd
