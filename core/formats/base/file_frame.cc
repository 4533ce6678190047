#include "core/formats/base/file_frame.h"

#include "core/base/errors.h"

namespace trackd {
namespace {

// Whether the session keeps anything that a new origin would leave behind.
bool KeepsAnything(FileRole role, const ImportOptions& options) {
  return options.has_meshes || (role == FileRole::kAddsToTrack && options.onto != nullptr &&
                                options.onto->interfaces().size() > 0);
}

}  // namespace

absl::StatusOr<Frame> FrameOf(const ImportOptions& options, std::string_view usual) {
  return FindFrame(options.frame, usual, options.placement);
}

absl::StatusOr<Frame> FrameOf(const Workspace& workspace, const ExportOptions& options,
                              std::string_view usual) {
  return FindFrame(options.frame, usual, workspace.settings.placement);
}

Frame FromOrigin(Frame frame, std::vector<std::string>& notes) {
  if (frame.origin == Vec3{}) return frame;
  notes.push_back(fmt::format(
      "the game cannot hold map coordinates, so the file is measured from the session's origin, {}",
      DescribeOrigin(frame)));
  frame.origin = {};
  return frame;
}

Box BoundsInWorld(const Track& track) {
  Box bounds;
  for (const auto& [id, chain] : track.paths()) {
    track.ForEachIn(
        chain, [&](const Link& link) { bounds.Add(track.pose().ToWorld(link.iface.position)); });
  }
  return bounds;
}

absl::Status PlaceFile(const Box& bounds, FileRole role, const ImportOptions& options, Frame& frame,
                       ImportedTrack& imported) {
  const Vec3 before = frame.origin;
  RETURN_IF_ERROR(FitOrigin(bounds, !KeepsAnything(role, options), frame));
  if (frame.origin != Vec3{} || before != Vec3{}) imported.notes.push_back(OriginNote(frame));
  imported.placement = PlacementAfter(options.placement, frame);
  return absl::OkStatus();
}

absl::StatusOr<Frame> PlaceGameFile(std::string_view usual, FileRole role,
                                    const ImportOptions& options, ImportedTrack& imported) {
  ASSIGN_OR_RETURN(Frame frame, FrameOf(options, usual));
  if (frame.origin != Vec3{} && !KeepsAnything(role, options)) {
    frame.origin = {};
    imported.notes.push_back(OriginNote(frame));
  }
  imported.placement = PlacementAfter(options.placement, frame);
  return FromOrigin(frame, imported.notes);
}

}  // namespace trackd
