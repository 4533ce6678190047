#include "core/drive/bearings.h"

#include "core/geometry/triangle.h"

namespace trackd {
namespace {

Vec3 Chord(const Road& road, StepIndex step) {
  return road.middles()[road.steps()[step].to] - road.middles()[road.steps()[step].from];
}

// The direction of the first step beyond `place` that has a length, or zero.
Vec3 DirectionBeyond(const Way& way, const Place& place, bool forwards) {
  Vec3 direction;
  way.Walk(place, forwards, [&](StepIndex step, double /*gap_m*/) {
    direction = DirectionOr(Chord(way.road(), step), {});
    return direction == Vec3{};
  });
  return direction;
}

Vec3 DirectionAt(const Way& way, const Place& place) {
  const Road& road = way.road();
  Vec3 direction = DirectionOr(Chord(road, place.step), {});
  if (direction == Vec3{}) direction = DirectionBeyond(way, place, true);
  if (direction == Vec3{}) direction = DirectionBeyond(way, place, false);
  if (direction == Vec3{})
    direction = road.sections()[road.steps()[place.step].from].interface->look();
  return direction;
}

// Calls `visit(step)` for `place`'s step and then for those within a road's width of it, until it
// returns true. Returns whether it did.
template <typename Visitor>
bool AnyStepNear(const Way& way, const Place& place, const Visitor& visit) {
  bool done = visit(place.step);
  for (const bool forwards : {true, false}) {
    if (done) break;
    way.Walk(place, forwards, [&](StepIndex step, double gap_m) {
      if (gap_m > way.road().WidthM(step)) return false;
      done = visit(step);
      return !done;
    });
  }
  return done;
}

}  // namespace

Bearings BearingsAt(const Way& way, const Place& place, const Vec3& point) {
  const Road& road = way.road();
  const Step& step = road.steps()[place.step];
  const Vec3 direction = DirectionAt(way, place);
  const Vec3 up = DirectionOr(
      Lerp(road.sections()[step.from].up, road.sections()[step.to].up, place.share), kUp);
  const Vec3 right = DirectionOr(Cross(up, direction), kRight);
  const Vec3 normal = Cross(direction, right);
  const Vec3 offset = point - road.MiddleAt(place);
  Bearings bearings{direction, right, normal, up, Dot(offset, right), Dot(offset, normal)};
  if (place.share == 0 || place.share == 1) {
    // Round the outside of a corner, the offset is the distance to the corner itself.
    const Vec3 other = DirectionBeyond(way, place, place.share == 1);
    if (other != Vec3{}) {
      bearings.lateral_m = std::copysign(Length(offset - normal * bearings.height_m),
                                         Dot(offset, right + Cross(up, other)));
    }
  }
  return bearings;
}

bool BetweenWalls(const Way& way, const Place& place, const Vec3& up, const Vec3& point) {
  // Skewed interfaces put the surface under a car some steps from its nearest middle.
  return AnyStepNear(way, place,
                     [&](StepIndex step) { return way.road().Covers(step, up, point); });
}

WallGaps GapsToWalls(const Way& way, const Place& place, const Bearings& bearings,
                     const Vec3& point) {
  const Road& road = way.road();
  const auto flat = [&](const Vec3& corner) {
    return Vec3{Dot(corner - point, bearings.right), 0, Dot(corner - point, bearings.direction)};
  };
  double left = kInfinity;  // Both squared.
  double right = kInfinity;
  AnyStepNear(way, place, [&](StepIndex step) {
    const std::array<Vec3, 4> corners = road.Corners(step);
    left = std::min(left, SquaredDistanceToSegment(flat(corners[0]), flat(corners[3]), {}));
    right = std::min(right, SquaredDistanceToSegment(flat(corners[1]), flat(corners[2]), {}));
    return false;
  });
  WallGaps gaps{BetweenWalls(way, place, bearings.up, point), std::sqrt(left), std::sqrt(right)};
  const bool past_end = !gaps.on_track && (place.share == 0 || place.share == 1) &&
                        way.Beyond(place.step, place.share == 1) == kNone;
  if (past_end) {
    // The walls are taken to run straight on.
    const double half_m = std::abs(Dot(road.HalfAt(place), bearings.right));
    gaps.left_m = half_m + bearings.lateral_m;
    gaps.right_m = half_m - bearings.lateral_m;
  } else if (!gaps.on_track) {
    (bearings.lateral_m < 0 ? gaps.left_m : gaps.right_m) *= -1;
  }
  const double sum_m = gaps.left_m + gaps.right_m;
  gaps.t = gaps.left_m / (sum_m > 1e-9 ? sum_m : road.WidthM(place.step));
  return gaps;
}

}  // namespace trackd
