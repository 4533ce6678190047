#include "server/session/journal.h"

#include "core/base/errors.h"
#include "proto/codec/change_codec.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

// What a record costs beyond its bytes, so that a long run of tiny commits counts too.
constexpr size_t kRecordOverheadBytes = 128;
constexpr size_t kLeastLogBytes = 256 << 10;

size_t CostOf(const Parts& record) { return kRecordOverheadBytes + BytesOf(record); }

}  // namespace

size_t BytesOf(const Parts& record) {
  size_t bytes = 0;
  for (const std::string& part : record) bytes += part.size();
  return bytes;
}

Parts EncodeRecord(const Change& change) {
  Parts record;
  EncodeInParts(change,
                [&](const v1::Change& part) { record.push_back(part.SerializeAsString()); });
  return record;
}

Snapshot EncodeSnapshot(const Workspace& workspace) {
  Snapshot snapshot{EncodeRecord(workspace.Snapshot())};
  for (const auto& [name, mesh] : workspace.meshes) snapshot.meshes.push_back({mesh.content_hash});
  return snapshot;
}

absl::StatusOr<Change> DecodeRecord(const Parts& record) {
  Change change;
  for (const std::string& bytes : record) {
    v1::Change part;
    if (!part.ParseFromString(bytes))
      return Error(reason::kStoreDamaged, "a stored record cannot be parsed");
    DecodePart(part, change);
  }
  return change;
}

absl::Status ApplyRecord(const Parts& record, Workspace& workspace) {
  ASSIGN_OR_RETURN(const Change change, DecodeRecord(record));
  workspace.Apply(change);
  return absl::OkStatus();
}

void CompactionPolicy::NoteSnapshot(const Parts& snapshot) {
  snapshot_bytes_ = CostOf(snapshot);
  log_bytes_ = commits_ = 0;
}

void CompactionPolicy::NoteCommit(const Parts& change, size_t mesh_bytes) {
  log_bytes_ += CostOf(change) + mesh_bytes;
  ++commits_;
}

bool CompactionPolicy::Due(const Retention& keep) const {
  return log_bytes_ > std::min<size_t>(std::max(snapshot_bytes_, kLeastLogBytes), keep.bytes / 2) ||
         commits_ >= keep.commits;
}

}  // namespace trackd
