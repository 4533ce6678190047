#include "core/formats/tables/flat_export.h"

#include "core/base/errors.h"
#include "core/formats/tables/point_columns.h"

namespace trackd {

bool TurnsLeftFromXToY(const Frame& frame) {
  // From the wire's right to its look is a turn to the left.
  const auto [right_x, right_y] = GroundAxes(frame, frame.AxesFromWire(kRight));
  const auto [look_x, look_y] = GroundAxes(frame, frame.AxesFromWire(kLook));
  return right_x * look_y - right_y * look_x > 0;
}

absl::StatusOr<Frame> FlatExportFrame(const Workspace& workspace, const ExportOptions& options,
                                      std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, kTableFrame));
  if (!TurnsLeftFromXToY(frame) || frame.units_per_m != 1) {
    return Invalid("the readers of {} would see a track in frame {} mirrored; leave out the frame",
                   options.format, frame.name);
  }
  if (!workspace.track.paths().begin()->second.path.closed)
    notes.emplace_back("warning: the track is open, and this format's readers join its ends");
  if (frame.origin != Vec3{}) {
    notes.emplace_back(
        "warning: the session's origin was added back; a reader that works in single precision, "
        "as F1TENTH's gym does, rounds such coordinates to about half a metre");
  }
  return frame;
}

}  // namespace trackd
