#include "core/road/queries/path_laps.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"

namespace trackd {
namespace {

std::optional<double> OwnTimeS(const Road& road, std::uint32_t path,
                               std::span<const LapPoint> points) {
  const auto at_own_interface = [&](const LapPoint& at) {
    return (at.place.share == 0 || at.place.share == 1) &&
           road.sections()[SlotAtOrBefore(road, at.place)].path == path;
  };
  const double time_s = std::find_if(points.rbegin(), points.rend(), at_own_interface)->time_s -
                        std::ranges::find_if(points, at_own_interface)->time_s;
  return std::isfinite(time_s) ? std::optional(time_s) : std::nullopt;
}

double SpacingM(const Road& road, const Vehicle& vehicle) {
  double length_m = 0;
  for (const Step& step : road.steps()) length_m += step.length_m;
  return std::max(std::min(vehicle.length_m, road.WidthM(0)) / 2,
                  length_m / kMaxPointsBetweenInterfaces);
}

}  // namespace

std::vector<PathLap> DriveEveryPath(const RouteView& route_view, const Envelope& envelope,
                                    double spacing_m) {
  const Road& road = route_view.road();
  std::vector<PathLap> laps;
  size_t between = 0;  // The points that are not at the start of a step.
  for (std::uint32_t path = 0; path < road.paths().size(); ++path) {
    if (road.paths()[path].first == road.paths()[path].end) continue;
    const std::vector<Place> places = PlacesThrough(road, path, spacing_m);
    between += places.size() - (road.paths()[path].end_step - road.paths()[path].first_step);
    InterruptUnless([&] { return CheckLapPoints(between, spacing_m); });
    std::vector<LapPoint> points = DriveLap(route_view, envelope, places);
    laps.push_back({path, OwnTimeS(road, path, points), std::move(points)});
  }
  return laps;
}

absl::StatusOr<std::vector<PathLap>> DriveEveryPath(const Guide& guide, const Vehicle& vehicle,
                                                    int line) {
  RETURN_IF_ERROR(CheckLine(line));
  const Road& road = guide.road();
  if (road.empty()) return std::vector<PathLap>();
  // With no switch set this is the drivers' own profile, so commits have no other to keep up.
  const Route route{.ignores_switches =
                        !road.switched(true).empty() || !road.switched(false).empty()};
  ASSIGN_OR_RETURN(const DriverQueries driver_queries,
                   guide.QueriesFor({}, {vehicle, line, route}));
  return DriveEveryPath(driver_queries.route_view(), driver_queries.envelope(),
                        SpacingM(road, vehicle));
}

}  // namespace trackd
