#include "server/session/history.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/base/text.h"
#include "proto/codec/reasons.h"
#include "server/session/journal.h"
#include "trackd/v1/change.pb.h"

namespace trackd {
namespace {

absl::StatusOr<std::uint64_t> RevisionOf(Store& store, const SessionHead& head,
                                         const v1::Version& version) {
  if (version.kind_case() == v1::Version::KIND_NOT_SET) return head.revision;
  if (version.kind_case() == v1::Version::kRevision) {
    if (version.revision() <= head.revision) return version.revision();
    return Error(reason::kRevisionNotKept, "revision {} is yet to come; the session is at {}",
                 version.revision(), head.revision);
  }
  ASSIGN_OR_RETURN(const std::vector<Checkpoint> checkpoints, store.ListCheckpoints(head));
  for (const Checkpoint& checkpoint : checkpoints) {
    if (checkpoint.name == version.checkpoint()) return checkpoint.revision;
  }
  return UnknownCheckpoint(version.checkpoint());
}

// Calls `visit` for an author's commits, newest first, until it returns false.
absl::Status ScanOwn(Store& store, const SessionHead& head, const std::string& author,
                     absl::FunctionRef<bool(const v1::Commit&)> visit) {
  v1::Commit commit;
  return store.ScanCommits(head, author, [&](std::string_view info) {
    return commit.ParseFromArray(info.data(), static_cast<int>(info.size())) && visit(commit);
  });
}

absl::StatusOr<Revert> ReadRevert(Store& store, const SessionHead& head, std::uint64_t revision) {
  ASSIGN_OR_RETURN(const LoggedCommit logged, store.ReadCommit(head, revision));
  Revert revert;
  ASSIGN_OR_RETURN(revert.done, DecodeRecord(logged.change));
  ASSIGN_OR_RETURN(revert.inverse, DecodeRecord(logged.inverse));
  return revert;
}

// A gesture may have thousands of large commits, so each is read only when it is taken back.
EditBatch RevertsOf(Store& store, const SessionHead& head,
                    const std::vector<std::uint64_t>& revisions) {
  EditBatch batch;
  batch.reserve(revisions.size());
  for (const std::uint64_t revision : revisions)
    batch.emplace_back(
        Revert{.read = [&store, head, revision] { return ReadRevert(store, head, revision); }});
  return batch;
}

}  // namespace

absl::StatusOr<PastWorkspace> WorkspaceAt(Store& store, const View& now,
                                          const v1::Version& version) {
  ASSIGN_OR_RETURN(const std::uint64_t wanted, RevisionOf(store, now.head, version));
  PastWorkspace past{now.head.revision, now.workspace};
  if (wanted == past.revision) return past;
  const absl::StatusOr<Parts> checkpoint = store.ReadCheckpoint(now.head, wanted);
  if (checkpoint.ok()) {
    past = {wanted, {}};
    RETURN_IF_ERROR(ApplyRecord(*checkpoint, past.workspace));
    return past;
  }
  if (!absl::IsOutOfRange(checkpoint.status())) return checkpoint.status();
  // The oldest commit is the first to go, so it is tried before the work of all the others.
  absl::Status status = store.ReadCommit(now.head, wanted + 1).status();
  for (; status.ok() && past.revision > wanted; --past.revision) {
    CheckInterruption();
    const absl::StatusOr<LoggedCommit> logged = store.ReadCommit(now.head, past.revision);
    status = logged.ok() ? ApplyRecord(logged->inverse, past.workspace) : logged.status();
  }
  if (absl::IsOutOfRange(status)) {
    return Error(reason::kRevisionNotKept,
                 "revision {} is no longer kept; the log and the checkpoints list those that are",
                 wanted);
  }
  if (!status.ok()) return status;
  return past;
}

absl::StatusOr<EditBatch> PlanUndo(Store& store, const SessionHead& head,
                                   const std::string& author) {
  // Going back through the log, each undo cancels the next step that is met.
  std::vector<std::uint64_t> step;
  std::string gesture;
  int undone = 0;
  RETURN_IF_ERROR(ScanOwn(store, head, author, [&](const v1::Commit& commit) {
    const bool continues = !gesture.empty() && commit.gesture() == gesture;
    if (!step.empty() && !continues) return false;
    gesture = commit.gesture();
    if (continues && step.empty()) return true;  // More of a step that is undone.
    if (commit.kind() == v1::Commit::KIND_UNDO) {
      ++undone;
    } else if (undone > 0) {
      --undone;
    } else {
      step.push_back(commit.revision());
    }
    return true;
  }));
  if (step.empty())
    return Error(reason::kNothingToUndo, "{} has nothing to undo in the history that is kept",
                 Quote(author));
  return RevertsOf(store, head, step);
}

absl::StatusOr<EditBatch> PlanRedo(Store& store, const SessionHead& head,
                                   const std::string& author) {
  std::vector<std::uint64_t> step;
  int redone = 0;
  RETURN_IF_ERROR(ScanOwn(store, head, author, [&](const v1::Commit& commit) {
    if (commit.kind() != v1::Commit::KIND_UNDO && commit.kind() != v1::Commit::KIND_REDO)
      return false;
    redone += commit.kind() == v1::Commit::KIND_REDO ? 1 : -1;
    if (redone < 0) step.push_back(commit.revision());
    return step.empty();
  }));
  if (step.empty())
    return Error(reason::kNothingToRedo, "{} has nothing to redo; a change after an undo ends that",
                 Quote(author));
  return RevertsOf(store, head, step);
}

}  // namespace trackd
