// Edits that go back to earlier values.
#include "core/base/errors.h"
#include "core/track/edit/draft.h"
#include "core/track/history/placement_undo.h"
#include "core/track/history/revert.h"

namespace trackd {

Draft::Result Draft::Apply(const Revert& edit) {
  if (edit.read) {
    ASSIGN_OR_RETURN(const Revert read, edit.read());
    return Apply(read);
  }
  const size_t interfaces = track().interfaces().size();
  const Placement placement = workspace_.FilePlacement();
  EditResult result{.skipped = TakeBack(edit, workspace_)};
  KeepPlacementInUse(edit, placement, workspace_, result.skipped);
  track().ReserveIds(edit.inverse.track.next_ids.value_or(NextIds{}));
  RETURN_IF_ERROR(CheckRoom(track().paths().size(), track().interfaces().size() > interfaces
                                                        ? track().interfaces().size()
                                                        : 0));
  RETURN_IF_ERROR(FitMeshes());
  RETURN_IF_ERROR(CheckVehicleCount());
  return result;
}

Draft::Result Draft::Apply(const Restore& edit) {
  RETURN_IF_ERROR(
      CheckRoom(edit.workspace.track.paths().size(), edit.workspace.track.interfaces().size()));
  const NextIds used = track().next_ids();
  workspace_ = edit.workspace;
  track().ReserveIds(used);
  return EditResult{};
}

}  // namespace trackd
