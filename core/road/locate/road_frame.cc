#include "core/road/locate/road_frame.h"

#include "core/geometry/triangle.h"

namespace trackd {
namespace {

Vec3 Chord(const Road& road, StepIndex step) {
  return road.middles()[road.steps()[step].to] - road.middles()[road.steps()[step].from];
}

// The direction of the first step beyond `place` that has a length, or zero.
Vec3 DirectionBeyond(const RouteView& route_view, const Place& place, bool forwards) {
  Vec3 direction;
  route_view.Walk(place, forwards, [&](StepIndex step, double /*gap_m*/) {
    direction = DirectionOr(Chord(route_view.road(), step), {});
    return direction == Vec3{};
  });
  return direction;
}

Vec3 DirectionAt(const RouteView& route_view, const Place& place) {
  const Road& road = route_view.road();
  Vec3 direction = DirectionOr(Chord(road, place.step), {});
  if (direction == Vec3{}) direction = DirectionBeyond(route_view, place, true);
  if (direction == Vec3{}) direction = DirectionBeyond(route_view, place, false);
  if (direction == Vec3{}) direction = road.sections()[road.steps()[place.step].from].iface->look();
  return direction;
}

// Calls `visit(step)` for `place`'s step and then for those within a road's width of it, until it
// returns true. Returns whether it did.
template <typename Visitor>
bool AnyStepNear(const RouteView& route_view, const Place& place, const Visitor& visit) {
  bool done = visit(place.step);
  for (const bool forwards : {true, false}) {
    if (done) break;
    route_view.Walk(place, forwards, [&](StepIndex step, double gap_m) {
      if (gap_m > route_view.road().WidthM(step)) return false;
      done = visit(step);
      return !done;
    });
  }
  return done;
}

}  // namespace

RoadFrame RoadFrameAt(const RouteView& route_view, const Place& place, const Vec3& point) {
  const Road& road = route_view.road();
  const Step& step = road.steps()[place.step];
  const Vec3 direction = DirectionAt(route_view, place);
  const Vec3 up = DirectionOr(
      Lerp(road.sections()[step.from].up, road.sections()[step.to].up, place.share), kUp);
  const Vec3 right = DirectionOr(Cross(up, direction), kRight);
  const Vec3 normal = Cross(direction, right);
  const Vec3 offset = point - road.MiddleAt(place);
  RoadFrame road_frame{direction, right, normal, up, Dot(offset, right), Dot(offset, normal)};
  if (place.share == 0 || place.share == 1) {
    // Round the outside of a corner, the offset is the distance to the corner itself.
    const Vec3 other = DirectionBeyond(route_view, place, place.share == 1);
    if (other != Vec3{}) {
      road_frame.lateral_m = std::copysign(Length(offset - normal * road_frame.height_m),
                                           Dot(offset, right + Cross(up, other)));
    }
  }
  return road_frame;
}

bool BetweenWalls(const RouteView& route_view, const Place& place, const Vec3& up,
                  const Vec3& point) {
  // Skewed interfaces put the surface under a car some steps from its nearest middle.
  return AnyStepNear(route_view, place,
                     [&](StepIndex step) { return route_view.road().Covers(step, up, point); });
}

WallGaps GapsToWalls(const RouteView& route_view, const Place& place, const RoadFrame& road_frame,
                     const Vec3& point) {
  const Road& road = route_view.road();
  const auto flat = [&](const Vec3& corner) {
    return Vec3{Dot(corner - point, road_frame.right), 0,
                Dot(corner - point, road_frame.direction)};
  };
  double left = kInfinity;  // Both squared.
  double right = kInfinity;
  AnyStepNear(route_view, place, [&](StepIndex step) {
    const std::array<Vec3, 4> corners = road.Corners(step);
    left = std::min(left, SquaredDistanceToSegment(flat(corners[0]), flat(corners[3]), {}));
    right = std::min(right, SquaredDistanceToSegment(flat(corners[1]), flat(corners[2]), {}));
    return false;
  });
  WallGaps gaps{BetweenWalls(route_view, place, road_frame.up, point), std::sqrt(left),
                std::sqrt(right)};
  const bool past_end = !gaps.on_track && (place.share == 0 || place.share == 1) &&
                        route_view.Beyond(place.step, place.share == 1) == kNone;
  if (past_end) {
    // The walls are taken to run straight on.
    const double half_m = std::abs(Dot(road.HalfAt(place), road_frame.right));
    gaps.left_m = half_m + road_frame.lateral_m;
    gaps.right_m = half_m - road_frame.lateral_m;
  } else if (!gaps.on_track) {
    (road_frame.lateral_m < 0 ? gaps.left_m : gaps.right_m) *= -1;
  }
  const double sum_m = gaps.left_m + gaps.right_m;
  gaps.t = gaps.left_m / (sum_m > 1e-9 ? sum_m : road.WidthM(place.step));
  return gaps;
}

}  // namespace trackd
