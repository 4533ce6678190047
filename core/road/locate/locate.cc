#include "core/road/locate/locate.h"

#include "core/geometry/triangle.h"
#include "core/road/locate/hint.h"
#include "core/road/locate/road_frame.h"
#include "core/road/locate/road_sides.h"

namespace trackd {
namespace {

// Where two surfaces lie under a car, the one with the nearer middle wins, by this much a metre.
constexpr double kMiddleWeight = 0.01;

// A road that a car is beside must be this much nearer than one that it is over, to be chosen.
constexpr double kBesideHandicapM = 1;

// A branch overlaps the road that it leaves. Off the route, it must be this much nearer.
constexpr double kBranchHandicapM = 0.25;

// With no hint, a car in the run-off is sought this far from the road.
constexpr double kFurthestBesideM = 40;

struct Foot {
  Place place;
  double squared_distance = 0;
};

Foot FootOn(const Road& road, StepIndex index, const Vec3& point) {
  const Vec3& from = road.middles()[road.steps()[index].from];
  const Vec3& to = road.middles()[road.steps()[index].to];
  const double share = ClosestShare(from, to, point);
  return {{index, share}, SquaredLength(point - Lerp(from, to, share))};
}

// Slides along the road from `start` to the nearest point of the middles. Each walk looks as far
// past its best as the car is from the middle, so that a ragged line of middles does not stop it.
Foot Settle(const RouteView& route_view, StepIndex start, const Vec3& point) {
  const Road& road = route_view.road();
  const Foot first = FootOn(road, start, point);
  const double width_m = road.WidthM(start);
  Foot best = first;
  for (const bool forwards : {true, false}) {
    Foot side = first;
    double side_gap_m = 0;
    bool adjacent = true;
    route_view.Walk(first.place, forwards, [&](StepIndex step, double gap_m) {
      const double past_m = gap_m - side_gap_m;
      if (!adjacent && past_m * past_m > std::min(side.squared_distance, width_m * width_m))
        return false;
      const Foot foot = FootOn(road, step, point);
      const double length_m = road.steps()[step].length_m;
      adjacent = adjacent && length_m == 0;
      if (foot.squared_distance < side.squared_distance) {
        side = foot;
        side_gap_m = gap_m + length_m * (forwards ? foot.place.share : 1 - foot.place.share);
        adjacent = true;
      }
      return true;
    });
    if (side.squared_distance < best.squared_distance) best = side;
  }
  return best;
}

// Whether a car stands on a step's surface, its kerbs or its run-off.
bool StandsWithinBarriers(const Road& road, StepIndex step, const Vec3& point) {
  if (!HasEdges(road, step)) return false;
  const auto [left, right, next_right, next_left] = CornersAt(road, step, Boundary::kBarrier);
  const auto stands_on = [&](const Vec3& a, const Vec3& b, const Vec3& c) {
    return TriangleCovers(a, b, c, kUp, point) &&
           SquaredDistanceToTriangle(a, b, c, point) <= kStandingM * kStandingM;
  };
  return stands_on(left, right, next_right) || stands_on(left, next_right, next_left);
}

// A car in the run-off under a bridge may be nearer to the bridge than to its own road. This is the
// nearest step in whose run-off it stands, or else kNone.
StepIndex StepBeside(const Road& road, const Vec3& point) {
  const StepIndex step = road.CheapestStep(point, [&](StepIndex tried, double /*least*/) {
    const double distance_m = road.SurfaceDistanceM(tried, point);
    return StandsWithinBarriers(road, tried, point) ? distance_m
                                                    : std::max(distance_m, kFurthestBesideM);
  });
  return StandsWithinBarriers(road, step, point) ? step : kNone;
}

Place SearchAll(const RouteView& route_view, const Vec3& point) {
  const Road& road = route_view.road();
  const auto cost_of = [&](StepIndex step, double least) {
    const double middle_m = std::sqrt(FootOn(road, step, point).squared_distance);
    double cost = kMiddleWeight * middle_m;
    if (route_view.PassesBy(road.steps()[step].path)) cost += kBranchHandicapM;
    const double width_m = road.WidthM(step);
    const double least_surface_m = std::max(0.0, middle_m - width_m / 2);
    if (cost + least_surface_m > least) return kInfinity;
    // Most of the steps that a far car tries are too far aside to be under it.
    const Step& span = road.steps()[step];
    const double reach_m = span.length_m + width_m;
    if (SquaredLength(Horizontal(point - road.middles()[span.from])) > reach_m * reach_m ||
        !road.Covers(step, kUp, point))
      cost += kBesideHandicapM;
    constexpr double kRoundingM = 1e-6;
    return cost + least_surface_m > least + kRoundingM ? kInfinity
                                                       : cost + road.SurfaceDistanceM(step, point);
  };
  // A step's middle and its surface both lie in its box. Far from the road, the middle's small
  // weight is worth many steps, which need not be tried.
  const Place place =
      Settle(route_view, road.CheapestStep(point, cost_of, 1 + kMiddleWeight), point).place;
  const Vec3 to_middle = road.MiddleAt(place) - point;
  if (to_middle.y <= kStandingM || SquaredLength(to_middle) > kFurthestBesideM * kFurthestBesideM)
    return place;
  const StepIndex beside = StepBeside(road, point);
  return beside != kNone ? Settle(route_view, beside, point).place : place;
}

Place SearchFrom(const RouteView& route_view, StepIndex hint, const Vec3& point) {
  if (hint == kNone) return SearchAll(route_view, point);
  const Road& road = route_view.road();
  const auto [kept, squared_distance] = Settle(route_view, hint, point);
  const RoadFrame road_frame = RoadFrameAt(route_view, kept, point);
  const bool level = std::abs(road_frame.height_m) <= kStandingM;
  const double width_m = road.WidthM(kept.step);
  const Edge edge = HasEdges(road, kept.step)
                        ? EdgesAt(road, kept.step, kept.share)[road_frame.lateral_m < 0 ? 0 : 1]
                        : Edge();
  const double own_m = width_m + BeyondWallM(edge, Boundary::kBarrier);
  const bool close = squared_distance <= own_m * own_m;
  if (level && close && road.paths().size() == 1) return kept;
  if (level && BetweenWalls(route_view, kept, road_frame.up, point)) return kept;

  const Place fresh = SearchAll(route_view, point);
  if (!close) return fresh;
  // A car that runs wide at a crossing is not on the other road. One that stands on another
  // path, or on another level, has moved there.
  if (level && road.steps()[fresh.step].path == road.steps()[kept.step].path) return kept;
  const RoadFrame there = RoadFrameAt(route_view, fresh, point);
  const bool stands =
      std::abs(there.height_m) <= kStandingM && BetweenWalls(route_view, fresh, there.up, point);
  return stands ? fresh : kept;
}

// SearchFrom() for one car after another. A game often parks the cars that it is not using at one
// point, such as the origin. That may be the middle of a ring, where every step has to be tried.
class Searches {
 public:
  explicit Searches(const RouteView& route_view) : route_view_(route_view) {}

  Place From(StepIndex hint, const Vec3& point) {
    if (found_.step == kNone || hint != hint_ || point != point_) {
      found_ = SearchFrom(route_view_, hint, point);
      hint_ = hint;
      point_ = point;
    }
    return found_;
  }

 private:
  const RouteView& route_view_;
  StepIndex hint_ = kNone;
  Vec3 point_;
  Place found_;
};

// Sets the place as if the car were in the cell of its step, and returns whether it is.
[[gnu::always_inline]] inline bool TryCell(const Cell& cell, LocateQuery& located) {
  const Vec3 offset = located.point - cell.from;
  located.place.share = Clamp01(Dot(offset, cell.along));
  return Cell::Holds(cell.Measure(offset));
}

// The step of the same path that a car outside this step's cell is likeliest to be at, or kNone.
StepIndex NextTry(const Road& road, StepIndex step, const Vec3& point) {
  constexpr double kLongestJump = 4096;
  const Cell& cell = road.cells()[step];
  const Vec3 offset = point - cell.from;
  const double share = std::clamp(Dot(offset, cell.along), -kLongestJump, kLongestJump);
  auto jump = static_cast<StepIndex>(static_cast<int>(share + kLongestJump) -
                                     static_cast<int>(kLongestJump));
  if (jump == 0) jump = share < 0.5 ? -1 : 1;
  const PathLayout& path = road.paths()[road.steps()[step].path];
  return step + jump >= path.first_step && step + jump < path.end_step ? step + jump : kNone;
}

// Whether the road between two steps of one path is too calm to have a nearer place on it.
bool CalmBetween(const Road& road, StepIndex start, StepIndex end) {
  const Step& first = road.steps()[std::min(start, end)];
  const Step& last = road.steps()[std::max(start, end)];
  return last.station_m - first.station_m - first.length_m <= road.cells()[end].calm_m;
}

constexpr size_t kChunk = 128;

// Each pass is a short loop over the cars that are left, with no branch that goes by the car.
void LocateChunk(const RouteView& route_view, std::span<LocateQuery> cars) {
  constexpr int kMaxTries = 3;
  const Road& road = route_view.road();
  const Cells& cells = road.cells();
  const auto last_step = static_cast<StepIndex>(road.steps().size() - 1);
  std::array<const Cell*, kChunk> tried;
  std::array<StepIndex, kChunk> starts;
  std::array<std::uint32_t, kChunk> left;
  size_t left_count = 0;
  Searches searches(route_view);

  for (size_t i = 0; i < cars.size(); ++i) {
    cars[i].place.step = std::min(GuessedStep(cars[i].hint), last_step);
    tried[i] = &cells[cars[i].place.step];
    PrefetchMemory(tried[i]);
    PrefetchMemory(&tried[i]->planes);
    PrefetchMemory(&road.steps()[cars[i].place.step]);
  }
  for (size_t i = 0; i < cars.size(); ++i) {
    LocateQuery& located = cars[i];
    if (WithGuess(tried[i]->hint, located.place.step) != located.hint) [[unlikely]] {
      located.place.step = StepOfHint(road, located.hint);
      if (located.place.step == kNone) {
        located.place = searches.From(kNone, located.point);
        located.hint = WithGuess(cells[located.place.step].hint, located.place.step);
        continue;
      }
      tried[i] = &cells[located.place.step];
      located.hint = WithGuess(tried[i]->hint, located.place.step);
    }
    starts[i] = located.place.step;
    left[left_count] = i;
    left_count += TryCell(*tried[i], located) ? 0 : 1;
  }

  const auto search = [&](size_t i) {
    cars[i].place = searches.From(starts[i], cars[i].point);
    cars[i].hint = WithGuess(cells[cars[i].place.step].hint, cars[i].place.step);
  };
  for (int tries = 0; tries < kMaxTries; ++tries) {
    for (const size_t i : std::span(left).first(left_count)) {
      const StepIndex next = NextTry(road, cars[i].place.step, cars[i].point);
      if (next != kNone) cars[i].place.step = next;
      tried[i] = &cells[cars[i].place.step];
      PrefetchMemory(tried[i]);
      PrefetchMemory(&tried[i]->planes);
      PrefetchMemory(&road.steps()[cars[i].place.step]);
    }
    for (const size_t i : std::span(left).first(std::exchange(left_count, 0))) {
      cars[i].hint = WithGuess(tried[i]->hint, cars[i].place.step);
      left[left_count] = i;
      const bool calm = CalmBetween(road, starts[i], cars[i].place.step);
      left_count += TryCell(*tried[i], cars[i]) && calm ? 0 : 1;
    }
  }
  for (const size_t i : std::span(left).first(left_count)) search(i);
}

}  // namespace

void Locate(const RouteView& route_view, std::span<LocateQuery> cars) {
  for (size_t first = 0; first < cars.size(); first += kChunk) {
    LocateChunk(route_view, cars.subspan(first, std::min(kChunk, cars.size() - first)));
  }
}

Place SlideAlong(const RouteView& route_view, StepIndex start, const Vec3& point) {
  return Settle(route_view, start, point).place;
}

Slot NearestInterfaceAlong(const RouteView& route_view, const Place& place, const Vec3& point) {
  const Road& road = route_view.road();
  Slot best = road.steps()[place.step].from;
  double best_m = Distance(road.middles()[best], point);
  const auto consider = [&](Slot slot) {
    const double distance_m = Distance(road.middles()[slot], point);
    if (distance_m < best_m) {
      best = slot;
      best_m = distance_m;
    }
  };
  consider(road.steps()[place.step].to);
  for (const bool forwards : {true, false}) {
    route_view.Walk(place, forwards, [&](StepIndex step, double gap_m) {
      if (gap_m > std::min(best_m, road.WidthM(step))) return false;
      consider(forwards ? road.steps()[step].to : road.steps()[step].from);
      return true;
    });
  }
  return best;
}

}  // namespace trackd
