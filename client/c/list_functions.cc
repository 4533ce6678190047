// The functions of trackd.h that list what a track holds.
#include <cmath>

#include "client/c/boundary.h"
#include "client/c/shared_track.h"
#include "client/c/values.h"
#include "core/geometry/checks.h"
#include "core/road/locate/route_choice.h"
#include "core/track/model/switches.h"

namespace trackd {
namespace {

// `fill` takes the latest revision and a StructsOut.
template <typename Struct, typename Fill>
trackd_code ListOfTrack(const trackd_track* track, Struct* data, size_t capacity, size_t* count,
                        std::string_view name, const Fill& fill) {
  return AtBoundary([&] {
    return FillList(data, capacity, count, name, [&](StructsOut<Struct>& list) -> absl::Status {
      ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
      return fill(*latest, list);
    });
  });
}

absl::Status ListLinePoints(const TrackRevision& latest, const trackd_line_options& options,
                            StructsOut<trackd_line_point>& list) {
  constexpr double kMostPoints = 1e7;
  const double spacing_m = UnlessZero(options.spacing_m).value_or(2);
  RETURN_IF_ERROR(CheckPositive("spacing_m", spacing_m));
  const Road& road = latest.guide->road();
  ASSIGN_OR_RETURN(const std::uint32_t index, road.IndexOf(PathId{options.path_id}));
  const PathLayout& path = road.paths()[index];
  ASSIGN_OR_RETURN(Vehicle vehicle,
                   FindVehicle(TextOf(options.vehicle), latest.workspace.vehicles));
  Profile profile{std::move(vehicle), SmallOf(options.line), {.ignores_switches = true}};
  if (index > 0) profile.route.branches = {path.path->id};
  ASSIGN_OR_RETURN(const DriverQueries driver, latest.guide->QueriesFor(latest.pose(), profile));
  if (path.first_step == path.end_step) return absl::OkStatus();

  double length_m = 0;
  for (StepIndex step = path.first_step; step < path.end_step; ++step)
    length_m += road.steps()[step].length_m;
  const double gaps = std::max(std::ceil(length_m / spacing_m), 1.0);
  if (gaps >= kMostPoints) {
    return Error(reason::kLimitExceeded, "spacing_m is {}, which makes over {} points", spacing_m,
                 kMostPoints);
  }
  std::vector<PreviewSample> samples(static_cast<size_t>(gaps) + 1);
  if (!list.full()) driver.Preview({path.first_step, 0}, length_m, samples);
  for (const PreviewSample& sample : samples) {
    list.Add({.position = ToC(latest.frame.PointOut(sample.point)),
              .station_m = sample.station_m,
              .target_speed_mps = sample.target_speed_mps,
              .curvature_per_m = latest.frame.Signed(sample.curvature_per_m)});
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace trackd

using namespace trackd;  // NOLINT(google-build-using-namespace): C's functions are outside it.

trackd_code trackd_track_list_vehicles(const trackd_track* track, trackd_vehicle* vehicles,
                                       size_t capacity, size_t* count) {
  const auto fill = [](const TrackRevision& latest, auto& list) {
    Vehicles all = latest.workspace.vehicles;
    all.insert(PresetVehicles().begin(), PresetVehicles().end());
    for (const auto& [name, vehicle] : all) {
      trackd_vehicle listed = ToC(name, vehicle);
      listed.preset = !latest.workspace.vehicles.contains(name);
      list.Add(listed);
    }
    return absl::OkStatus();
  };
  return ListOfTrack(track, vehicles, capacity, count, "vehicles", fill);
}

trackd_code trackd_track_list_paths(const trackd_track* track, trackd_path* paths, size_t capacity,
                                    size_t* count) {
  const auto fill = [](const TrackRevision& latest, auto& list) {
    for (const PathLayout& layout : latest.guide->road().paths()) {
      const Path& path = *layout.path;
      trackd_path listed{
          .id = Number(path.id),
          .length_m = layout.length_m,
          .speed_limit_mps = {path.speed_limit_mps.value_or(0), path.speed_limit_mps.has_value()},
          .from_interface_id = Number(path.from),
          .rejoin_interface_id = Number(path.rejoin),
          .interface_count = layout.end - layout.first,
          .closed = path.closed,
          .ai_avoid = path.ai_avoid,
          .two_way = path.two_way};
      CopyText(path.name, listed.name);
      list.Add(listed);
    }
    return absl::OkStatus();
  };
  return ListOfTrack(track, paths, capacity, count, "paths", fill);
}

trackd_code trackd_track_list_interfaces(const trackd_track* track, uint64_t path_id,
                                         trackd_interface* interfaces, size_t capacity,
                                         size_t* count) {
  const auto fill = [&](const TrackRevision& latest, auto& list) -> absl::Status {
    const Road& road = latest.guide->road();
    ASSIGN_OR_RETURN(const std::uint32_t index, road.IndexOf(PathId{path_id}));
    const PathLayout& path = road.paths()[index];
    for (Slot slot = path.first; slot < path.end; ++slot) {
      const Section& section = road.sections()[slot];
      const Interface iface = InWorld(*section.iface, latest.pose());
      list.Add({.id = Number(iface.id),
                .path_id = Number(path.path->id),
                .pose = ToC(latest.frame.PoseOut({iface.position, iface.rotation})),
                .left_wall = ToC(latest.frame.PointOut(iface.PointAt(0))),
                .right_wall = ToC(latest.frame.PointOut(iface.PointAt(1))),
                .width_m = iface.width_m,
                .station_m = section.station_m});
    }
    return absl::OkStatus();
  };
  return ListOfTrack(track, interfaces, capacity, count, "interfaces", fill);
}

trackd_code trackd_track_list_line(const trackd_track* track, const trackd_line_options* options,
                                   trackd_line_point* points, size_t capacity, size_t* count) {
  const auto fill = [&](const TrackRevision& latest, auto& list) -> absl::Status {
    ASSIGN_OR_RETURN(const trackd_line_options given, ReadOptions(options));
    return ListLinePoints(latest, given, list);
  };
  return ListOfTrack(track, points, capacity, count, "points", fill);
}

trackd_code trackd_track_list_zones(const trackd_track* track, trackd_zone* zones, size_t capacity,
                                    size_t* count) {
  const auto fill = [](const TrackRevision& latest, auto& list) {
    for (const Zone& zone : latest.workspace.track.zones()) {
      trackd_zone listed{.id = Number(zone.id),
                         .kind = static_cast<int32_t>(zone.kind),
                         .first_interface_id = Number(zone.first),
                         .last_interface_id = Number(zone.last),
                         .from_t = zone.from_t,
                         .to_t = zone.to_t,
                         .grip = zone.grip};
      CopyText(zone.name, listed.name);
      list.Add(listed);
    }
    return absl::OkStatus();
  };
  return ListOfTrack(track, zones, capacity, count, "zones", fill);
}

trackd_code trackd_track_list_switches(const trackd_track* track, trackd_switch* switches,
                                       size_t capacity, size_t* count) {
  const auto fill = [](const TrackRevision& latest, auto& list) {
    for (const Switch& fork : SwitchesOf(latest.workspace.track)) {
      for (const PathId branch : fork.branches) {
        list.Add({.interface_id = Number(fork.at),
                  .branch_id = Number(branch),
                  .reversed = fork.reversed,
                  .is_set = branch == fork.set_to});
      }
    }
    return absl::OkStatus();
  };
  return ListOfTrack(track, switches, capacity, count, "switches", fill);
}

trackd_code trackd_track_choose_route(const trackd_track* track,
                                      const trackd_route_options* options, uint64_t* branch_ids,
                                      size_t capacity, size_t* count) {
  return AtBoundary([&]() -> absl::Status {
    if (count == nullptr) return NullArgument("count");
    *count = 0;
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    ASSIGN_OR_RETURN(const trackd_route_options given, ReadOptions(options));
    ASSIGN_OR_RETURN(const auto ids, SpanOf(branch_ids, capacity, "branch_ids"));
    RETURN_IF_ERROR(latest->guide->RouteViewFor({}).status());
    ASSIGN_OR_RETURN(const Route route,
                     ChooseRoute(latest->guide->road(),
                                 {given.seed, given.reversed, FromC(given.branch_chance)}));
    *count = route.branches.size();
    for (size_t i = 0; i < std::min(*count, ids.size()); ++i) ids[i] = Number(route.branches[i]);
    return absl::OkStatus();
  });
}
