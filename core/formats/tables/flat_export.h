// What the exports for F1TENTH's and TU Munich's tools share. Those tools see a map from above, in
// metres, with y to the left of x, and take every track for a loop.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/formats/base/file_frame.h"

namespace trackd {

// A point or a direction of a frame, seen from above: its first and its second ground axis.
inline std::pair<double, double> GroundAxes(const Frame& frame, const Vec3& file) {
  return {file.x, frame.z_is_up() ? file.y : file.z};
}

// Whether a turn from the frame's first ground axis to its second is to the left.
bool TurnsLeftFromXToY(const Frame& frame);

// The tools fit splines, which fail between two points that are the same in plan.
inline bool AreCoincident(const Vec3& a, const Vec3& b) { return Length(Horizontal(a - b)) < 1e-3; }

// Drops each row whose point coincides with that of the row before it.
template <typename Row, typename PointOf>
void DropCoincident(std::vector<Row>& rows, PointOf point_of) {
  rows.erase(std::ranges::unique(rows, AreCoincident, point_of).begin(), rows.end());
}

// The export's frame. Fails if those tools would see the track mirrored in it. Adds a warning if
// the main path is open, or lies so far out that single precision spoils it.
absl::StatusOr<Frame> FlatExportFrame(const Workspace& workspace, const ExportOptions& options,
                                      std::vector<std::string>& notes);

}  // namespace trackd
