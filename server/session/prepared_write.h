// Working out the revision that a write would make. None of this touches the session or writes to
// the store, so a slow write does it before it takes the session's write lock.
#pragma once

#include <memory>
#include <vector>

#include "core/base/errors.h"
#include "core/world/world.h"
#include "server/session/session.h"

namespace trackd {

// A prepared write does not fit the commits that came meanwhile. No client sees this: the write is
// prepared again.
inline constexpr Reason kPreparedTooEarly{absl::StatusCode::kAborted, "PREPARED_TOO_EARLY"};

struct PreparedWrite {
  std::shared_ptr<const View> before;
  Commit commit;
  std::shared_ptr<View> after;
};

using Scenes = std::vector<std::shared_ptr<const MeshScene>>;

// Indexes only those meshes for which none of `at_hand` serves.
absl::StatusOr<World> WorldOf(const Workspace& workspace, const Scenes& at_hand,
                              const SessionContext& context);

// Whether the write has a slow plan, or may have to index a mesh.
bool IsSlow(const Write& write);

// Plans the write, applies it to `before`, and builds the view of the result.
absl::StatusOr<PreparedWrite> PrepareWrite(const SessionContext& context, const Write& write,
                                           std::shared_ptr<const View> before);

// The same write on top of `now`, which is later than `prepared.before`. A slow plan is not made
// again: its result is merged field by field, and a field that was changed meanwhile stays as it
// is.
absl::StatusOr<PreparedWrite> RebaseWrite(const SessionContext& context, const Write& write,
                                          const PreparedWrite& prepared,
                                          std::shared_ptr<const View> now);

// Linux often wakes a query's thread on the core that a commit is using, even beside an idle one,
// and lets it wait. So a commit offers its core between its stages.
void LetQueriesPass();

}  // namespace trackd
