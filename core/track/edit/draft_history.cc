// Edits that go back to earlier values.
#include <algorithm>

#include "core/base/errors.h"
#include "core/geometry/frame.h"
#include "core/track/edit/draft.h"
#include "core/track/history/revert.h"

namespace trackd {
namespace {

// The first file of a session decides how later ones are placed, so undoing its import also undoes
// the placement. This puts the placement back to `before`, and lists it in `skipped`, if meshes or
// interfaces remain that came later and follow it. `workspace` has had `edit` applied.
void KeepPlacementInUse(const Revert& edit, const Placement& before, Workspace& workspace,
                        std::vector<Skipped>& skipped) {
  const std::vector<InterfaceId>& created = edit.inverse.track.deleted_interfaces;
  const bool was_mesh = !edit.done.meshes.empty();
  if (!edit.done.settings || before.frame.empty() || (!was_mesh && created.empty())) return;
  if (PlaceAlike(before, workspace.settings.placement)) return;

  bool in_use = std::ranges::any_of(workspace.meshes, [&](const auto& named) {
    return std::ranges::count(edit.inverse.meshes, named.second) == 0;
  });
  // Any track may lie by a mesh. Ids only rise, so an import's are the lowest that lie by it.
  for (const auto& [id, chain] : workspace.track.paths()) {
    workspace.track.ForEachIn(chain, [&](const Link& link) {
      in_use = in_use || created.empty() || link.iface.id >= created.front();
    });
  }
  if (!in_use) return;
  workspace.settings.placement = before;
  skipped.push_back({.field = "settings.placement"});
}

}  // namespace

Draft::Result Draft::Apply(const Revert& edit) {
  if (edit.read) {
    ASSIGN_OR_RETURN(const Revert read, edit.read());
    return Apply(read);
  }
  const size_t interfaces = track().interfaces().size();
  const Placement placement = workspace_.settings.placement;
  ReleaseTrack();
  track().ReserveIds(edit.inverse.track.next_ids.value_or(NextIds{}));
  EditResult result{.skipped = TakeBack(edit, workspace_)};
  KeepPlacementInUse(edit, placement, workspace_, result.skipped);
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
  ReleaseTrack();
  workspace_ = edit.workspace;
  track().ReserveIds(used);
  return EditResult{};
}

}  // namespace trackd
