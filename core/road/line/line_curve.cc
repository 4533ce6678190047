#include "core/road/line/line_curve.h"

#include <optional>

#include "core/road/locate/road_sides.h"

namespace trackd {
namespace {

struct Tangent {
  Vec3 direction;
  double reach_m = kInfinity;  // How far a handle may go: the distance to the node that set it.
};

// The line's direction at `node`, pointing away from `step`, given the chord that arrives there.
// Nullopt at an open end.
std::optional<Tangent> TangentAt(const RouteView& route_view, StepIndex step, bool ahead, int line,
                                 const Vec3& node, const Vec3& chord, double chord_m) {
  for (int seen = 0; seen < LineCurve::kStepsInSight; ++seen) {
    step = ahead ? route_view.Ahead(step) : route_view.Behind(step);
    if (step == kNone) break;
    const Vec3 onward =
        route_view.LinePoint(ahead ? route_view.Exit(step) : route_view.Entry(step), line) - node;
    const double squared = SquaredLength(onward);
    // A node that all but coincides with this one says nothing about direction.
    if (squared <= 1e-6 * chord_m * chord_m) continue;
    return Tangent{DirectionOr(chord + onward * (chord_m * chord_m / squared), chord / chord_m),
                   std::sqrt(squared)};
  }
  return std::nullopt;
}

// A wall's line, with the side that the road is on.
struct WallLine {
  Vec3 point;
  Vec3 inward;  // Zero where the wall folds back on itself, and so bounds nothing.
};

// Whether one of the step's nodes, or of their two neighbours, is beyond a wall.
bool UsesKerb(const RouteView& route_view, StepIndex step, int line) {
  const auto is_beyond = [&](Slot slot) {
    const double t = route_view.road().sections()[slot].iface->MatchingT(line);
    return t < 0 || t > 1;
  };
  const StepIndex behind = route_view.Behind(step);
  const StepIndex ahead = route_view.Ahead(step);
  return is_beyond(route_view.Entry(step)) || is_beyond(route_view.Exit(step)) ||
         (behind != kNone && is_beyond(route_view.Entry(behind))) ||
         (ahead != kNone && is_beyond(route_view.Exit(ahead)));
}

// What bounds the line: the kerbs' outer sides where it uses a kerb, and elsewhere the walls.
std::array<WallLine, 2> WallsOf(const RouteView& route_view, StepIndex step, int line) {
  const Road& road = route_view.road();
  const auto [left, right, next_right, next_left] =
      HasEdges(road, step) && UsesKerb(route_view, step, line)
          ? CornersAt(road, step, Boundary::kKerb)
          : road.Corners(step);
  const Vec3 along = next_left + next_right - left - right;
  const Vec3 across = right + next_right - left - next_left;
  const Vec3 normal = Cross(along, across);
  const auto wall = [&](const Vec3& from, const Vec3& to, double side) {
    return WallLine{from, Dot(to - from, along) > 0 ? Cross(normal, to - from) * side : Vec3{}};
  };
  return {wall(left, next_left, 1), wall(right, next_right, -1)};
}

Vec3 Handle(const Vec3& node, const Tangent& tangent, const Vec3& unit_chord, double chord_m,
            const std::array<WallLine, 2>& walls) {
  const Vec3& direction = tangent.direction;
  // This length makes the curve all but a circular arc when both ends turn alike.
  double length_m = 2 * chord_m / (3 * (1 + std::max(1.0 / 3, Dot(direction, unit_chord))));
  // A short step must not swing a long one.
  length_m = std::min(length_m, tangent.reach_m);
  for (const WallLine& wall : walls) {
    const double closing = -Dot(direction, wall.inward);
    const double room = std::max(0.0, Dot(node - wall.point, wall.inward));
    if (closing * length_m > room) length_m = room / closing;
  }
  return node + direction * length_m;
}

}  // namespace

LineCurve::LineCurve(const RouteView& route_view, StepIndex step, int line) {
  const Vec3 entry = route_view.LinePoint(route_view.Entry(step), line);
  const Vec3 exit = route_view.LinePoint(route_view.Exit(step), line);
  points_ = {entry, entry, exit, exit};
  const double chord_m = ChordM();
  if (chord_m < 1e-9) return;

  const Vec3 unit = (exit - entry) / chord_m;
  const auto back = TangentAt(route_view, step, false, line, entry, entry - exit, chord_m);
  const auto on = TangentAt(route_view, step, true, line, exit, exit - entry, chord_m);
  // Handles point into the step. An open end carries on the arc from the other end.
  const auto mirrored = [&](const Vec3& v) { return v - unit * (2 * Dot(v, unit)); };
  const Tangent leaving =
      back ? Tangent{-back->direction, back->reach_m}
           : Tangent{on ? mirrored(-on->direction) : unit, on ? on->reach_m : kInfinity};
  const Tangent arriving = on ? Tangent{-on->direction, on->reach_m}
                              : Tangent{mirrored(leaving.direction), leaving.reach_m};
  const std::array<WallLine, 2> walls = WallsOf(route_view, step, line);
  points_[1] = Handle(entry, leaving, unit, chord_m, walls);
  points_[2] = Handle(exit, arriving, -unit, chord_m, walls);
}

Vec3 LineCurve::At(double parameter) const {
  const double b = parameter;
  const double a = 1 - b;
  return points_[0] * (a * a * a) + points_[1] * (3 * a * a * b) + points_[2] * (3 * a * b * b) +
         points_[3] * (b * b * b);
}

Vec3 LineCurve::AtShare(double share) const {
  if (share <= 0 || share >= 1) return points_[share <= 0 ? 0 : 3];
  const Vec3 chord = points_[3] - points_[0];
  const double squared = SquaredLength(chord);
  if (squared == 0) return points_[0];
  const double first = Dot(points_[1] - points_[0], chord) / squared;
  const double second = Dot(points_[2] - points_[0], chord) / squared;
  // Newton's method, falling back on halving where a step would leave the bracket.
  double low = 0;
  double high = 1;
  double b = share;
  for (int i = 0; i < 40; ++i) {
    const double a = 1 - b;
    const double error = 3 * a * b * (a * first + b * second) + b * b * b - share;
    if (std::abs(error) < 1e-10) break;
    (error < 0 ? low : high) = b;
    b -= error / (3 * (a * a * first + 2 * a * b * (second - first) + b * b * (1 - second)));
    if (!(b > low && b < high)) b = (low + high) / 2;
  }
  return At(b);
}

}  // namespace trackd
