#include "core/track/edit/track_manager.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/track/edit/draft.h"
#include "core/track/history/zone_revert.h"

namespace trackd {

absl::Status TrackManager::Check(const Expectations& expected) const {
  if (expected.revision.value_or(revision_) != revision_) {
    return Error(reason::kConflict,
                 "expected_revision is {}, but the track is at {}; read it again",
                 *expected.revision, revision_);
  }
  for (const auto& [id, revision] : expected.interfaces) {
    const Link* link = workspace_.track.interfaces().Find(id);
    if (link == nullptr)
      return Error(reason::kConflict, "interface {} no longer exists; read the track again",
                   Number(id));
    if (link->revision > revision) {
      return Error(reason::kConflict,
                   "interface {} changed in revision {}, after the expected {}; read it again",
                   Number(id), link->revision, revision);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Commit> TrackManager::Apply(const EditBatch& batch, const Ground& ground,
                                           const Expectations& expected) {
  RETURN_IF_ERROR(Check(expected));
  if (batch.empty()) return Invalid("edits is empty; a batch needs at least one edit");
  Draft draft(workspace_, ground, limits_);
  Commit commit{.revision = revision_ + 1};
  for (const Edit& edit : batch) {
    CheckInterruption();
    absl::StatusOr<EditResult> result = draft.ApplyWithinLimits(edit);
    if (!result.ok()) {
      if (batch.size() == 1) return result.status();
      return Within(fmt::format("edits[{}]", commit.results.size()), result.status());
    }
    commit.results.push_back(*std::move(result));
  }
  RETURN_IF_ERROR(draft.Finish(workspace_));
  draft.workspace().track.StampChanges(workspace_.track, commit.revision);
  commit.change = draft.workspace().ChangeFrom(workspace_);
  commit.inverse = workspace_.ChangeFrom(draft.workspace());
  AddZoneEnds(workspace_.track, commit.inverse.track);
  workspace_ = std::move(draft.workspace());
  revision_ = commit.revision;
  return commit;
}

}  // namespace trackd
