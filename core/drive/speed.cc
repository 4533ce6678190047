#include "core/drive/speed.h"

#include "core/drive/line_curve.h"
#include "core/drive/locate.h"
#include "core/errors/errors.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

absl::StatusOr<StepIndex> HintedStep(const Road& road, const SpeedQuery& query) {
  if (query.hint != 0) return StepOfHint(road, query.hint);
  if (!query.hint_station) return kNone;
  const double station_m = query.hint_station->station_m;
  if (!std::isfinite(station_m)) return Invalid("station_m is {}; it must be finite", station_m);
  // Like any hint, one whose path has gone falls back on the global search.
  const absl::StatusOr<std::uint32_t> path = road.IndexOf(query.hint_station->path);
  return path.ok() ? StepAtStation(road, *path, station_m) : kNone;
}

}  // namespace

Guide::Guide(Track track) : road_(std::move(track)) { BuildDefaultEnvelope(); }

Guide::Guide(Track track, const Guide& earlier, const std::vector<Slot>* changed)
    : road_(changed != nullptr ? Road(std::move(track), earlier.road_, *changed)
                               : Road(std::move(track))) {
  envelopes_.Inherit(road_, earlier.envelopes_, changed);
  BuildDefaultEnvelope();
}

void Guide::BuildDefaultEnvelope() {
  envelopes_.Get(*Way::Along(road_, {}), {.vehicle = *FindVehicle("")});
}

std::shared_ptr<const Guide> Guide::After(const std::shared_ptr<const Guide>& earlier,
                                          const Track& track, const TrackChange& change) {
  const std::optional<std::vector<Slot>> changed = earlier->road_.SlotsChangedInPlace(change);
  if (changed && changed->empty()) return earlier;
  // Indexes that are built afresh are tighter, and for a large change they are no slower to get.
  const bool small = changed && changed->size() <= 16 + track.interfaces().size() / 16;
  return std::shared_ptr<const Guide>(new Guide(track, *earlier, small ? &*changed : nullptr));
}

absl::StatusOr<SpeedAnswer> Guide::Answer(const Pose& pose, const SpeedQuery& query) const {
  const int line = query.profile.line;
  RETURN_IF_ERROR(CheckPoint("position", query.position));
  RETURN_IF_ERROR(CheckLine(line));
  RETURN_IF_ERROR(CheckRange("look_ahead_m", query.look_ahead_m, 0, kMaxLookAheadM));
  if (road_.empty()) {
    return Error(reason::kEmptyTrack, "the track has no interfaces; import a track or create some");
  }
  ASSIGN_OR_RETURN(const Way way, Way::Along(road_, query.profile.route));
  ASSIGN_OR_RETURN(const StepIndex hint, HintedStep(road_, query));

  const Vec3 point = pose.ToLocal(query.position);
  const Location at = Locate(way, point, hint);
  const Slot nearest =
      hint != kNone ? NearestInterfaceAlong(way, at.place, point) : road_.NearestInterface(point);
  const Interface& interface = *road_.sections()[nearest].interface;
  const Node* node = interface.MatchingNode(line);
  const double distance_m = Distance(interface.position, point);
  const Way::Arrival aim = way.Advance(at.place, query.look_ahead_m);
  return SpeedAnswer{
      .nearest_interface = interface.id,
      .distance_m = distance_m,
      .inside_radius = distance_m <= road_.RadiusM(nearest),
      .node_max_speed_mps = node != nullptr ? node->max_speed_mps : std::nullopt,
      .target_speed_mps =
          envelopes_.Get(way, query.profile)->SpeedMps(at.place.step, way.Driven(at.place)),
      .path = road_.paths()[road_.steps()[at.place.step].path].path->id,
      .station_m = at.station_m,
      .lateral_m = at.lateral_m,
      .height_m = at.height_m,
      .on_track = at.on_track,
      .direction = Rotate(pose.rotation, way.reversed() ? -at.direction : at.direction),
      .aim_point =
          pose.ToWorld(LineCurve(way, aim.place.step, line).AtShare(way.Driven(aim.place))),
      .aim_at_end = aim.at_end,
      .hint = HintFor(road_, at.place.step)};
}

}  // namespace trackd
