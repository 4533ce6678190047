#include "core/traffic/bodies/traffic_vehicle.h"

namespace trackd {
namespace {

Stance InTrackSpace(const Stance& stance, const Pose& pose) {
  return {pose.ToLocal(stance.position),
          DirectionOr(Rotate(Inverse(pose.rotation), stance.forward), kLook), stance.speed_mps};
}

PlannedPath Located(const DriverQueries& driver_queries, const BodyKind& kind,
                    const TrafficState& traffic_state, LocateQuery located) {
  RouteView route_view = KeptRoute(driver_queries, traffic_state.kept);
  Locate(route_view, {&located, 1});
  return {driver_queries, kind, std::move(route_view), located.place};
}

Stance StanceOn(const PlannedPath& planned_path, double speed_mps) {
  const double span_m = planned_path.driver_queries().vehicle().length_m / 4;
  const RouteView& route_view = planned_path.route_view();
  const Vec3 ahead =
      planned_path.PointAt(route_view.Advance(planned_path.place(), span_m).place, 0);
  const Vec3 behind =
      planned_path.PointAt(route_view.TurnedRound().Advance(planned_path.place(), span_m).place, 0);
  return {planned_path.PointAt(planned_path.place(), 0), DirectionOr(ahead - behind, kLook),
          speed_mps};
}

}  // namespace

TrafficVehicle::TrafficVehicle(BodyId id, const DriverQueries& driver_queries, const BodyKind& kind,
                               const Stance& stance, std::uint64_t hint,
                               TrafficState& traffic_state)
    : id_(id),
      kind_(&kind),
      traffic_state_(&traffic_state),
      stance_(InTrackSpace(stance, driver_queries.pose())),
      planned_path_(Located(driver_queries, kind, traffic_state, {stance_.position, hint})) {
  Steer();
  if (kind.behaviour != Behaviour::kCareful) Adopt({});
  Appear({});
}

TrafficVehicle::TrafficVehicle(BodyId id, const DriverQueries& driver_queries, const BodyKind& kind,
                               const Place& place, double speed_mps, const Showing& showing,
                               TrafficState& traffic_state)
    : id_(id),
      kind_(&kind),
      traffic_state_(&traffic_state),
      planned_path_(driver_queries, kind, KeptRoute(driver_queries, traffic_state.kept), place) {
  stance_ = StanceOn(planned_path_, speed_mps);
  Appear(showing);
  if (showing.sunk_m > 0) traffic_body.ghost.Withdraw();
}

void TrafficVehicle::Steer() {
  TrafficState& traffic_state = *traffic_state_;
  const Vehicle& vehicle = planned_path_.driver_queries().vehicle();
  const double moved_m =
      traffic_state.position ? Distance(*traffic_state.position, stance_.position) : kInfinity;
  const double could_m =
      std::max(stance_.speed_mps, traffic_state.speed_mps) * std::max(1.0, 2 * kind_->reaction_s);
  const bool was_put = moved_m > vehicle.length_m + could_m;
  if (was_put) {
    traffic_state = {.seniority = traffic_state.seniority, .held = traffic_state.held};
  } else {
    traffic_state.plan.changed_m =
        std::min(traffic_state.plan.changed_m + moved_m, traffic_state.plan.change_m);
  }
  if (!kind_->waits_for_room) traffic_state.present = true;
  planned_path_.plan = traffic_state.plan;
  // A car that is not where it was steered is best taken to stay as far across the road as it is.
  if (Length(planned_path_.OffsetOf(stance_.position)) > vehicle.width_m * (was_put ? 0.25 : 1))
    Adopt({.lane = Lane::kKept, .kept_t = planned_path_.LaneThrough(stance_.position)});
}

Ghost TrafficVehicle::GhostWith(const LanePlan& plan) const {
  PlannedPath other = planned_path_;
  other.plan = plan;
  return {other, stance_, kind_->reaction_s};
}

Body TrafficVehicle::AsBody() const {
  const Vehicle& vehicle = planned_path_.driver_queries().vehicle();
  const Collider plain{.shape = Collider::Shape::kBox,
                       .pose = {kUp * (vehicle.width_m / 4)},
                       .size_m = {vehicle.width_m, vehicle.width_m / 2, vehicle.length_m}};
  const std::span<const Collider> colliders =
      kind_->colliders.empty() ? std::span(&plain, 1) : std::span(kind_->colliders);
  const Road& road = planned_path_.route_view().road();
  const Vec3& up = road.sections()[road.steps()[planned_path_.place().step].from].up;
  const Pose leader{stance_.position, LookAlong(stance_.forward, up)};
  const Pose& track = planned_path_.driver_queries().pose();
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

void TrafficVehicle::Appear(const Showing& showing) {
  TrafficState& traffic_state = *traffic_state_;
  const Road& road = planned_path_.route_view().road();
  const Place& place = planned_path_.place();
  const PathLayout& path = road.paths()[road.steps()[place.step].path];
  Convoy convoy = Follow(planned_path_, *kind_, stance_, showing, traffic_state.trail);
  cars_ = std::move(convoy.cars);
  first_car_ = convoy.first_car;
  traffic_body = {
      .body = AsBody(),
      .velocity_mps = Rotate(planned_path_.driver_queries().pose().rotation, stance_.forward) *
                      stance_.speed_mps,
      .present = traffic_state.present,
      .obstacle = true,
      .is_vehicle = true,
      .outline = std::move(convoy.outline),
      .stance = stance_,
      .behaviour = kind_->behaviour,
      .driven = planned_path_.driver_queries().vehicle().AsDriven(),
      .seniority = traffic_state.seniority,
      .held = traffic_state.held,
      .passes = kind_->passes,
      .dawdles = traffic_state.dawdles && stance_.speed_mps <= traffic_state.speed_mps,
      .plan = planned_path_.plan,
      .path = path.path->id,
      .reversed = planned_path_.route_view().reversed(),
      .station_m = road.StationAt(place),
      .lap_m = path.path->closed ? path.length_m : 0,
      .ghost = Ghost(planned_path_, stance_, kind_->reaction_s),
      .hidden_m = convoy.hidden_m};
  Box box = traffic_body.outline.bounds();
  box.Add(traffic_body.ghost.outline().bounds());
  const bool may_change = kind_->passes || !planned_path_.plan.OnLine();
  traffic_body.surroundings =
      Widened(box, traffic_body.driven.width_m + (may_change ? road.WidthM(place.step) : 0));
}

void TrafficVehicle::Heed(const TrafficBody& advised) {
  TrafficState& traffic_state = *traffic_state_;
  advice = advised.advice;
  traffic_state.seniority = advised.seniority;
  traffic_state.present = advised.present;
  traffic_state.held = advised.held;
  traffic_state.position = stance_.position;
  traffic_state.speed_mps = stance_.speed_mps;
  traffic_state.dawdles = advised.held || stance_.speed_mps < 0.7 * advice.speed_mps;
  traffic_state.kept =
      planned_path_.ForksWithin(advised.ghost.planned_stop_m() + advised.driven.length_m);
}

}  // namespace trackd
