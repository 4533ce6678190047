#include "core/formats/ship/ship_format.h"

#include "core/base/errors.h"
#include "core/formats/json/json_frame.h"
#include "core/ship/shipped_track.h"

namespace trackd {

absl::StatusOr<ImportedTrack> ReadShipFile(std::string_view bytes, const ImportOptions& options) {
  if (!options.frame.empty())
    return Invalid("a shipping file has its session's own coordinates; leave out the frame");
  ASSIGN_OR_RETURN(ShippedTrack shipped, ReadShippedTrack(bytes));
  Workspace& workspace = shipped.workspace;
  Track& track = workspace.track;
  if (track.interfaces().size() > options.max_interfaces) {
    return Error(reason::kLimitExceeded, "it has {} interfaces, and the most is {}",
                 track.interfaces().size(), options.max_interfaces);
  }
  if (options.closed && !track.paths().empty()) {
    Path main = track.paths().begin()->second.path;
    main.closed = *options.closed;
    track.PutPath(main);
  }
  ImportedTrack imported{.edit = {.track = track,
                                  .named_ids = track.next_ids(),
                                  .settings = std::move(workspace.settings),
                                  .vehicles = std::move(workspace.vehicles),
                                  .weather_grip = track.weather_grip()}};
  if (shipped.ground != nullptr)
    imported.notes.emplace_back("its ground was left out; add the model as a mesh to have it");
  RETURN_IF_ERROR(ConvertJsonTrack({}, options, imported));
  return imported;
}

absl::StatusOr<ExportedTrack> WriteShipFile(const Workspace& workspace,
                                            const ExportOptions& options) {
  if (!workspace.meshes.empty() && options.ground == nullptr) {
    return Invalid(
        "a shipping file holds the ground, and the meshes of that revision are not at hand; export "
        "the latest revision, or restore this one first");
  }
  ExportedTrack exported{
      WriteShippedTrack(workspace, workspace.meshes.empty() ? PatchSource() : options.ground)};
  if (!options.frame.empty())
    exported.notes.emplace_back("the file serves every frame; a game names its own as it loads it");
  return exported;
}

}  // namespace trackd
