// Workspaces and changes as the store's records.
#pragma once

#include "core/track/model/workspace.h"
#include "server/store/store.h"

namespace trackd {

size_t BytesOf(const Parts& record);

Parts EncodeRecord(const Change& change);
Snapshot EncodeSnapshot(const Workspace& workspace);

// DATA_LOSS if it cannot be parsed.
absl::StatusOr<Change> DecodeRecord(const Parts& record);
absl::Status ApplyRecord(const Parts& record, Workspace& workspace);

// Says when to write a snapshot and trim the log: once replaying the log would cost more than
// reading a snapshot, so that snapshots take no more writing than the log does, or once the log
// may have grown to twice what is to be kept.
class CompactionPolicy {
 public:
  void NoteSnapshot(const Parts& snapshot);
  void NoteCommit(const Parts& change, size_t mesh_bytes = 0);
  bool Due(const Retention& keep) const;

 private:
  size_t snapshot_bytes_ = 0;
  size_t log_bytes_ = 0;
  size_t commits_ = 0;
};

}  // namespace trackd
