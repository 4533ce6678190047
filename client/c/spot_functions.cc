// The functions of trackd.h that say where to put cars.
#include "absl/strings/str_split.h"
#include "client/c/boundary.h"
#include "client/c/shared_track.h"
#include "client/c/values.h"
#include "core/base/string_views.h"
#include "core/geometry/checks.h"
#include "core/race/spawn_poses.h"
#include "core/road/locate/hint.h"

namespace trackd {
namespace {

// Calls `use(site)` with all that says where `vehicle` can stand on that route.
absl::Status AtSite(const TrackRevision& latest, const Route& route, const Vehicle& vehicle,
                    const trackd_ground& ground, absl::FunctionRef<absl::Status(const Site&)> use) {
  ASSIGN_OR_RETURN(const RouteView route_view, latest.guide->RouteViewFor(route));
  SnapRequest request{.max_distance_m = UnlessZero(ground.tolerance_m).value_or(kStandingM)};
  RETURN_IF_ERROR(CheckPositive("ground.tolerance_m", *request.max_distance_m));
  for (const absl::string_view layer :
       absl::StrSplit(ToAbsl(TextOf(ground.layers)), ',', absl::SkipWhitespace()))
    request.layers.emplace_back(absl::StripAsciiWhitespace(layer));
  const Settings& settings = latest.workspace.settings;
  ASSIGN_OR_RETURN(const SnapOptions options,
                   request.Resolve(settings.layer_names, settings.cast_layers));
  const Ground none;
  const bool on_meshes = latest.ground != nullptr && !ground.ignore_meshes;
  const MovedGround moved(on_meshes ? *latest.ground : none, latest.ground_pose, latest.pose());
  return use({route_view, latest.pose(), vehicle, moved, options});
}

trackd_spot SpotOf(const TrackRevision& latest, const SpawnPose& spawn) {
  const Road& road = latest.guide->road();
  return {.pose = ToC(latest.frame.PoseOut(spawn.pose)),
          .forward = ToC(latest.frame.DirectionOut(Rotate(spawn.pose.rotation, kLook))),
          .up = ToC(latest.frame.DirectionOut(Rotate(spawn.pose.rotation, kUp))),
          .path_id = Number(road.PathAt(spawn.place).id),
          .station_m = road.StationAt(spawn.place),
          .hint = HintFor(road, spawn.place.step),
          .on_mesh = spawn.on_mesh};
}

}  // namespace
}  // namespace trackd

using namespace trackd;  // NOLINT(google-build-using-namespace): C's functions are outside it.

trackd_code trackd_track_grid(const trackd_track* track, const trackd_grid_options* options,
                              trackd_spot* spots, size_t count) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    ASSIGN_OR_RETURN(const trackd_grid_options given, ReadOptions(options));
    ASSIGN_OR_RETURN(auto out, StructsOut<trackd_spot>::Of(spots, count, "spots"));
    ASSIGN_OR_RETURN(const Vehicle vehicle,
                     FindVehicle(TextOf(given.vehicle), latest->workspace.vehicles));
    GridOptions grid{.count = static_cast<std::uint32_t>(std::min<size_t>(count, ~0U)),
                     .gap_m = FromC(given.gap_m)};
    if (given.columns > 0) grid.columns = given.columns;
    const Route route{.reversed = given.reversed, .ignores_switches = true};
    return AtSite(*latest, route, vehicle, given.ground, [&](const Site& site) -> absl::Status {
      ASSIGN_OR_RETURN(const std::vector<SpawnPose> spawns, LayGrid(site, grid));
      for (const SpawnPose& spawn : spawns) out.Add(SpotOf(*latest, spawn));
      return absl::OkStatus();
    });
  });
}

trackd_code trackd_track_respawn(const trackd_track* track, const trackd_respawn_options* options,
                                 trackd_spot* spot) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    ASSIGN_OR_RETURN(const trackd_respawn_options given, ReadStruct(options, "options"));
    ASSIGN_OR_RETURN(auto out, StructsOut<trackd_spot>::Of(spot, 1, "spot"));
    ASSIGN_OR_RETURN(const trackd_driver driver, ReadOptions(given.driver, "driver"));
    ASSIGN_OR_RETURN(const Profile profile, ProfileOf(driver, latest->workspace.vehicles));
    const Vec3 position = latest->frame.PointIn(FromC(given.position));
    const auto find = [&](const Site& site) -> absl::Status {
      ASSIGN_OR_RETURN(const SpawnPose spawn,
                       FindRespawn(site, position, given.hint, given.run_up_m));
      out.Add(SpotOf(*latest, spawn));
      return absl::OkStatus();
    };
    return AtSite(*latest, profile.route, profile.vehicle, given.ground, find);
  });
}

trackd_code trackd_track_poses(const trackd_track* track, const trackd_poses_options* options,
                               const trackd_place* places, trackd_spot* spots, size_t count) {
  return AtBoundary([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    ASSIGN_OR_RETURN(const trackd_poses_options given, ReadOptions(options));
    ASSIGN_OR_RETURN(const auto wanted, SpanOf(places, count, "places"));
    ASSIGN_OR_RETURN(auto out, StructsOut<trackd_spot>::Of(spots, count, "spots"));
    const Route route{.reversed = given.reversed, .ignores_switches = true};
    return AtSite(*latest, route, {}, given.ground, [&](const Site& site) {
      for (const trackd_place& place : wanted) {
        const absl::StatusOr<SpawnPose> spawn = PoseAt(
            site, {PathId{place.path_id}, place.station_m, latest->frame.Signed(place.lateral_m)});
        if (!spawn.ok()) return Within(fmt::format("places[{}]", out.count()), spawn.status());
        out.Add(SpotOf(*latest, *spawn));
      }
      return absl::OkStatus();
    });
  });
}
