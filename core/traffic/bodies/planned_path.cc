#include "core/traffic/bodies/planned_path.h"

#include "core/road/line/line_curve.h"

namespace trackd {
namespace {

double FixedT(Lane lane, double kept_t) {
  constexpr double kLeftLaneT = 0.2;
  if (lane == Lane::kKept) return kept_t;
  return lane == Lane::kLeft ? kLeftLaneT : 1 - kLeftLaneT;
}

// Returns what PlannedPath::overrides() does.
std::uint64_t KeepForks(std::span<const KeptFork> kept, RouteView& route_view) {
  const Road& road = route_view.road();
  std::uint64_t overrides = 0;
  for (const KeptFork& choice : kept) {
    const Slot slot = road.SlotOf(choice.fork);
    if (slot == kNone) continue;
    road.ForEachStepAt(slot, [&](StepIndex step) {
      if (route_view.Entry(step) != slot || road.PathAt({step}).id != choice.path ||
          route_view.Leaving(slot) == step)
        return;
      route_view.Keep(step);
      overrides = (overrides * 0x9E3779B97F4A7C15U + std::uint64_t{step} * 2) | 1;
    });
  }
  return overrides;
}

}  // namespace

RouteView KeptRoute(const DriverQueries& driver_queries, std::span<const KeptFork> kept) {
  RouteView route_view = driver_queries.route_view();
  KeepForks(kept, route_view);
  return route_view;
}

PlannedPath::PlannedPath(const DriverQueries& driver_queries, const BodyKind& kind,
                         std::span<const KeptFork> kept, const Place& place)
    : driver_queries_(&driver_queries),
      kind_(&kind),
      route_view_(driver_queries.route_view()),
      overrides_(KeepForks(kept, route_view_)) {
  MoveTo(place);
}

Vec3 PlannedPath::PointAtT(double t, const Place& at) const {
  return LineCurve(route_view_.InLane(t), at.step, 0).AtShare(route_view_.Driven(at));
}

void PlannedPath::MoveTo(const Place& place) {
  place_ = place;
  target_mps_.reset();
  const Step& step = route_view_.road().steps()[place_.step];
  road_m_ = (step.station_m + place_.share * step.length_m) * (route_view_.reversed() ? -1 : 1);
}

std::optional<int> PlannedPath::LineOf(Lane lane) const {
  if (lane == Lane::kLine) return driver_queries_->line();
  if (lane == Lane::kKept || !kind_->passing_lines) return std::nullopt;
  return (*kind_->passing_lines)[lane == Lane::kLeft ? 0 : 1];
}

Vec3 PlannedPath::PointIn(Lane lane, double kept_t, const Place& at) const {
  const std::optional<int> line = LineOf(lane);
  return line ? LineCurve(route_view_, at.step, *line).AtShare(route_view_.Driven(at))
              : PointAtT(FixedT(lane, kept_t), at);
}

double PlannedPath::RoughT(Lane lane, double kept_t, const Place& at, int line) const {
  if (!LineOf(lane)) return FixedT(lane, kept_t);
  if (lane != Lane::kLine) line = *LineOf(lane);
  const Road& road = route_view_.road();
  const Step& step = road.steps()[at.step];
  return std::lerp(road.sections()[step.from].iface->MatchingT(line),
                   road.sections()[step.to].iface->MatchingT(line), at.share);
}

Vec3 PlannedPath::PointInChange(const Place& at, double changed_m) const {
  if (!plan.changes() || changed_m >= plan.change_m) return PointIn(plan.lane, plan.kept_t, at);
  const Vec3 from = PointIn(plan.from, plan.from_t, at);
  if (changed_m <= 0) return from;
  const double done = changed_m / plan.change_m;
  return Lerp(from, PointIn(plan.lane, plan.kept_t, at), done * done * (3 - 2 * done));
}

double PlannedPath::LaneThrough(const Vec3& point) const {
  return std::lerp(0.1, 0.9, ClosestShare(PointAtT(0.1, place_), PointAtT(0.9, place_), point));
}

Vec3 PlannedPath::OffsetOf(const Vec3& point) const {
  // A vehicle's place is by the middles, and so may be a little before or behind it on its lane.
  const double span_m = driver_queries_->vehicle().length_m / 4;
  const Vec3 here = PointAt(place_, 0);
  const Vec3 along = PointAt(route_view_.Advance(place_, span_m).place, span_m) - here;
  const Vec3 across =
      DirectionOr(Cross(kUp, along), DirectionOr(route_view_.road().HalfAt(place_), {}));
  return across * Dot(point - here, across);
}

Aim PlannedPath::AimFrom(double look_ahead_m) const {
  const RouteView::Arrival arrival = route_view_.Advance(place_, look_ahead_m);
  return {driver_queries_->pose().ToWorld(PointAt(arrival.place, look_ahead_m)), arrival.at_end};
}

}  // namespace trackd
