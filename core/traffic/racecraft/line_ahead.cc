#include "core/traffic/racecraft/line_ahead.h"

#include "core/geometry/scalar.h"
#include "core/road/line/line_curve.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// Between a car and a wall, as a share of its width.
constexpr double kWallMarginWidths = 0.25;

Place PlaceDriven(const RouteView& route_view, StepIndex step, double driven) {
  return {step, route_view.reversed() ? 1 - driven : driven};
}

// A car's place is by the centreline, which on a skewed road may be a few steps from this one.
Place PlaceOnLineBeside(const DriverQueries& queries, const Rival& self) {
  const RouteView& route_view = queries.route_view();
  StepIndex step = self.place.step;
  for (int moved = 0;;) {
    const double share =
        ClosestShare(route_view.LinePoint(route_view.Entry(step), queries.line()),
                     route_view.LinePoint(route_view.Exit(step), queries.line()), self.position);
    const int way = static_cast<int>(share == 1) - static_cast<int>(share == 0);
    const StepIndex next = way > 0 ? route_view.Ahead(step) : route_view.Behind(step);
    if (way == 0 || way * moved < 0 || std::abs(moved) == 16 || next == kNone)
      return PlaceDriven(route_view, step, share);
    moved += way;
    step = next;
  }
}

Place PlaceBehind(const RouteView& route_view, const Place& place, double distance_m) {
  constexpr int kMostSteps = 1024;
  StepIndex step = place.step;
  double driven = route_view.Driven(place);
  for (int walked = 0; walked < kMostSteps; ++walked) {
    const double length_m = route_view.road().steps()[step].length_m;
    if (distance_m < driven * length_m)
      return PlaceDriven(route_view, step, driven - distance_m / length_m);
    distance_m -= driven * length_m;
    if (route_view.Behind(step) == kNone) break;
    step = route_view.Behind(step);
    driven = 1;
  }
  return PlaceDriven(route_view, step, 0);
}

// A step that is about as short as the car is as good as its chord, which is far quicker.
Vec3 PointOfLine(const DriverQueries& queries, const Place& place) {
  const RouteView& route_view = queries.route_view();
  const Vec3 entry = route_view.LinePoint(route_view.Entry(place.step), queries.line());
  const Vec3 exit = route_view.LinePoint(route_view.Exit(place.step), queries.line());
  const double driven = route_view.Driven(place);
  const double squared_m = SquaredLength(exit - entry);
  if (squared_m < Square(3 * queries.vehicle().length_m) &&
      squared_m * std::abs(queries.CurvaturePerM(place)) < 0.1 * queries.vehicle().width_m)
    return Lerp(entry, exit, driven);
  return LineCurve(route_view, place.step, queries.line()).AtShare(driven);
}

// The envelope's speed, for the grip that this driver uses. Squared speeds grow with the grip.
double SquaredEnvelopeSpeed(const DriverQueries& queries, const RacingCar& car, const Place& place,
                            double grip_ratio) {
  const double speed_mps = queries.TargetSpeedMps(place);
  return speed_mps > 0.99 * queries.vehicle().top_speed_mps
             ? Square(1.5 * car.estimate.top_speed_mps)
             : Square(speed_mps) * grip_ratio;
}

}  // namespace

LineAhead::LineAhead(const DriverQueries& queries, const CarDriver& driver, const RacingCar& car,
                     const Rival& self, double halt_m) {
  Places places;
  LayKnots(queries, car, self, halt_m, places);
  FindAxes(queries.road(), places,
           PointOfLine(queries, PlaceBehind(queries.route_view(), places[0], along_m[1])));
  ReadSurface(queries, driver, car, places);
  FindRoom(queries, car, places);
  if (!queries.road().track().zones().empty()) AvoidZones(queries.route_view(), car, places);
}

void LineAhead::LayKnots(const DriverQueries& queries, const RacingCar& car, const Rival& self,
                         double halt_m, Places& places) {
  const RouteView& route_view = queries.route_view();
  const double squared_middle = Square(0.5 * car.estimate.top_speed_mps);
  const double grip_ratio =
      car.cornering * car.estimate.GripMps2(kGravityMps2, squared_middle) /
      std::max(LateralLimitMps2(queries.envelope().vehicle(), {}, squared_middle), 0.01);
  const double braking_mps2 = 0.7 * car.braking * car.BrakingMps2(car.speed_mps, 1);
  const double least_spacing_m = 0.25 * queries.vehicle().length_m;
  places[0] = PlaceOnLineBeside(queries, self);
  point[0] = PointOfLine(queries, places[0]);
  along_m[0] = 0;
  squared_limit.fill(kInfinity);
  double speed_mps = car.speed_mps;
  for (size_t i = 1; i < kKnots; ++i) {
    const double squared = std::min(SquaredEnvelopeSpeed(queries, car, places[i - 1], grip_ratio),
                                    braking_mps2 * std::max(0.0, halt_m - along_m[i - 1]));
    speed_mps = std::min(speed_mps + std::max(car.DriveMps2(speed_mps), 0.0) * car.step_s,
                         std::max(std::sqrt(squared), speed_mps - braking_mps2 * car.step_s));
    const double spacing_m = std::max(speed_mps * car.step_s, least_spacing_m);
    // On the inside of a hairpin, the line hardly moves for many metres of the centreline.
    RouteView::Arrival arrival{places[i - 1]};
    double chord_m = 0;
    for (int tries = 0; tries < 8 && chord_m < 0.6 * spacing_m && !arrival.at_end; ++tries) {
      arrival = route_view.Advance(arrival.place, spacing_m - chord_m);
      point[i] = PointOfLine(queries, arrival.place);
      chord_m = Distance(point[i - 1], point[i]);
    }
    places[i] = arrival.place;
    if (arrival.at_end || chord_m < 0.1 * spacing_m) {
      // The line runs straight on beyond the end of the road.
      const Vec3 way = i > 1 ? point[i - 1] - point[i - 2] : self.forward;
      point[i] = point[i - 1] + DirectionOr(way, kLook) * spacing_m;
      chord_m = spacing_m;
      if (arrival.at_end) squared_limit[i] = 0;
    }
    along_m[i] = along_m[i - 1] + chord_m;
  }
  squared_limit.back() =
      std::min(squared_limit.back(), SquaredEnvelopeSpeed(queries, car, places.back(), grip_ratio));
}

// The tangent at a knot is that of the circle through it and its neighbours.
void LineAhead::FindAxes(const Road& road, const Places& places, const Vec3& before) {
  double in_m = Distance(before, point[0]);
  Vec3 in = (point[0] - before) / std::max(in_m, 1e-9);
  if (in_m < 0.3 * along_m[1]) in = (point[1] - point[0]) / along_m[1];
  for (size_t i = 0; i < kKnots; ++i) {
    const bool last = i + 1 == kKnots;
    const double out_m = last ? in_m : along_m[i + 1] - along_m[i];
    const Vec3 out = last ? in : (point[i + 1] - point[i]) * (1 / out_m);
    const Vec3& up = road.sections()[road.steps()[places[i].step].from].up;
    forward[i] = DirectionOr(in * out_m + out * in_m, out);
    right[i] = DirectionOr(Cross(up, forward[i]), kRight);
    curvature_per_m[i] =
        last ? curvature_per_m[i - 1] : 2 * Dot(out - in, right[i]) / (in_m + out_m);
    in = out;
    in_m = out_m;
  }
}

void LineAhead::ReadSurface(const DriverQueries& queries, const CarDriver& driver,
                            const RacingCar& car, const Places& places) {
  const CarEstimate& estimate = car.estimate;
  for (size_t i = 0; i < kKnots; ++i) {
    const double driven = queries.route_view().Driven(places[i]);
    const LinePiece piece = queries.envelope().PieceAt(places[i].step, driven);
    const RoadPatch& patch = piece.patch;
    const auto factors =
        driver.empty() ? CornerTable::Factors() : driver.FactorsAt(queries.road(), places[i]);
    const double line_per_m = (piece.from_curvature_per_m + piece.to_curvature_per_m) / 2;
    sharpest_per_m[i] =
        std::abs(line_per_m) > std::abs(curvature_per_m[i]) ? line_per_m : curvature_per_m[i];
    const size_t from = std::min(i, kKnots - 2);
    const double squared = Square((along_m[from + 1] - along_m[from]) / car.step_s);
    const double share = car.cornering * patch.grip * factors.cornering;
    const double rest_mps2 = LoadMps2(patch, 0, 0);
    const double load_mps2 =
        patch.jump ? rest_mps2 : (rest_mps2 + 2 * LoadMps2(patch, squared, line_per_m)) / 3;
    grip_mps2[i] = share * std::max(estimate.GripMps2(rest_mps2, 0), 0.3 * estimate.grip_mps2);
    grip_per_m[i] = std::max(share * estimate.GripMps2(load_mps2, squared) - grip_mps2[i],
                             -0.5 * grip_mps2[i]) /
                    squared;
    braking_share[i] = 0.88 * estimate.braking_share * car.braking * factors.braking /
                       (car.cornering * factors.cornering);
    bank_mps2[i] = -SideMps2(patch, 0, 0);
    slope_mps2[i] = kGravityMps2 * patch.slope_sin;
    surface[i] = patch.grip;
    squared_limit[i] = std::min(squared_limit[i], piece.squared_limit);
  }
}

// The line itself is always allowed, however near it comes to a wall.
void LineAhead::FindRoom(const DriverQueries& queries, const RacingCar& car, const Places& places) {
  const Road& road = queries.road();
  const double way = queries.route_view().reversed() ? -1 : 1;
  for (size_t i = 0; i < kKnots; ++i) {
    const Vec3 half = road.HalfAt(places[i]) * way;
    const double middle_m = Dot(road.MiddleAt(places[i]) - point[i], right[i]);
    const double half_m = std::abs(Dot(half, right[i]));
    left_wall_m[i] = middle_m - half_m;
    right_wall_m[i] = middle_m + half_m;
    // In a bend a car's corners stand out from its path.
    const double bend_per_m = curvature_per_m[i];
    const double clear_m = (0.5 + kWallMarginWidths) * car.width_m +
                           Square(queries.vehicle().length_m) * std::abs(bend_per_m) / 8;
    least_m[i] = std::min(left_wall_m[i] + clear_m, 0.0);
    most_m[i] = std::max(right_wall_m[i] - clear_m, 0.0);
    // An offset must stay well short of the bend's centre, where the frame folds.
    if (bend_per_m * most_m[i] > 0.5) most_m[i] = 0.5 / bend_per_m;
    if (bend_per_m * least_m[i] > 0.5) least_m[i] = 0.5 / bend_per_m;
  }
}

// The car keeps to the side of a hole that has its line, or else to the wider side. It shuns a
// slippery patch in the same way, unless its line is on it or the car is slow.
void LineAhead::AvoidZones(const RouteView& route_view, const RacingCar& car,
                           const Places& places) {
  const double clear_m = (0.5 + kWallMarginWidths) * car.width_m;
  const double weather = route_view.road().track().weather_grip();
  const auto avoid = [&](const Zone& zone, size_t i) {
    const bool hole = zone.kind == Zone::Kind::kHole;
    if (!hole && (zone.kind != Zone::Kind::kSurface || zone.grip * weather > 0.9 * surface[i] ||
                  car.speed_mps < 6 * car.walk_mps))
      return;
    const auto offset_at = [&](double t) {
      return std::lerp(left_wall_m[i], right_wall_m[i], route_view.reversed() ? 1 - t : t);
    };
    const auto [from_m, to_m] = std::minmax({offset_at(zone.from_t), offset_at(zone.to_t)});
    const double left_room_m = from_m - left_wall_m[i];
    const double right_room_m = right_wall_m[i] - to_m;
    if (from_m > 0) {
      most_m[i] = std::min(most_m[i], std::max(from_m - clear_m, 0.0));
    } else if (to_m < 0) {
      least_m[i] = std::max(least_m[i], std::min(to_m + clear_m, 0.0));
    } else if (hole && left_room_m > std::max(right_room_m, car.width_m)) {
      most_m[i] = std::max(least_m[i], std::min(most_m[i], from_m - clear_m));
    } else if (hole && right_room_m > car.width_m) {
      least_m[i] = std::min(most_m[i], std::max(least_m[i], to_m + clear_m));
    }
  };
  constexpr int kMostSteps = 512;
  for (size_t i = 0; i + 1 < kKnots; ++i) {
    StepIndex step = places[i].step;
    for (int walked = 0; walked < kMostSteps && step != kNone; ++walked) {
      route_view.road().surfaces().ForEachZoneOn(step, [&](const Zone& zone) {
        avoid(zone, i);
        avoid(zone, i + 1);
      });
      step = step == places[i + 1].step ? kNone : route_view.Ahead(step);
    }
  }
}

Vec3 LineAhead::Blended(const std::array<Vec3, kKnots>& vectors, double knot) {
  const double at = std::min(std::max(0.0, knot), kKnots - 1.000001);
  const int first = static_cast<int>(at);
  return Lerp(vectors[first], vectors[first + 1], at - first);
}

// At the share f of a chord of length h, an arc of curvature k lies k h^2 f (1 - f) / 2 to its
// left.
Vec3 LineAhead::PointAt(double knot, double offset_m) const {
  const int i = static_cast<int>(std::min(std::max(0.0, knot), kKnots - 2.0));
  const double share = knot - i;
  const double arc_m = ValueAt(curvature_per_m, knot) * Square(along_m[i + 1] - along_m[i]) *
                       std::max(0.0, share * (1 - share)) / 2;
  return Lerp(point[i], point[i + 1], share) + RightAt(knot) * (offset_m - arc_m);
}

LineCoordinates LineAhead::Project(const Vec3& at, double hint) const {
  const auto beyond_m = [&](size_t i) { return Dot(at - point[i], forward[i]); };
  auto i = static_cast<size_t>(std::min(std::max(0.0, hint), kKnots - 2.0));
  while (i + 2 < kKnots && beyond_m(i + 1) > 0) ++i;
  while (i > 0 && beyond_m(i) < 0) --i;
  const double from_m = beyond_m(i);
  const double to_m = beyond_m(i + 1);
  const double chord_m = along_m[i + 1] - along_m[i];
  if (from_m < 0 || to_m >= 0) {
    // Beyond an end, the line goes on as it bends there, for a little way.
    const size_t end = from_m < 0 ? i : i + 1;
    const double past_m = from_m < 0 ? from_m : to_m;
    const double turn = std::clamp(curvature_per_m[end] * past_m, -1.0, 1.0);
    return {along_m[end] + past_m, Dot(at - point[end], right[end]) - turn * past_m / 2,
            static_cast<double>(end) + past_m / chord_m};
  }
  const double share = from_m / (from_m - to_m);
  const double knot = static_cast<double>(i) + share;
  const double left_m = Dot(at - point[i], right[i]);
  const double offset_m =
      left_m + share * (Dot(at - point[i + 1], right[i + 1]) - left_m) -
      ValueAt(curvature_per_m, knot) * Square(chord_m) * share * (1 - share) / 2;
  return {along_m[i] + share * chord_m, offset_m, knot};
}

}  // namespace trackd
