// What becomes of a session's placement when the file that decided it is taken back.
#pragma once

#include <vector>

#include "core/track/model/edits.h"

namespace trackd {

// `workspace` has had `edit` applied, and its placement in force was `before` until then. That is
// put back, and listed in `skipped`, if meshes or interfaces remain that came later and follow it.
void KeepPlacementInUse(const Revert& edit, const Placement& before, Workspace& workspace,
                        std::vector<Skipped>& skipped);

}  // namespace trackd
