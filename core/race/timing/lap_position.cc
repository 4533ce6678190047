#include "core/race/timing/lap_position.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// In a cell's `calm_m` from the centreline: the planes alone count up to the first, and the mean
// alone from the second.
constexpr double kPlanesAlone = 0.35;
constexpr double kMeanAlone = 0.6;

// 0 at `from` and 1 at `to`.
double RampFrom(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

// For a point that is `offset` from the centreline at `share` of a step. It is outside 0 to 1 for
// one that is beyond a plane, and NaN if the cell has no planes.
double ShareBetweenPlanes(const Cell& cell, double length_m, double share, const Vec3& offset) {
  const Point4& planes = cell.planes;
  const Vec3 back{planes.x[0], planes.y[0], planes.z[0]};
  const Vec3 front{planes.x[1], planes.y[1], planes.z[1]};
  // The back plane's normal is the sum of two directions, one of which is the step's.
  const double step_from_back = length_m * SquaredLength(back) / 2;
  const double to_back = Dot(offset, back);
  return (share * step_from_back + to_back) / (to_back + step_from_back * (1 - Dot(offset, front)));
}

// How far beyond `nearest` the planes put the car, in the path's own order.
double ShiftByPlanesM(const RouteView& route_view, const Place& nearest, const Vec3& offset) {
  const Road& road = route_view.road();
  const auto share_of = [&](StepIndex step, double share, const Vec3& from_middle) {
    return ShareBetweenPlanes(road.cells()[step], road.steps()[step].length_m, share, from_middle);
  };
  const double share = share_of(nearest.step, nearest.share, offset);
  if (!std::isfinite(share)) return 0;
  double shift_m = (Clamp01(share) - nearest.share) * road.steps()[nearest.step].length_m;
  const bool forwards = share > 1;
  const StepIndex next =
      share == Clamp01(share) ? kNone : route_view.Beyond(nearest.step, forwards);
  if (next == kNone) return shift_m;
  const Place joint{next, forwards ? 0.0 : 1.0};
  const double next_share =
      share_of(next, joint.share, road.MiddleAt(nearest) + offset - road.MiddleAt(joint));
  if (std::isfinite(next_share))
    shift_m += (Clamp01(next_share) - joint.share) * road.steps()[next].length_m;
  return shift_m;
}

// The same by the weighted mean, for a car that is `least_m` from the centreline.
double ShiftByMeanM(const RouteView& route_view, const Place& nearest, const Vec3& point,
                    double least_m) {
  const Road& road = route_view.road();
  double mass = 0;
  double moment = 0;
  double most_m = kInfinity;  // It must be exact at an open end, or a car might never finish.
  // Along a step, w = top - x^2, where x is measured from the point's foot on the step's line.
  const auto add = [&](StepIndex index, double start_m, double fade) {
    const Step& step = road.steps()[index];
    const Vec3 offset = point - road.middles()[step.from];
    const double foot_m = Dot(offset, road.cells()[index].along) * step.length_m;
    const double top = 2 * Square(least_m) - SquaredLength(offset) + Square(foot_m);
    if (top <= 0) return;
    const double low = std::max(-std::sqrt(top), -foot_m);
    const double high = std::min(std::sqrt(top), step.length_m - foot_m);
    if (high <= low) return;
    const double part = top * (high - low) - (high * high * high - low * low * low) / 3;
    mass += fade * part;
    moment += fade * (part * (start_m + foot_m) +
                      (Square(top - low * low) - Square(top - high * high)) / 4);
  };
  const double own_m = road.steps()[nearest.step].length_m;
  add(nearest.step, -nearest.share * own_m, 1);
  for (const bool forwards : {true, false}) {
    // Road that comes back from far away is another part of the track, and fades out.
    double fade = 1;
    StepIndex last = nearest.step;
    double walked_m = own_m * (forwards ? 1 - nearest.share : nearest.share);
    route_view.Walk(nearest, forwards, [&](StepIndex index, double gap_m) {
      const Step& step = road.steps()[index];
      const double away_m = Distance(road.middles()[forwards ? step.from : step.to], point);
      fade = std::min(fade, RampFrom(away_m, 3 * least_m, 2 * least_m));
      if (fade == 0) return false;
      add(index, forwards ? gap_m : -gap_m - step.length_m, fade);
      last = index;
      walked_m = gap_m + step.length_m;
      return true;
    });
    if (route_view.Beyond(last, forwards) == kNone) most_m = std::min(most_m, walked_m);
  }
  return mass > 0 ? std::clamp(moment / mass, -most_m, most_m) : 0;
}

// The cells' `calm_m`, made continuous along the road. It is never less than the step's own.
double CalmAtM(const RouteView& route_view, StepIndex step, double share) {
  const Cells& cells = route_view.road().cells();
  const auto at_end = [&](bool forwards) -> double {
    const StepIndex next = route_view.Beyond(step, forwards);
    return std::max(cells[step].calm_m, next == kNone ? 0 : cells[next].calm_m);
  };
  return std::lerp(at_end(false), at_end(true), Clamp01(share));
}

// The place that stands for `point` in a race.
Place RacePlace(const RouteView& route_view, const Place& nearest, const Vec3& point) {
  const Road& road = route_view.road();
  const Vec3 offset = point - road.MiddleAt(nearest);
  const double away_m = Length(offset);
  // Far outside the walls the nearest point has to do, as a mean would take in much of the track.
  const double counts = RampFrom(away_m / (2 * Length(road.HalfAt(nearest))), 1.5, 1);
  if (away_m < 1e-9 || !(counts > 0)) return nearest;
  const double length_m = std::max(road.steps()[nearest.step].length_m, 1e-12);
  double shift_m = ShiftByPlanesM(route_view, nearest, offset);
  const double calm_m = CalmAtM(route_view, nearest.step, nearest.share + shift_m / length_m);
  if (const double mean = RampFrom(away_m / std::max(calm_m, 1e-12), kPlanesAlone, kMeanAlone);
      mean > 0)
    shift_m = std::lerp(shift_m, ShiftByMeanM(route_view, nearest, point, away_m), mean);
  shift_m *= counts;

  Place place{nearest.step, nearest.share + shift_m / length_m};
  if (place.share == Clamp01(place.share)) return place;
  const bool forwards = shift_m > 0;
  place.share = Clamp01(place.share);
  route_view.Walk(nearest, forwards, [&](StepIndex step, double gap_m) {
    const double left_m = std::abs(shift_m) - gap_m;
    if (left_m <= 0) return false;
    const double share = std::min(left_m / std::max(road.steps()[step].length_m, 1e-12), 1.0);
    place = {step, forwards ? share : 1 - share};
    return true;
  });
  return place;
}

}  // namespace

std::optional<double> ShareOfLap(const RouteView& route_view, const Place& place) {
  const Road& road = route_view.road();
  const PathLayout& main = road.paths()[0];
  const std::optional<double> station_m =
      road.station_map().MainStationM(road.steps()[place.step].path, road.StationAt(place));
  if (!station_m || main.length_m == 0) return std::nullopt;
  const double share =
      route_view.reversed() ? 1 - *station_m / main.length_m : *station_m / main.length_m;
  return main.path->closed ? share - std::floor(share) : std::min(share, 1.0);
}

void MeasureLapPositions(const RouteView& route_view, std::span<const LocateQuery> cars,
                         std::span<LapPosition> positions) {
  constexpr double kNoShare = std::numeric_limits<double>::quiet_NaN();
  const Road& road = route_view.road();
  const double lap_m = road.paths()[0].length_m;
  const bool reversed = route_view.reversed();
  // Nearly every car is on the main path, and between the planes of its own step.
  for (size_t i = 0; i < cars.size(); ++i) {
    const Place& nearest = cars[i].place;
    const Step& step = road.steps()[nearest.step];
    const Cell& cell = road.cells()[nearest.step];
    const Vec3 offset = cars[i].point - road.MiddleAt(nearest);
    const double share = ShareBetweenPlanes(cell, step.length_m, nearest.share, offset);
    const double of_lap = (step.station_m + share * step.length_m) / lap_m;
    const bool usual = step.path == 0 && share >= 0 && share <= 1 && of_lap > 0 && of_lap < 1 &&
                       SquaredLength(offset) < Square(kPlanesAlone * cell.calm_m);
    const Vec3 half = road.HalfAt(nearest);
    const double skew_m = Dot(half, cell.along) * step.length_m;
    positions[i].share = !usual ? kNoShare : reversed ? 1 - of_lap : of_lap;
    positions[i].plainly_on_road = SquaredLength(offset) + Square(skew_m) <= SquaredLength(half);
  }
  for (size_t i = 0; i < cars.size(); ++i) {
    if (!std::isnan(positions[i].share)) [[likely]]
      continue;
    positions[i].share = ShareOfLap(route_view, RacePlace(route_view, cars[i].place, cars[i].point))
                             .value_or(kNoShare);
  }
}

}  // namespace trackd
