// One revision of a track, made ready for drivers' queries. It owns all that is derived from the
// track: the road with its indexes, the speed envelope of each vehicle and line in use, and the
// walls that casts hit. An edit makes a new guide, which shares what the edit left alone.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/interruption.h"
#include "core/ground/wall.h"
#include "core/road/queries/driver_queries.h"
#include "core/track/model/workspace.h"

namespace trackd {

class Walls;

// Points and directions are in world space. drive_service.proto describes each field.
struct SpeedQuery {
  struct Station {
    PathId path{};  // kNoPath means the main path.
    double station_m = 0;
  };

  Vec3 position;
  Profile profile;
  std::uint64_t hint = 0;
  std::optional<Station> hint_station;  // Used if there is no `hint`.
  double look_ahead_m = 0;
  std::optional<Vec3> forward;
  std::optional<Vec3> target;
  double straight_within_rad = kDefaultStraightWithinRad;
  std::optional<PreviewOptions> preview;
  bool with_surface = false;
};

struct SpeedAnswer {
  Nearest nearest;
  double target_speed_mps = 0;
  PathId path{};
  double station_m = 0;
  double lateral_m = 0;
  double height_m = 0;
  WallGaps walls;
  Vec3 direction;
  double curvature_per_m = 0;
  Aim aim;
  std::optional<Steering> steering;
  std::vector<PreviewSample> preview;
  double preview_reach_m = 0;
  std::uint64_t hint = 0;
  std::optional<RoadSurface> surface;
};

// It serves the track in any pose. Its answers depend on the track alone, and not on the edits by
// which it was reached. Thread-safe.
class Guide {
 public:
  // Builds the envelope of the default profile, so that drivers don't wait for it, unless it is
  // very large.
  explicit Guide(Track track);

  // The guide to `track`, which `change` made from the track of `earlier`. It has ready the
  // envelopes that were lately asked for, and keeps whatever the change leaves as it was.
  static std::shared_ptr<const Guide> After(const std::shared_ptr<const Guide>& earlier,
                                            const Track& track, const TrackChange& change);

  // The same for a change of a whole workspace, whose vehicles were `before`.
  static std::shared_ptr<const Guide> After(const std::shared_ptr<const Guide>& earlier,
                                            const Vehicles& before, const Workspace& workspace,
                                            const Change& change);

  const Road& road() const { return road_; }

  // Never null, and they last as long as the guide. The first call builds them, so that edits do
  // not pay for it. Pass Walls::BuildShared: the guide itself needs no ray tracer. Fails as
  // WallQuads() and `build` do.
  using WallBuilder = absl::StatusOr<std::shared_ptr<const Walls>> (*)(std::span<const Wall>);
  absl::StatusOr<const Walls*> walls(WallBuilder build) const;

  // Each is FAILED_PRECONDITION if the track has no interfaces. Those that need an envelope are
  // RESOURCE_EXHAUSTED if it would be over its budget.
  absl::StatusOr<RouteView> RouteViewFor(const Route& route) const;
  absl::StatusOr<DriverQueries> QueriesFor(const Pose& pose, const Profile& profile) const;
  absl::StatusOr<SpeedAnswer> Answer(const Pose& pose, const SpeedQuery& query) const;

  // QueriesFor() for a request that has several profiles. `admit` is called before an envelope is
  // built. It must have called Admit() once for all of the profiles, and return that status.
  absl::StatusOr<DriverQueries> QueriesFor(const Pose& pose, const Profile& profile,
                                           StatusFunction admit) const;

  // See EnvelopeCache::Admit(). The profiles' lines must be valid.
  absl::StatusOr<Capacity::Share> Admit(std::span<const Profile> profiles) const {
    return envelopes_.Admit(road_, profiles);
  }

 private:
  // `made` is room for what differs between the two roads.
  Guide(Track track, const Guide& earlier, const TrackChange& change, LayoutChange& made);

  void BuildDefaultEnvelope(size_t allowance_bytes);

  Road road_;
  EnvelopeCache envelopes_;
  mutable std::once_flag walls_built_;
  mutable absl::StatusOr<std::shared_ptr<const Walls>> walls_;
};

}  // namespace trackd
