#include "core/race/spawn_poses.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/locate/hint.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/road_frame.h"

namespace trackd {
namespace {

// No search tries more places than this in one direction.
constexpr int kMaxTries = 20'000;

// How far apart the places are that a search tries.
double StrideM(const Vehicle& vehicle) { return std::clamp(vehicle.length_m / 8, 0.05, 1.0); }

const char* Hindrance(const Site& site) {
  return site.world.empty() ? "check the road's width and length"
                            : "check the road's size, and that it is snapped to a mesh "
                              "on the ground's layers";
}

// Whether a hole lies under any part of a vehicle that is `right_m` to the right of the middles.
bool IsOverHole(const Site& site, const Place& place, double right_m) {
  const Road& road = site.route_view.road();
  if (road.track().zones().empty()) return false;
  const auto has_hole = [&](const Place& at) {
    const double t = 0.5 + right_m / (2 * Length(road.HalfAt(at)));
    return road.SurfaceAt(at, t, site.vehicle.width_m).hole;
  };
  bool found = has_hole(place);
  for (const bool forwards : {true, false}) {
    site.route_view.Walk(place, forwards, [&](StepIndex step, double gap_m) {
      if (found || gap_m > site.vehicle.length_m / 2) return false;
      found = has_hole({step, 0.5});
      return true;
    });
  }
  return found;
}

// `lateral_m` is from the middles, to the right as the car faces.
std::optional<SpawnPose> StandAt(const Site& site, const Place& place, double lateral_m) {
  const RouteView& route_view = site.route_view;
  const Vec3 middle = route_view.road().MiddleAt(place);
  const RoadFrame road_frame = RoadFrameAt(route_view, place, middle);
  const double sense = route_view.reversed() ? -1 : 1;
  if (IsOverHole(site, place, sense * lateral_m)) return std::nullopt;
  const Vec3 centre = middle + road_frame.right * (sense * lateral_m);
  const Vec3 front = road_frame.direction * (sense * site.vehicle.length_m / 2);
  const Vec3 side = road_frame.right * (sense * site.vehicle.width_m / 2);
  std::array<Vec3, 5> points = {centre + front - side, centre + front + side, centre - front - side,
                                centre - front + side, centre};
  const bool on_mesh = !site.world.empty();
  for (Vec3& point : points) {
    if (!BetweenWalls(route_view, SlideAlong(route_view, place.step, point), road_frame.up, point))
      return std::nullopt;
    point = site.pose.ToWorld(point);
    if (!on_mesh) continue;
    const std::optional<SnapHit> hit = site.world.Snap(point, site.ground);
    if (!hit) return std::nullopt;
    point = hit->position;
  }
  const Vec3 look = points[0] + points[1] - points[2] - points[3];
  const Vec3 right = points[1] + points[3] - points[0] - points[2];
  return SpawnPose{
      {points[4], LookAlong(look, DirectionOr(Cross(look, right), kUp))}, place, on_mesh};
}

// On a bend, the inner file is shorter than the middles that the gaps are measured along.
bool Crowds(const Vehicle& vehicle, const SpawnPose& a, const SpawnPose& b) {
  const Quat between = Blend(a.pose.rotation, b.pose.rotation, 0.5);
  const Vec3 offset = Rotate(Inverse(between), b.pose.position - a.pose.position);
  // How much further their boxes reach, for being turned against each other.
  const double turned = std::abs(Dot(Rotate(a.pose.rotation, kLook), Rotate(between, kRight)));
  return std::abs(offset.z) < vehicle.length_m + turned * vehicle.width_m &&
         std::abs(offset.x) < vehicle.width_m + turned * vehicle.length_m;
}

// As many as fit, up to `count`, from the start line outwards. None once the road is too narrow.
std::vector<SpawnPose> LayFiles(const Site& site, std::uint32_t count, std::uint32_t columns,
                                double pitch_m) {
  constexpr double kLaneWidths = 1.25;
  const Road& road = site.route_view.road();
  const PathLayout& main = road.paths()[0];
  const bool closed = main.path->closed;
  const Place line =
      site.route_view.reversed() ? Place{main.end_step - 1, 1} : Place{main.first_step, 0};
  const RouteView outwards = closed ? site.route_view.TurnedRound() : site.route_view;
  const double room_m = closed ? main.length_m / 2 : main.length_m;

  std::vector<SpawnPose> poses;
  double out_m = site.vehicle.length_m / 2 + StrideM(site.vehicle);
  for (int tries = 0; poses.size() < count && out_m < room_m && tries < kMaxTries; ++tries) {
    const Place place = outwards.Advance(line, out_m).place;
    const Vec3 right = RoadFrameAt(site.route_view, place, road.MiddleAt(place)).right;
    const double lane_m = 2 * std::abs(Dot(road.HalfAt(place), right)) / columns;
    if (columns > 1 && lane_m < kLaneWidths * site.vehicle.width_m) return {};
    const double file = static_cast<double>(poses.size() % columns) - (columns - 1) / 2.0;
    const std::optional<SpawnPose> spawn = StandAt(site, place, file * lane_m);
    const auto nearby = std::span(poses).last(std::min<size_t>(poses.size(), 2 * size_t{columns}));
    const bool free = spawn && std::ranges::none_of(nearby, [&](const SpawnPose& other) {
                        return Crowds(site.vehicle, *spawn, other);
                      });
    if (free) poses.push_back(*spawn);
    out_m += free ? pitch_m / columns : StrideM(site.vehicle);
  }
  if (!closed) std::reverse(poses.begin(), poses.end());
  return poses;
}

}  // namespace

absl::StatusOr<std::vector<SpawnPose>> LayGrid(const Site& site, const GridOptions& options) {
  RETURN_IF_ERROR(CheckRange("count", options.count, 1, 1024));
  RETURN_IF_ERROR(CheckRange("columns", options.columns, 1, 16));
  const double gap_m = options.gap_m.value_or(site.vehicle.length_m);
  RETURN_IF_ERROR(CheckRange("gap_m", gap_m, 0, kMaxCoordinateM));
  size_t most = 0;
  for (std::uint32_t columns = options.columns; columns > 0; --columns) {
    if (site.route_view.road().paths()[0].length_m == 0) break;
    std::vector<SpawnPose> poses =
        LayFiles(site, options.count, columns, site.vehicle.length_m + gap_m);
    if (poses.size() == options.count) return poses;
    most = std::max(most, poses.size());
  }
  return Error(reason::kNoRoom, "count is {}, and the main path has room for {}; {}", options.count,
               most, Hindrance(site));
}

absl::StatusOr<SpawnPose> FindRespawn(const Site& site, const Vec3& position, std::uint64_t hint,
                                      double run_up_m) {
  RETURN_IF_ERROR(CheckPoint("position", position));
  RETURN_IF_ERROR(CheckRange("run_up_m", run_up_m, 0, 1000));
  const RouteView& route_view = site.route_view;
  LocateQuery lost{site.pose.ToLocal(position)};
  if (const StepIndex step = StepOfHint(route_view.road(), hint); step != kNone) {
    lost.place = SlideAlong(route_view, step, lost.point);
  } else {
    Locate(route_view, {&lost, 1});
  }

  const RouteView back = route_view.TurnedRound();
  const double stride_m = StrideM(site.vehicle);
  const int run_up = static_cast<int>(std::ceil(run_up_m / stride_m));
  const auto arrival = [&](int strides) {
    return (strides < 0 ? back : route_view).Advance(lost.place, std::abs(strides) * stride_m);
  };
  // Each search counts the places in a row that have ground, until they make a run-up.
  for (const int sense : {-1, 1}) {
    int strides = sense < 0 ? run_up : -run_up;
    for (int run = 0; sense * strides < kMaxTries; strides += sense) {
      const RouteView::Arrival at = arrival(strides);
      if (at.at_end && sense * strides > 0) break;
      run = !at.at_end && StandAt(site, at.place, 0) ? run + 1 : 0;
      if (run <= run_up) continue;
      if (const std::optional<SpawnPose> spawn =
              StandAt(site, arrival(sense < 0 ? strides : strides - run_up).place, 0))
        return *spawn;
    }
  }
  return Error(reason::kNoRoom, "no place near the car has ground for it and {} m of run-up; {}",
               run_up_m, Hindrance(site));
}

absl::StatusOr<SpawnPose> PoseAt(const Site& site, const RoadPosition& position) {
  const Road& road = site.route_view.road();
  ASSIGN_OR_RETURN(const std::uint32_t index, road.IndexOf(position.path));
  const PathLayout& path = road.paths()[index];
  if (path.first == path.end) return Invalid("path {} has no interfaces", Number(path.path->id));
  RETURN_IF_ERROR(CheckRange("lateral_m", position.lateral_m, -kMaxCoordinateM, kMaxCoordinateM));
  double station_m = position.station_m;
  if (path.path->closed && path.length_m > 0) {
    if (!std::isfinite(station_m)) return Invalid("station_m is {}; it must be finite", station_m);
    station_m -= path.length_m * std::floor(station_m / path.length_m);
  } else {
    constexpr double kRoundingM = 1e-3;
    const double start_m = road.steps()[path.first_step].station_m;
    const Step& last = road.steps()[path.end_step - 1];
    const double end_m = last.station_m + last.length_m;
    if (!(station_m >= start_m - kRoundingM && station_m <= end_m + kRoundingM)) {
      return Invalid("station_m is {}; on path {}, which is open, it must be from {:.3f} to {:.3f}",
                     station_m, Number(path.path->id), start_m, end_m);
    }
  }
  Place place{StepAtStation(road, index, station_m)};
  const Step& step = road.steps()[place.step];
  if (step.length_m > 0) place.share = Clamp01((station_m - step.station_m) / step.length_m);

  const Vec3 middle = road.MiddleAt(place);
  const RoadFrame frame = RoadFrameAt(site.route_view, place, middle);
  const Vec3 point = site.pose.ToWorld(middle + frame.right * position.lateral_m);
  const Vec3 look =
      Rotate(site.pose.rotation, site.route_view.reversed() ? -frame.direction : frame.direction);
  const std::optional<SnapHit> hit = site.world.Snap(point, site.ground);
  if (!hit)
    return SpawnPose{{point, LookAlong(look, Rotate(site.pose.rotation, frame.normal))}, place};
  const Vec3 along_ground = DirectionOr(look - hit->normal * Dot(look, hit->normal), look);
  return SpawnPose{{hit->position, LookAlong(along_ground, hit->normal)}, place, true};
}

}  // namespace trackd
