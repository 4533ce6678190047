// The one way to change a track. It takes a batch of edits, applies all of them or none, and gives
// back the difference as a numbered commit. It knows nothing of sessions, the network or the disk,
// so a game or a tool can use it directly.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/ground/ground.h"
#include "core/track/model/edits.h"
#include "core/track/model/track_limits.h"
#include "core/track/model/workspace.h"

namespace trackd {

struct Commit {
  std::uint64_t revision = 0;
  Change change;
  Change inverse;                   // What would turn the result back. See AddZoneEnds().
  std::vector<EditResult> results;  // One for each edit of the batch.
};

// Turns batches of edits into revisions of a workspace. Not thread-safe. Copies are cheap, so a
// caller that may have to take a batch back applies it to a copy.
class TrackManager {
 public:
  TrackManager() = default;
  TrackManager(Workspace workspace, std::uint64_t revision, TrackLimits limits)
      : workspace_(std::move(workspace)), revision_(revision), limits_(limits) {}

  // Applies the whole batch as one revision, or none of it. Snaps are cast against `ground`.
  absl::StatusOr<Commit> Apply(const EditBatch& batch, const Ground& ground,
                               const Expectations& expected = {});

  const Workspace& workspace() const { return workspace_; }
  std::uint64_t revision() const { return revision_; }

 private:
  absl::Status Check(const Expectations& expected) const;

  Workspace workspace_;
  std::uint64_t revision_ = 0;
  TrackLimits limits_;
};

}  // namespace trackd
