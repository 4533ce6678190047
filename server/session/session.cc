#include "server/session/session.h"

#include "absl/time/clock.h"
#include "core/errors/errors.h"
#include "core/text/text.h"
#include "server/import/mesh_data.h"
#include "server/telemetry/log.h"

namespace trackd {
namespace {

using Scenes = std::vector<std::shared_ptr<const MeshScene>>;

absl::StatusOr<std::shared_ptr<const MeshScene>> SceneFor(const MeshEntry& entry,
                                                          const LayerNames& names,
                                                          const Scenes& at_hand, Store& store) {
  for (const auto& scene : at_hand) {
    if (scene->Serves(entry, names)) return scene;
  }
  for (const auto& scene : at_hand) {
    if (scene->entry().content_hash == entry.content_hash)
      return MeshScene::Build(entry, scene->mesh(), names);
  }
  ASSIGN_OR_RETURN(const std::string bytes, store.GetMesh(entry.content_hash));
  ASSIGN_OR_RETURN(Mesh mesh, DecodeMesh(bytes));
  return MeshScene::Build(entry, std::move(mesh), names);
}

absl::StatusOr<World> WorldOf(const Workspace& workspace, const Scenes& at_hand,
                              const SessionContext& context) {
  Scenes scenes;
  for (const auto& [name, entry] : workspace.meshes) {
    ASSIGN_OR_RETURN(scenes.emplace_back(),
                     SceneFor(entry, workspace.settings.layer_names, at_hand, context.store));
  }
  return World(std::move(scenes), &context.metrics.rays());
}

absl::Status CheckUnchanged(const Workspace& workspace, const NewMesh& mesh) {
  const std::string& name = mesh.scene->entry().name;
  if (workspace.FindMesh(name) == mesh.replaces) return absl::OkStatus();
  return Error(reason::kConflict,
               "mesh {} was changed while this one was imported; add it again to replace that",
               Quote(name));
}

}  // namespace

absl::StatusOr<std::shared_ptr<Session>> Session::Load(const SessionContext& context,
                                                       const std::string& name) {
  auto view = std::make_shared<View>();
  SnapshotPolicy snapshots;
  bool first = true;
  ASSIGN_OR_RETURN(view->head, context.store.Load(name, [&](const Parts& record) {
    if (std::exchange(first, false)) {
      snapshots.NoteSnapshot(record);
    } else {
      snapshots.NoteCommit(record);
    }
    return ApplyRecord(record, view->workspace);
  }));
  if (const absl::Status status = view->workspace.track.Check(); !status.ok()) {
    return Error(reason::kStoreDamaged, "the stored track is damaged: {}", MessageOf(status));
  }
  ASSIGN_OR_RETURN(view->world, WorldOf(view->workspace, {}, context));
  view->guide = std::make_shared<Guide>(view->workspace.track);
  return std::shared_ptr<Session>(new Session(context, std::move(view), snapshots));
}

std::shared_ptr<const View> Session::Current() const {
  const absl::ReaderMutexLock lock(&view_mutex_);
  return view_;
}

absl::StatusOr<std::shared_ptr<const View>> Session::AtLeast(std::uint64_t min_revision) const {
  constexpr absl::Duration kPatience = absl::Seconds(1);
  const absl::ReaderMutexLock lock(&view_mutex_);
  const auto reached = [&]() ABSL_SHARED_LOCKS_REQUIRED(view_mutex_) {
    return view_->head.revision >= min_revision;
  };
  if (reached() || view_mutex_.AwaitWithTimeout(absl::Condition(&reached), kPatience)) return view_;
  return Error(reason::kRevisionNotReached,
               "min_revision is {}, but the session is at {}; check its epoch, or try again",
               min_revision, view_->head.revision);
}

absl::StatusOr<Session::Edited> Session::Edit(const EditBatch& batch, const NewMesh* new_mesh) {
  const absl::MutexLock lock(&write_mutex_);
  const absl::Time started = absl::Now();
  const std::shared_ptr<const View> before = Current();
  Scenes at_hand = before->world.meshes();
  std::vector<MeshBlob> blobs;
  if (new_mesh != nullptr) {
    RETURN_IF_ERROR(CheckUnchanged(before->workspace, *new_mesh));
    at_hand.push_back(new_mesh->scene);
    blobs.push_back({new_mesh->scene->entry().content_hash, new_mesh->bytes});
  }
  TrackManager manager(before->workspace, before->head.revision, context_.limits);
  ASSIGN_OR_RETURN(Commit commit, manager.Apply(batch, before->world));

  // All that can fail comes before the commit is durable.
  auto after = std::make_shared<View>(View{before->head, manager.workspace(), {}, before->guide});
  after->head.revision = commit.revision;
  after->head.updated = context_.clock();
  ASSIGN_OR_RETURN(after->world, WorldOf(after->workspace, at_hand, context_));
  after->guide = Guide::After(before->guide, after->workspace.track, commit.change.track);
  const Parts record = EncodeRecord(commit.change);
  if (absl::Status status = context_.store.Append(after->head, record, blobs); !status.ok()) {
    if (absl::IsAborted(status)) stale_ = true;
    return status;
  }
  {
    const absl::MutexLock publish(&view_mutex_);
    view_ = after;
  }
  context_.metrics.RecordCommit(absl::Now() - started);
  snapshots_.NoteCommit(record);
  SnapshotIfDue(*after);
  return Edited{std::move(after), std::move(commit.results)};
}

void Session::SnapshotIfDue(const View& view) {
  if (!snapshots_.Due()) return;
  const Parts snapshot = EncodeRecord(view.workspace.Snapshot());
  // The log is whole without it, so after a failure the next try waits its usual turn.
  snapshots_.NoteSnapshot(snapshot);
  if (const absl::Status status = context_.store.PutSnapshot(view.head, snapshot); !status.ok()) {
    Log(LogLevel::kWarning, "snapshot_failed",
        {{"session", view.head.name}, {"error", MessageOf(status)}});
  }
}

}  // namespace trackd
