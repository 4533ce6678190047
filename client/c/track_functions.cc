// The functions of trackd.h that load a track and change it.
#include "client/c/boundary.h"
#include "client/c/shared_track.h"
#include "client/c/values.h"
#include "core/geometry/checks.h"
#include "core/ship/shipped_track.h"

namespace trackd {
namespace {

absl::StatusOr<EditResult> ApplyToTrack(trackd_track* track, const Edit& edit) {
  if (track == nullptr) return NullArgument("track");
  return track->shared->Apply(edit);
}

absl::StatusOr<ZonePatch> PatchOfZone(const trackd_zone& zone) {
  ASSIGN_OR_RETURN(const std::string_view name, TextIn(zone.name, "zone.name"));
  if (zone.kind < 0 || zone.kind > TRACKD_ZONE_YELLOW_FLAG)
    return Invalid("zone.kind is {}; it must be one of TRACKD_ZONE_...", zone.kind);
  const bool whole_width = zone.from_t == 0 && zone.to_t == 0;
  return ZonePatch{.name = std::string(name),
                   .kind = static_cast<Zone::Kind>(std::max<int>(zone.kind, TRACKD_ZONE_SURFACE)),
                   .first = InterfaceId{zone.first_interface_id},
                   .last = InterfaceId{zone.last_interface_id},
                   .from_t = zone.from_t,
                   .to_t = whole_width ? 1 : zone.to_t,
                   .grip = UnlessZero(zone.grip).value_or(1)};
}

}  // namespace
}  // namespace trackd

using namespace trackd;  // NOLINT(google-build-using-namespace): C's functions are outside it.

trackd_code trackd_track_load(const void* bytes, size_t size, const trackd_track_options* options,
                              trackd_track** track) {
  return AtBoundary([&]() -> absl::Status {
    if (track == nullptr) return NullArgument("track");
    *track = nullptr;
    ASSIGN_OR_RETURN(const auto file, SpanOf(static_cast<const char*>(bytes), size, "bytes"));
    ASSIGN_OR_RETURN(const trackd_track_options given, ReadOptions(options));
    ASSIGN_OR_RETURN(ShippedTrack shipped, ReadShippedTrack({file.data(), file.size()}));
    auto shared = std::make_shared<SharedTrack>(std::string(TextOf(given.frame)));
    RETURN_IF_ERROR(shared->Load(std::move(shipped.workspace), std::move(shipped.ground)));
    *track = new trackd_track{std::move(shared)};
    return absl::OkStatus();
  });
}

void trackd_track_free(trackd_track* track) { delete track; }

trackd_code trackd_track_set_frame(trackd_track* track, const char* frame) {
  return AtBoundary([&] {
    return track != nullptr ? track->shared->SetFrame(TextOf(frame)) : NullArgument("track");
  });
}

trackd_code trackd_track_get_info(const trackd_track* track, trackd_track_info* info) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    ASSIGN_OR_RETURN(auto out, StructsOut<trackd_track_info>::Of(info, 1, "info"));
    const auto paths = latest->guide->road().paths();
    out.Add({.revision = latest->number,
             .session_revision = latest->session_revision,
             .pose = ToC(latest->frame.TrackPoseOut(latest->pose())),
             .weather_grip = latest->workspace.track.weather_grip(),
             .length_m = paths.empty() ? 0 : paths[0].length_m,
             .units_per_m = latest->frame.units_per_m(),
             .closed = !paths.empty() && paths[0].path->closed,
             .has_ground = latest->ground != nullptr,
             .connected = track->shared->connected()});
    return absl::OkStatus();
  });
}

trackd_code trackd_track_set_switch(trackd_track* track, uint64_t branch_id, bool reversed,
                                    bool is_set) {
  return AtBoundary([&] {
    UpdatePath edit{.path = PathId{branch_id}};
    (reversed ? edit.fields.rejoin_switched : edit.fields.from_switched) = is_set;
    return ApplyToTrack(track, edit).status();
  });
}

trackd_code trackd_track_set_weather(trackd_track* track, double grip) {
  return AtBoundary([&] { return ApplyToTrack(track, SetWeather{grip}).status(); });
}

trackd_code trackd_track_set_pose(trackd_track* track, const trackd_pose* pose) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    if (pose == nullptr) return NullArgument("pose");
    Pose given = FromC(*pose);
    RETURN_IF_ERROR(CheckRotation("rotation", given.rotation));
    given.rotation = Normalized(given.rotation);
    return ApplyToTrack(track, SetTrackPose{latest->frame.TrackPoseIn(given)}).status();
  });
}

trackd_code trackd_track_put_zone(trackd_track* track, const trackd_zone* zone, uint64_t* id) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const trackd_zone given, ReadStruct(zone, "zone"));
    ASSIGN_OR_RETURN(const ZonePatch patch, PatchOfZone(given));
    const Edit edit =
        given.id == 0 ? Edit(CreateZone{patch}) : Edit(UpdateZone{ZoneId{given.id}, patch});
    ASSIGN_OR_RETURN(const EditResult result, ApplyToTrack(track, edit));
    if (id != nullptr) *id = Number(result.zone);
    return absl::OkStatus();
  });
}

trackd_code trackd_track_delete_zone(trackd_track* track, uint64_t id) {
  return AtBoundary([&] { return ApplyToTrack(track, DeleteZone{ZoneId{id}}).status(); });
}

trackd_code trackd_track_put_vehicle(trackd_track* track, const trackd_vehicle* vehicle,
                                     const char* base) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const trackd_vehicle given, ReadStruct(vehicle, "vehicle"));
    ASSIGN_OR_RETURN(const std::string_view name, TextIn(given.name, "vehicle.name"));
    PutVehicle edit{std::string(name), std::string(TextOf(base))};
    std::ranges::transform(NumbersOf(given), edit.fields.begin(), UnlessZero);
    return ApplyToTrack(track, edit).status();
  });
}
