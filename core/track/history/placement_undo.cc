#include "core/track/history/placement_undo.h"

#include <algorithm>

#include "core/geometry/frame.h"

namespace trackd {

void KeepPlacementInUse(const Revert& edit, const Placement& before, Workspace& workspace,
                        std::vector<Skipped>& skipped) {
  const std::vector<InterfaceId>& created = edit.inverse.track.deleted_interfaces;
  const bool was_mesh = !edit.done.meshes.empty();
  if (!edit.done.settings || before.frame.empty() || (!was_mesh && created.empty())) return;
  if (PlaceAlike(before, workspace.FilePlacement())) return;

  bool in_use = std::ranges::any_of(workspace.meshes, [&](const auto& named) {
    return std::ranges::count(edit.inverse.meshes, named.second) == 0;
  });
  // A mesh decides the placement only while there is no track, and ids only rise.
  for (const auto& [id, chain] : workspace.track.paths()) {
    workspace.track.ForEachIn(chain, [&](const Link& link) {
      in_use = in_use || created.empty() || link.interface.id >= created.front();
    });
  }
  if (!in_use) return;
  workspace.settings.placement = before;
  skipped.push_back({.field = "settings.placement"});
}

}  // namespace trackd
