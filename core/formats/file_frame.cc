#include "core/formats/file_frame.h"

#include "core/errors/errors.h"

namespace trackd {

absl::StatusOr<Frame> FrameOf(const ImportOptions& options, std::string_view usual) {
  return FindFrame(options.frame, usual, options.placement);
}

absl::StatusOr<Frame> FrameOf(const Workspace& workspace, const ExportOptions& options,
                              std::string_view usual) {
  return FindFrame(options.frame, usual, workspace.FilePlacement());
}

absl::Status PlaceFile(const Box& bounds, FileRole role, const ImportOptions& options, Frame& frame,
                       ImportedTrack& imported) {
  const bool keeps_track = role == FileRole::kAddsToTrack && options.onto != nullptr &&
                           options.onto->interfaces().size() > 0;
  const Vec3 before = frame.origin;
  RETURN_IF_ERROR(FitOrigin(bounds, !keeps_track && !options.has_meshes, frame));
  if (frame.origin != Vec3{} || before != Vec3{}) imported.notes.push_back(OriginNote(frame));
  imported.placement = PlacementAfter(options.placement, frame);
  return absl::OkStatus();
}

}  // namespace trackd
