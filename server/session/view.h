// What a query reads. Each commit publishes a new view, so a reader needs no lock and never sees
// half an edit.
#pragma once

#include <memory>

#include "core/road/queries/guide.h"
#include "core/track/model/workspace.h"
#include "core/world/world.h"
#include "server/store/store.h"

namespace trackd {

// One revision of a session, with all that queries need. Immutable and thread-safe.
struct View {
  SessionHead head;
  Workspace workspace;
  World world;
  std::shared_ptr<const Guide> guide;  // Never null. Shared by revisions with the same paths.

  const Layout& layout() const { return guide->road(); }
  const Pose& pose() const { return workspace.track.pose(); }
};

}  // namespace trackd
