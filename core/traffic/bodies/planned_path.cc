#include "core/traffic/bodies/planned_path.h"

#include "core/road/line/line_curve.h"

namespace trackd {
namespace {

constexpr double kLeftLaneT = 0.2;

}  // namespace

RouteView KeptRoute(const DriverQueries& driver_queries, std::span<const KeptFork> kept) {
  const Road& road = driver_queries.road();
  RouteView route_view = driver_queries.route_view();
  for (const KeptFork& choice : kept) {
    const Slot slot = road.SlotOf(choice.fork);
    if (slot == kNone) continue;
    road.ForEachStepAt(slot, [&](StepIndex step) {
      if (route_view.Entry(step) == slot && road.PathAt({step}).id == choice.path &&
          route_view.Leaving(slot) != step)
        route_view.Keep(step);
    });
  }
  return route_view;
}

PlannedPath::PlannedPath(const DriverQueries& driver_queries, const BodyKind& kind,
                         RouteView route_view, const Place& place)
    : driver_queries_(&driver_queries),
      kind_(&kind),
      route_view_(std::move(route_view)),
      place_(place),
      overrides_switch_(route_view_.turning_count() !=
                        driver_queries.route_view().turning_count()) {}

Vec3 PlannedPath::PointAtT(double t, const Place& at) const {
  return LineCurve(route_view_.InLane(t), at.step, 0).AtShare(route_view_.Driven(at));
}

Vec3 PlannedPath::PointIn(Lane lane, const Place& at) const {
  int line = driver_queries_->line();
  if (lane == Lane::kKept) return PointAtT(plan.kept_t, at);
  if (lane != Lane::kLine) {
    const bool left = lane == Lane::kLeft;
    if (!kind_->passing_lines) return PointAtT(left ? kLeftLaneT : 1 - kLeftLaneT, at);
    line = (*kind_->passing_lines)[left ? 0 : 1];
  }
  return LineCurve(route_view_, at.step, line).AtShare(route_view_.Driven(at));
}

Vec3 PlannedPath::PointAt(const Place& at, double ahead_m) const {
  if (!plan.changes() || plan.changed_m + ahead_m >= plan.change_m) return PointIn(plan.lane, at);
  const double done = std::max(0.0, plan.changed_m + ahead_m) / plan.change_m;
  return Lerp(PointIn(plan.from, at), PointIn(plan.lane, at), done * done * (3 - 2 * done));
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

std::vector<KeptFork> PlannedPath::ForksWithin(double distance_m) const {
  const Road& road = route_view_.road();
  std::vector<KeptFork> forks;
  if (road.paths().size() == 1) return forks;
  route_view_.Walk(place_, !route_view_.reversed(), [&](StepIndex step, double gap_m) {
    if (gap_m > distance_m || forks.size() == kMaxKeptForks) return false;
    const Section& section = road.sections()[route_view_.Entry(step)];
    if (section.has_other_steps) forks.push_back({section.iface->id, road.PathAt({step}).id});
    return true;
  });
  return forks;
}

}  // namespace trackd
