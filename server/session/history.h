// A session's past, read from the store.
#pragma once

#include <string>

#include "core/track/model/edits.h"
#include "server/session/view.h"

namespace trackd {

namespace v1 {
class Version;
}

struct PastWorkspace {
  std::uint64_t revision = 0;
  Workspace workspace;
};

// The session at `version`, which may be empty for `now` itself. A revision is reached by undoing
// the commits since, so reading it costs what they did.
absl::StatusOr<PastWorkspace> WorkspaceAt(Store& store, const View& now,
                                          const v1::Version& version);

// The edits that take back an author's latest step, or its latest undo. Each author's stacks follow
// from the log alone, so they outlast a restart. The edits read from `store` as they are applied.
absl::StatusOr<EditBatch> PlanUndo(Store& store, const SessionHead& head,
                                   const std::string& author);
absl::StatusOr<EditBatch> PlanRedo(Store& store, const SessionHead& head,
                                   const std::string& author);

}  // namespace trackd
