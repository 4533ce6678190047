// Workspaces and changes as the store's records.
#pragma once

#include "core/track/workspace.h"
#include "server/store/store.h"

namespace trackd {

Parts EncodeRecord(const Change& change);

// Applies a record to `workspace`. DATA_LOSS if it cannot be parsed.
absl::Status ApplyRecord(const Parts& record, Workspace& workspace);

// Says when a snapshot is worth writing: once replaying the log would cost more than reading one.
// So snapshots take no more writing than the log does, and a load reads a bounded multiple of the
// session's size.
class SnapshotPolicy {
 public:
  void NoteSnapshot(const Parts& snapshot);
  void NoteCommit(const Parts& commit);
  bool Due() const;

 private:
  size_t snapshot_bytes_ = 0;
  size_t log_bytes_ = 0;
};

}  // namespace trackd
