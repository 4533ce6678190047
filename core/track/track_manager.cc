#include "core/track/track_manager.h"

#include "core/errors/errors.h"
#include "core/track/draft.h"

namespace trackd {

absl::StatusOr<Commit> TrackManager::Apply(const EditBatch& batch, const World& world) {
  if (batch.empty()) return Invalid("edits is empty; a batch needs at least one edit");
  Draft draft(workspace_, world, limits_.max_interfaces);
  Commit commit{.revision = revision_ + 1};
  for (const Edit& edit : batch) {
    absl::StatusOr<EditResult> result =
        std::visit([&](const auto& kind) { return draft.Apply(kind); }, edit);
    if (!result.ok()) {
      if (batch.size() == 1) return result.status();
      return Within(fmt::format("edits[{}]", commit.results.size()), result.status());
    }
    commit.results.push_back(*std::move(result));
  }
  commit.change = draft.workspace().ChangeFrom(workspace_);
  workspace_ = std::move(draft.workspace());
  revision_ = commit.revision;
  return commit;
}

}  // namespace trackd
