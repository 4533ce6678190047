// What a trackd_track is: a series of immutable revisions, as a session is on the server. A tick
// takes the latest and reads only that, so it never waits for a change.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "client/c/trackd.h"
#include "core/geometry/query_frame.h"
#include "core/ground/triangle_ground.h"
#include "core/road/queries/guide.h"
#include "core/track/model/edits.h"

namespace trackd {

struct TrackRevision {
  const Pose& pose() const { return workspace.track.pose(); }

  std::uint64_t number = 0;
  std::uint64_t session_revision = 0;
  Workspace workspace;
  std::shared_ptr<const Guide> guide;            // Never null.
  std::shared_ptr<const TriangleGround> ground;  // Null if there is none.
  Pose ground_pose;                              // The track's pose that the ground was made for.
  std::string frame_name;
  QueryFrame frame;
};

// Thread-safe.
class SharedTrack {
 public:
  // What keeps a live track up to date.
  class Link {
   public:
    virtual ~Link() = default;
    virtual bool connected() const = 0;
  };

  // It has no revision until one of the next two has succeeded.
  explicit SharedTrack(std::string frame) : first_frame_(std::move(frame)) {}

  absl::Status Load(Workspace workspace, std::shared_ptr<const TriangleGround> ground);

  // Takes a session's next revision. The changes that were made here stay, wherever the session has
  // not changed the same values.
  absl::Status Follow(Workspace workspace, std::uint64_t revision,
                      std::shared_ptr<const TriangleGround> ground);

  std::shared_ptr<const TrackRevision> Latest() const;

  absl::StatusOr<EditResult> Apply(const Edit& edit);
  absl::Status SetFrame(std::string_view name);

  // Set it before the track is shared. It ends before the rest of the track does.
  void set_link(std::unique_ptr<Link> link) { link_ = std::move(link); }
  bool connected() const { return link_ != nullptr && link_->connected(); }

 private:
  // A copy of the latest, or else of nothing.
  TrackRevision Draft() const;

  // Gives `next` its number, guide and frame, and makes it the latest.
  absl::Status Publish(TrackRevision next);

  const std::string first_frame_;
  std::mutex writing_;
  std::optional<Workspace> followed_;  // The session's own.
  mutable std::mutex reading_;
  std::shared_ptr<const TrackRevision> latest_;
  std::unique_ptr<Link> link_;
};

// An error if the handle is null.
absl::StatusOr<std::shared_ptr<const TrackRevision>> LatestOf(const trackd_track* track);

}  // namespace trackd

struct trackd_track {
  std::shared_ptr<trackd::SharedTrack> shared;
};
