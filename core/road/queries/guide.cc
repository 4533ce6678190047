#include "core/road/queries/guide.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/locate/hint.h"
#include "core/road/queries/wall_quads.h"

namespace trackd {
namespace {

absl::StatusOr<std::uint64_t> HintOf(const Road& road, const SpeedQuery& query) {
  if (query.hint != 0 || !query.hint_station) return query.hint;
  const double station_m = query.hint_station->station_m;
  if (!std::isfinite(station_m)) return Invalid("station_m is {}; it must be finite", station_m);
  // Like any hint, one whose path has gone falls back on the global search.
  const absl::StatusOr<std::uint32_t> path = road.IndexOf(query.hint_station->path);
  const StepIndex step = path.ok() ? StepAtStation(road, *path, station_m) : kNone;
  return step != kNone ? HintFor(road, step) : 0;
}

absl::Status Check(const SpeedQuery& query) {
  RETURN_IF_ERROR(CheckPoint("position", query.position));
  RETURN_IF_ERROR(CheckRange("look_ahead_m", query.look_ahead_m, 0, kMaxLookAheadM));
  if (query.forward) RETURN_IF_ERROR(CheckForward(*query.forward));
  if (query.target) RETURN_IF_ERROR(CheckPoint("target", *query.target));
  if (query.target && !query.forward) return Invalid("target is given without forward; give both");
  if (query.preview) RETURN_IF_ERROR(CheckPreview(*query.preview));
  return CheckStraightWithin(query.straight_within_rad);
}

}  // namespace

Guide::Guide(Track track) : road_(std::move(track)) {
  BuildDefaultEnvelope(EnvelopeCache::kBuildAheadBytes);
}

Guide::Guide(Track track, const Guide& earlier, const TrackChange& change, LayoutChange& made)
    : road_(std::move(track), earlier.road_, change, made) {
  size_t allowance_bytes = EnvelopeCache::kBuildAheadBytes;
  const bool patches =
      !made.afresh && !change.weather_grip && road_.IsWorthPatching(made.changed.size());
  envelopes_.Inherit(road_, earlier.envelopes_, patches ? &made : nullptr, allowance_bytes);
  BuildDefaultEnvelope(allowance_bytes);
}

void Guide::BuildDefaultEnvelope(size_t allowance_bytes) {
  envelopes_.Prepare(road_, {.vehicle = *FindVehicle("")}, allowance_bytes);
}

std::shared_ptr<const Guide> Guide::After(const std::shared_ptr<const Guide>& earlier,
                                          const Track& track, const TrackChange& change) {
  if (change == TrackChange{.pose = change.pose, .next_ids = change.next_ids}) return earlier;
  LayoutChange made;
  return std::shared_ptr<const Guide>(new Guide(track, *earlier, change, made));
}

std::shared_ptr<const Guide> Guide::After(const std::shared_ptr<const Guide>& earlier,
                                          const Vehicles& before, const Workspace& workspace,
                                          const Change& change) {
  std::shared_ptr<const Guide> guide = After(earlier, workspace.track, change.track);
  size_t allowance_bytes = EnvelopeCache::kBuildAheadBytes;
  for (const auto& [name, vehicle] : change.vehicles) {
    if (const absl::StatusOr<Vehicle> was = FindVehicle(name, before); was.ok())
      guide->envelopes_.Convert(guide->road_, *was, vehicle, allowance_bytes);
  }
  return guide;
}

absl::StatusOr<const Walls*> Guide::walls(WallBuilder build) const {
  std::call_once(walls_built_, [&] {
    const Uninterruptible kept_for_later_callers;
    const absl::StatusOr<std::vector<Wall>> quads = WallQuads(road_);
    walls_ = quads.ok() ? build(*quads) : quads.status();
  });
  if (!walls_.ok()) return walls_.status();
  return walls_->get();
}

absl::StatusOr<RouteView> Guide::RouteViewFor(const Route& route) const {
  if (road_.empty()) {
    return Error(reason::kEmptyTrack, "the track has no interfaces; import a track or create some");
  }
  return RouteView::Along(road_, route);
}

absl::StatusOr<DriverQueries> Guide::QueriesFor(const Pose& pose, const Profile& profile) const {
  Capacity::Share turn;
  return QueriesFor(pose, profile, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(turn, Admit({&profile, 1}));
    return absl::OkStatus();
  });
}

absl::StatusOr<DriverQueries> Guide::QueriesFor(const Pose& pose, const Profile& profile,
                                                StatusFunction admit) const {
  RETURN_IF_ERROR(CheckLine(profile.line));
  ASSIGN_OR_RETURN(RouteView route_view, RouteViewFor(profile.route));
  std::shared_ptr<const CachedEnvelope> envelope = envelopes_.Find(profile);
  if (envelope == nullptr) {
    RETURN_IF_ERROR(admit());
    envelope = envelopes_.Get(route_view, profile);
  }
  return DriverQueries(std::move(route_view), pose, profile, std::move(envelope));
}

absl::StatusOr<SpeedAnswer> Guide::Answer(const Pose& pose, const SpeedQuery& query) const {
  if (query.hint != 0) road_.Prefetch(GuessedStep(query.hint));
  RETURN_IF_ERROR(Check(query));
  ASSIGN_OR_RETURN(const DriverQueries driver, QueriesFor(pose, query.profile));
  ASSIGN_OR_RETURN(const std::uint64_t hint, HintOf(road_, query));
  LocateQuery located{query.position, hint};
  driver.Locate({&located, 1});
  double target_speed_mps = 0;
  driver.TargetSpeeds({&located, 1}, {&target_speed_mps, 1});
  const RoadFrame road_frame = RoadFrameAt(driver.route_view(), located.place, located.point);
  SpeedAnswer answer{
      .nearest = driver.NearestTo(located, hint != 0),
      .target_speed_mps = target_speed_mps,
      .path = road_.PathAt(located.place).id,
      .station_m = road_.StationAt(located.place),
      .lateral_m = road_frame.lateral_m,
      .height_m = road_frame.height_m,
      .walls = GapsToWalls(driver.route_view(), located.place, road_frame, located.point),
      .direction = driver.Direction(road_frame),
      .curvature_per_m = driver.CurvaturePerM(located.place),
      .aim = driver.AimFrom(located.place, query.look_ahead_m),
      .hint = located.hint};

  if (query.forward) {
    answer.steering = driver.Steer(
        located, road_frame, *query.forward,
        query.target.value_or(driver.TargetOf(located.place, query.look_ahead_m, answer.aim)),
        query.straight_within_rad);
  }
  if (query.with_surface) answer.surface = driver.SurfaceAt(located.place, road_frame);
  if (query.preview) {
    answer.preview.resize(query.preview->count);
    answer.preview_reach_m = driver.Preview(located.place, query.preview->length_m, answer.preview);
  }
  return answer;
}

}  // namespace trackd
