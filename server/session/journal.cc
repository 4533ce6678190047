#include "server/session/journal.h"

#include "core/errors/errors.h"
#include "proto/change_codec.h"

namespace trackd {
namespace {

// What a record costs beyond its bytes, so that a long run of tiny commits counts too.
constexpr size_t kRecordOverheadBytes = 128;
constexpr size_t kLeastLogBytes = 256 << 10;

size_t CostOf(const Parts& record) {
  size_t bytes = kRecordOverheadBytes;
  for (const std::string& part : record) bytes += part.size();
  return bytes;
}

}  // namespace

Parts EncodeRecord(const Change& change) {
  Parts record;
  EncodeInParts(change,
                [&](const v1::Change& part) { record.push_back(part.SerializeAsString()); });
  return record;
}

absl::Status ApplyRecord(const Parts& record, Workspace& workspace) {
  Change change;
  for (const std::string& bytes : record) {
    v1::Change part;
    if (!part.ParseFromString(bytes))
      return Error(reason::kStoreDamaged, "a stored record cannot be parsed");
    DecodePart(part, change);
  }
  workspace.Apply(change);
  return absl::OkStatus();
}

void SnapshotPolicy::NoteSnapshot(const Parts& snapshot) {
  snapshot_bytes_ = CostOf(snapshot);
  log_bytes_ = 0;
}

void SnapshotPolicy::NoteCommit(const Parts& commit) { log_bytes_ += CostOf(commit); }

bool SnapshotPolicy::Due() const { return log_bytes_ > std::max(snapshot_bytes_, kLeastLogBytes); }

}  // namespace trackd
