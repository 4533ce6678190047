#include "server/session/prepared_write.h"

#include <algorithm>
#include <thread>

#include "core/base/interruption.h"
#include "core/base/text.h"
#include "core/world/world.h"
#include "server/import/mesh_data.h"

namespace trackd {
namespace {

absl::StatusOr<std::shared_ptr<const MeshScene>> SceneFor(const MeshEntry& entry,
                                                          const LayerNames& names,
                                                          const Scenes& at_hand, Store& store) {
  for (const auto& scene : at_hand) {
    if (scene->Serves(entry, names)) return scene;
  }
  CheckInterruption();
  for (const auto& scene : at_hand) {
    if (scene->entry().content_hash == entry.content_hash)
      return MeshScene::Build(entry, scene->mesh(), names);
  }
  ASSIGN_OR_RETURN(const std::string bytes, store.GetMesh(entry.content_hash));
  ASSIGN_OR_RETURN(Mesh mesh, DecodeMesh(bytes));
  return MeshScene::Build(entry, std::move(mesh), names);
}

absl::Status CheckUnchanged(const Workspace& workspace, const NewMesh& mesh) {
  const std::string& name = mesh.scene->entry().name;
  if (workspace.FindMesh(name) == mesh.replaces) return absl::OkStatus();
  return Error(reason::kConflict,
               "mesh {} was changed while this one was imported; add it again to replace that",
               Quote(name));
}

absl::Status CheckStillWanted(const Write& write, const View& before) {
  if (!write.expected_epoch.empty() && write.expected_epoch != before.head.epoch) {
    return Error(
        reason::kConflict,
        "expected_epoch is {}, but the session has been replaced or restored; read it again",
        Quote(write.expected_epoch));
  }
  return write.new_mesh != nullptr ? CheckUnchanged(before.workspace, *write.new_mesh)
                                   : absl::OkStatus();
}

// `more_scenes` are at hand besides those of `before` and of the write.
absl::StatusOr<PreparedWrite> ApplyBatch(const SessionContext& context, const Write& write,
                                         const EditBatch& batch, std::shared_ptr<const View> before,
                                         const Scenes& more_scenes) {
  Scenes at_hand = before->world.meshes();
  at_hand.insert(at_hand.end(), more_scenes.begin(), more_scenes.end());
  if (write.new_mesh != nullptr) at_hand.push_back(write.new_mesh->scene);
  TrackManager manager(before->workspace, before->head.revision, context.limits);
  ASSIGN_OR_RETURN(Commit commit, manager.Apply(batch, before->world, write.expected));
  auto after = std::make_shared<View>(View{before->head, manager.workspace()});
  after->head.revision = commit.revision;
  ASSIGN_OR_RETURN(after->world, WorldOf(after->workspace, at_hand, context));
  LetQueriesPass();
  after->guide =
      Guide::After(before->guide, before->workspace.vehicles, after->workspace, commit.change);
  return PreparedWrite{std::move(before), std::move(commit), std::move(after)};
}

absl::StatusOr<PreparedWrite> PlanAndApply(const SessionContext& context, const Write& write,
                                           std::shared_ptr<const View> before,
                                           const Scenes& more_scenes) {
  RETURN_IF_ERROR(CheckStillWanted(write, *before));
  const auto& plan = write.slow_plan ? write.slow_plan : write.plan;
  ASSIGN_OR_RETURN(const EditBatch planned, plan ? plan(*before) : EditBatch());
  return ApplyBatch(context, write, plan ? planned : write.batch, std::move(before), more_scenes);
}

absl::Status TooEarly() { return Error(kPreparedTooEarly, "the session has changed meanwhile"); }

// Which step an undo or a redo takes back depends on all of its author's commits.
absl::Status CheckSameStep(Store& store, const Write& write, const View& then, const View& now) {
  v1::Commit latest;
  RETURN_IF_ERROR(store.ScanCommits(now.head, write.author, [&](std::string_view info) {
    std::ignore = latest.ParseFromArray(info.data(), static_cast<int>(info.size()));
    return false;
  }));
  return latest.revision() > then.head.revision ? TooEarly() : absl::OkStatus();
}

// A line is made for the interfaces that there were, in their order: it would be mirrored on a
// track that has been reversed, and have holes on one that has been resampled. So is a zone.
absl::Status CheckSameInterfaces(const View& then, const View& now) {
  const TrackChange meanwhile = now.workspace.track.ChangeFrom(then.workspace.track);
  const bool same =
      !meanwhile.next_ids && meanwhile.paths.empty() && then.layout().KeepsOrder(meanwhile);
  return same ? absl::OkStatus() : TooEarly();
}

}  // namespace

absl::StatusOr<World> WorldOf(const Workspace& workspace, const Scenes& at_hand,
                              const SessionContext& context) {
  Scenes scenes;
  for (const auto& [name, entry] : workspace.meshes) {
    ASSIGN_OR_RETURN(scenes.emplace_back(),
                     SceneFor(entry, workspace.settings.layer_names, at_hand, context.store));
  }
  return World(std::move(scenes), &context.metrics.rays());
}

bool IsSlow(const Write& write) {
  return write.slow_plan || std::ranges::any_of(write.batch, [](const Edit& edit) {
           return std::holds_alternative<UpdateMesh>(edit) || std::holds_alternative<Restore>(edit);
         });
}

absl::StatusOr<PreparedWrite> PrepareWrite(const SessionContext& context, const Write& write,
                                           std::shared_ptr<const View> before) {
  return PlanAndApply(context, write, std::move(before), {});
}

absl::StatusOr<PreparedWrite> RebaseWrite(const SessionContext& context, const Write& write,
                                          const PreparedWrite& prepared,
                                          std::shared_ptr<const View> now) {
  const Scenes& scenes = prepared.after->world.meshes();
  if (!write.slow_plan) return PlanAndApply(context, write, std::move(now), scenes);
  RETURN_IF_ERROR(CheckStillWanted(write, *now));
  const bool takes_back =
      write.kind == v1::Commit::KIND_UNDO || write.kind == v1::Commit::KIND_REDO;
  if (takes_back) RETURN_IF_ERROR(CheckSameStep(context.store, write, *prepared.before, *now));
  if (!takes_back || !prepared.commit.change.track.zones.empty())
    RETURN_IF_ERROR(CheckSameInterfaces(*prepared.before, *now));

  // Taking back the inverse makes the change, wherever the values are still those that it replaces.
  EditBatch merge;
  merge.emplace_back(Revert{.done = prepared.commit.inverse, .inverse = prepared.commit.change});
  ASSIGN_OR_RETURN(PreparedWrite merged, ApplyBatch(context, write, merge, std::move(now), scenes));
  const std::vector<Skipped> skipped = std::move(merged.commit.results[0].skipped);
  // Such as the order of the whole track, or a setting that the plan went by.
  const auto is_of_whole_session = [](const Skipped& one) {
    return one.iface == kNoInterface && one.path == kNoPath;
  };
  if (std::ranges::any_of(skipped, is_of_whole_session)) return TooEarly();
  merged.commit.results = prepared.commit.results;
  std::vector<Skipped>& all = merged.commit.results.back().skipped;
  all.insert(all.end(), skipped.begin(), skipped.end());
  return merged;
}

void LetQueriesPass() { std::this_thread::yield(); }

}  // namespace trackd
