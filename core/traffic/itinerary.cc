#include "core/traffic/itinerary.h"

#include "core/drive/line_curve.h"

namespace trackd {
namespace {

constexpr double kLeftLaneT = 0.2;

}  // namespace

Way KeptWay(const Pilot& pilot, std::span<const KeptFork> kept) {
  const Road& road = pilot.road();
  Way way = pilot.way();
  for (const KeptFork& choice : kept) {
    const Slot slot = road.SlotOf(choice.fork);
    if (slot == kNone) continue;
    road.ForEachStepAt(slot, [&](StepIndex step) {
      if (way.Entry(step) == slot && road.PathAt({step}).id == choice.path &&
          way.Leaving(slot) != step)
        way.Keep(step);
    });
  }
  return way;
}

Itinerary::Itinerary(const Pilot& pilot, const BodyKind& kind, Way way, const Place& place)
    : pilot_(&pilot),
      kind_(&kind),
      way_(std::move(way)),
      place_(place),
      overrides_switch_(way_.turning_count() != pilot.way().turning_count()) {}

Vec3 Itinerary::PointAtT(double t, const Place& at) const {
  return LineCurve(way_.InLane(t), at.step, 0).AtShare(way_.Driven(at));
}

Vec3 Itinerary::PointIn(Lane lane, const Place& at) const {
  int line = pilot_->line();
  if (lane == Lane::kKept) return PointAtT(plan.kept_t, at);
  if (lane != Lane::kLine) {
    const bool left = lane == Lane::kLeft;
    if (!kind_->passing_lines) return PointAtT(left ? kLeftLaneT : 1 - kLeftLaneT, at);
    line = (*kind_->passing_lines)[left ? 0 : 1];
  }
  return LineCurve(way_, at.step, line).AtShare(way_.Driven(at));
}

Vec3 Itinerary::PointAt(const Place& at, double ahead_m) const {
  if (!plan.changes() || plan.changed_m + ahead_m >= plan.change_m) return PointIn(plan.lane, at);
  const double done = std::max(0.0, plan.changed_m + ahead_m) / plan.change_m;
  return Lerp(PointIn(plan.from, at), PointIn(plan.lane, at), done * done * (3 - 2 * done));
}

double Itinerary::LaneThrough(const Vec3& point) const {
  return std::lerp(0.1, 0.9, ClosestShare(PointAtT(0.1, place_), PointAtT(0.9, place_), point));
}

Vec3 Itinerary::OffsetOf(const Vec3& point) const {
  // A vehicle's place is by the middles, and so may be a little before or behind it on its lane.
  const double span_m = pilot_->vehicle().length_m / 4;
  const Vec3 here = PointAt(place_, 0);
  const Vec3 along = PointAt(way_.Advance(place_, span_m).place, span_m) - here;
  const Vec3 across = DirectionOr(Cross(kUp, along), DirectionOr(way_.road().HalfAt(place_), {}));
  return across * Dot(point - here, across);
}

Aim Itinerary::AimFrom(double look_ahead_m) const {
  const Way::Arrival arrival = way_.Advance(place_, look_ahead_m);
  return {pilot_->pose().ToWorld(PointAt(arrival.place, look_ahead_m)), arrival.at_end};
}

std::vector<KeptFork> Itinerary::ForksWithin(double distance_m) const {
  const Road& road = way_.road();
  std::vector<KeptFork> forks;
  if (road.paths().size() == 1) return forks;
  way_.Walk(place_, !way_.reversed(), [&](StepIndex step, double gap_m) {
    if (gap_m > distance_m || forks.size() == kMaxKeptForks) return false;
    const Section& section = road.sections()[way_.Entry(step)];
    if (section.has_other_steps) forks.push_back({section.interface->id, road.PathAt({step}).id});
    return true;
  });
  return forks;
}

}  // namespace trackd
