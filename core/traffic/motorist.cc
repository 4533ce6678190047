#include "core/traffic/motorist.h"

namespace trackd {
namespace {

Stance InTrackSpace(const Stance& stance, const Pose& pose) {
  return {pose.ToLocal(stance.position),
          DirectionOr(Rotate(Inverse(pose.rotation), stance.forward), kLook), stance.speed_mps};
}

Itinerary Located(const Pilot& pilot, const BodyKind& kind, const Conduct& conduct, Fix fix) {
  Way way = KeptWay(pilot, conduct.kept);
  Locate(way, {&fix, 1});
  return {pilot, kind, std::move(way), fix.place};
}

Stance StanceOn(const Itinerary& itinerary, double speed_mps) {
  const double span_m = itinerary.pilot().vehicle().length_m / 4;
  const Way& way = itinerary.way();
  const Vec3 ahead = itinerary.PointAt(way.Advance(itinerary.place(), span_m).place, 0);
  const Vec3 behind =
      itinerary.PointAt(way.TurnedRound().Advance(itinerary.place(), span_m).place, 0);
  return {itinerary.PointAt(itinerary.place(), 0), DirectionOr(ahead - behind, kLook), speed_mps};
}

}  // namespace

Motorist::Motorist(BodyId id, const Pilot& pilot, const BodyKind& kind, const Stance& stance,
                   std::uint64_t hint, Conduct& conduct)
    : id_(id),
      kind_(&kind),
      conduct_(&conduct),
      stance_(InTrackSpace(stance, pilot.pose())),
      itinerary_(Located(pilot, kind, conduct, {stance_.position, hint})) {
  Steer();
  Appear({});
}

Motorist::Motorist(BodyId id, const Pilot& pilot, const BodyKind& kind, const Place& place,
                   double speed_mps, const Showing& showing, Conduct& conduct)
    : id_(id),
      kind_(&kind),
      conduct_(&conduct),
      itinerary_(pilot, kind, KeptWay(pilot, conduct.kept), place) {
  stance_ = StanceOn(itinerary_, speed_mps);
  Appear(showing);
  if (showing.sunk_m > 0) mover.ghost.Withdraw();
}

void Motorist::Steer() {
  Conduct& conduct = *conduct_;
  const Vehicle& vehicle = itinerary_.pilot().vehicle();
  const double moved_m =
      conduct.position ? Distance(*conduct.position, stance_.position) : kInfinity;
  const double could_m =
      std::max(stance_.speed_mps, conduct.speed_mps) * std::max(1.0, 2 * kind_->reaction_s);
  const bool was_put = moved_m > vehicle.length_m + could_m;
  if (was_put) {
    conduct = {.seniority = conduct.seniority, .held = conduct.held};
  } else {
    conduct.plan.changed_m = std::min(conduct.plan.changed_m + moved_m, conduct.plan.change_m);
  }
  if (!kind_->waits_for_room) conduct.present = true;
  itinerary_.plan = conduct.plan;
  // A car that is not where it was steered is best taken to stay as far across the road as it is.
  if (Length(itinerary_.OffsetOf(stance_.position)) > vehicle.width_m * (was_put ? 0.25 : 1))
    Adopt({.lane = Lane::kKept, .kept_t = itinerary_.LaneThrough(stance_.position)});
}

Ghost Motorist::GhostWith(const LanePlan& plan) const {
  Itinerary other = itinerary_;
  other.plan = plan;
  return {other, stance_, kind_->reaction_s};
}

Body Motorist::AsBody() const {
  const Vehicle& vehicle = itinerary_.pilot().vehicle();
  const Collider plain{.shape = Collider::Shape::kBox,
                       .pose = {kUp * (vehicle.width_m / 4)},
                       .size_m = {vehicle.width_m, vehicle.width_m / 2, vehicle.length_m}};
  const std::span<const Collider> colliders =
      kind_->colliders.empty() ? std::span(&plain, 1) : std::span(kind_->colliders);
  const Road& road = itinerary_.way().road();
  const Vec3& up = road.sections()[road.steps()[itinerary_.place().step].from].up;
  const Pose leader{stance_.position, LookAlong(stance_.forward, up)};
  const Pose& track = itinerary_.pilot().pose();
  Body body{id_, kind_->layer, {track.ToWorld(leader.position), track.ToWorld(leader.rotation)}};
  if (kind_->trailers == 0) {
    body.colliders.assign(colliders.begin(), colliders.end());
    return body;
  }
  for (const CarPlace& car : cars_) {
    const Pose own{leader.ToLocal(car.position), leader.ToLocal(LookAlong(car.forward, up))};
    for (Collider collider : colliders) {
      collider.pose = {own.ToWorld(collider.pose.position), own.ToWorld(collider.pose.rotation)};
      body.colliders.push_back(collider);
    }
  }
  return body;
}

void Motorist::Appear(const Showing& showing) {
  Conduct& conduct = *conduct_;
  const Road& road = itinerary_.way().road();
  const Place& place = itinerary_.place();
  const PathLayout& path = road.paths()[road.steps()[place.step].path];
  Convoy convoy = Follow(itinerary_, *kind_, stance_, showing, conduct.trail);
  cars_ = std::move(convoy.cars);
  first_car_ = convoy.first_car;
  mover = {.body = AsBody(),
           .velocity_mps =
               Rotate(itinerary_.pilot().pose().rotation, stance_.forward) * stance_.speed_mps,
           .present = conduct.present,
           .obstacle = true,
           .is_vehicle = true,
           .outline = std::move(convoy.outline),
           .stance = stance_,
           .driven = itinerary_.pilot().vehicle().AsDriven(),
           .seniority = conduct.seniority,
           .held = conduct.held,
           .passes = kind_->passes,
           .dawdles = conduct.dawdles && stance_.speed_mps <= conduct.speed_mps,
           .plan = itinerary_.plan,
           .path = path.path->id,
           .reversed = itinerary_.way().reversed(),
           .station_m = road.StationAt(place),
           .lap_m = path.path->closed ? path.length_m : 0,
           .ghost = Ghost(itinerary_, stance_, kind_->reaction_s),
           .hidden_m = convoy.hidden_m};
  Box box = mover.outline.bounds();
  box.Add(mover.ghost.outline().bounds());
  const bool may_change = kind_->passes || !itinerary_.plan.OnLine();
  mover.surroundings =
      Widened(box, mover.driven.width_m + (may_change ? road.WidthM(place.step) : 0));
}

void Motorist::Heed(const Mover& advised) {
  Conduct& conduct = *conduct_;
  advice = advised.advice;
  conduct.seniority = advised.seniority;
  conduct.present = advised.present;
  conduct.held = advised.held;
  conduct.position = stance_.position;
  conduct.speed_mps = stance_.speed_mps;
  conduct.dawdles = advised.held || stance_.speed_mps < 0.7 * advice.speed_mps;
  conduct.kept = itinerary_.ForksWithin(advised.ghost.planned_stop_m() + advised.driven.length_m);
}

}  // namespace trackd
