#include "client/c/shared_track.h"

#include <limits>

#include "client/c/boundary.h"
#include "core/track/edit/track_manager.h"
#include "core/track/history/zone_revert.h"

namespace trackd {
namespace {

// The server has decided how large the track may be.
constexpr TrackLimits kNoTrackLimits = {std::numeric_limits<std::uint32_t>::max(),
                                        std::numeric_limits<size_t>::max() / 2};

// `next`, with what `local` has changed of `before`. It is the merge that an undo makes.
Workspace WithLocalChanges(const Workspace& before, const Workspace& local, Workspace next) {
  Revert merge{.done = before.ChangeFrom(local), .inverse = local.ChangeFrom(before)};
  if (merge.inverse == Change{}) return next;
  AddZoneEnds(before.track, merge.done.track);
  TrackManager manager(std::move(next), 0, kNoTrackLimits);
  // A merge that fails leaves the session's own.
  manager.Apply({std::move(merge)}, Ground()).IgnoreError();
  return manager.workspace();
}

}  // namespace

absl::Status SharedTrack::Load(Workspace workspace, std::shared_ptr<const TriangleGround> ground) {
  const std::lock_guard lock(writing_);
  TrackRevision next = Draft();
  next.workspace = std::move(workspace);
  next.ground = std::move(ground);
  next.ground_pose = next.pose();
  return Publish(std::move(next));
}

absl::Status SharedTrack::Follow(Workspace workspace, std::uint64_t revision,
                                 std::shared_ptr<const TriangleGround> ground) {
  // The zones that are made here must not get ids that the session will give out.
  workspace.track.ReserveIds({.zone = kIdLimit / 2});
  const std::lock_guard lock(writing_);
  TrackRevision next = Draft();
  next.workspace = followed_ ? WithLocalChanges(*followed_, next.workspace, workspace) : workspace;
  next.session_revision = revision;
  next.ground = std::move(ground);
  next.ground_pose = workspace.track.pose();
  RETURN_IF_ERROR(Publish(std::move(next)));
  followed_ = std::move(workspace);
  return absl::OkStatus();
}

std::shared_ptr<const TrackRevision> SharedTrack::Latest() const {
  const std::lock_guard lock(reading_);
  return latest_;
}

absl::StatusOr<EditResult> SharedTrack::Apply(const Edit& edit) {
  const std::lock_guard lock(writing_);
  TrackRevision next = Draft();
  TrackManager manager(std::move(next.workspace), next.number, kNoTrackLimits);
  ASSIGN_OR_RETURN(Commit commit, manager.Apply({edit}, Ground()));
  next.workspace = manager.workspace();
  if (commit.change != Change{}) RETURN_IF_ERROR(Publish(std::move(next)));
  return std::move(commit.results[0]);
}

absl::Status SharedTrack::SetFrame(std::string_view name) {
  const std::lock_guard lock(writing_);
  TrackRevision next = Draft();
  next.frame_name = name;
  return Publish(std::move(next));
}

TrackRevision SharedTrack::Draft() const {
  const std::shared_ptr<const TrackRevision> latest = Latest();
  return latest != nullptr ? *latest : TrackRevision{.frame_name = first_frame_};
}

absl::Status SharedTrack::Publish(TrackRevision next) {
  ASSIGN_OR_RETURN(next.frame,
                   QueryFrame::Find(next.frame_name, next.workspace.settings.placement));
  // It also keeps the old revision from being freed under the readers' lock.
  const std::shared_ptr<const TrackRevision> before = Latest();
  next.guide = before == nullptr
                   ? std::make_shared<const Guide>(next.workspace.track)
                   : Guide::After(before->guide, before->workspace.vehicles, next.workspace,
                                  next.workspace.ChangeFrom(before->workspace));
  ++next.number;
  auto published = std::make_shared<const TrackRevision>(std::move(next));
  const std::lock_guard lock(reading_);
  latest_ = std::move(published);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const TrackRevision>> LatestOf(const trackd_track* track) {
  if (track == nullptr) return NullArgument("track");
  return track->shared->Latest();
}

}  // namespace trackd
