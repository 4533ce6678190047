#include "core/traffic/bodies/traffic_vehicle.h"

#include <bit>

#include "core/road/locate/road_frame.h"

namespace trackd {
namespace {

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

std::array<float, 6> AbilitiesOf(const Vehicle& vehicle) {
  const auto narrow = [](auto... values) { return std::array{static_cast<float>(values)...}; };
  return narrow(vehicle.top_speed_mps, vehicle.lateral_grip_mps2 * vehicle.skill,
                vehicle.braking_mps2 * vehicle.skill, vehicle.drive_mps2, vehicle.power_w_per_kg,
                vehicle.downforce_per_m);
}

}  // namespace

void TrafficVehicle::Report(const DriverQueries& driver_queries, const BodyKind& kind,
                            const CarSighting& sighting, TrafficState& traffic_state) {
  const Quat to_track = Inverse(driver_queries.pose().rotation);
  const Vehicle& vehicle = driver_queries.vehicle();
  traffic_state_ = &traffic_state;
  stance_ = {sighting.located.point, DirectionOr(Rotate(to_track, sighting.forward), kLook),
             sighting.speed_mps};
  velocity_mps_ = sighting.velocity_mps ? Rotate(to_track, *sighting.velocity_mps)
                                        : stance_.forward * stance_.speed_mps;
  const double moved_m =
      traffic_state.position ? Distance(*traffic_state.position, stance_.position) : kInfinity;
  const double could_m =
      std::max(stance_.speed_mps, traffic_state.speed_mps) * std::max(1.0, 2 * kind.reaction_s);
  const bool was_put = moved_m > vehicle.length_m + could_m;
  if (was_put) traffic_state = {.seniority = traffic_state.seniority, .held = traffic_state.held};
  if (!kind.waits_for_room) traffic_state.present = true;
  PlannedPath& path =
      planned_path_.emplace(driver_queries, kind, traffic_state.kept, sighting.located.place);
  path.SetTargetSpeed(sighting.target_mps);
  if (path.OverridesSwitch()) {
    LocateQuery located = sighting.located;
    Locate(path.route_view(), {&located, 1});
    path.MoveTo(located.place);
  }
  ReadRoad();
  off_line_ = kind.behaviour == Behaviour::kRacing && intent->off_line;
  const bool has_lanes = kind.behaviour == Behaviour::kCareful;
  if (!has_lanes) traffic_state.plan = {};
  Advance(was_put ? 0 : moved_m, sighting.time_s);
  UpdateGhost();
  // A car that is not where it was steered is best taken to stay as far across the road as it is.
  if (has_lanes && std::abs(ghost_.offset_m()) > vehicle.width_m * (was_put ? 0.25 : 1))
    Adopt({.lane = Lane::kKept, .kept_t = path.LaneThrough(stance_.position)});
  Follow(path, stance_, {}, traffic_state.trail, convoy_);
}

void TrafficVehicle::Report(const DriverQueries& driver_queries, const BodyKind& kind,
                            const Place& place, double speed_mps, double time_s,
                            const Showing& showing, TrafficState& traffic_state) {
  traffic_state_ = &traffic_state;
  is_train_ = true;
  has_sunk_ = showing.sunk_m > 0;
  stance_ =
      StanceOn(planned_path_.emplace(driver_queries, kind, traffic_state.kept, place), speed_mps);
  velocity_mps_ = stance_.forward * speed_mps;
  ReadRoad();
  Advance(Distance(traffic_state.position.value_or(stance_.position), stance_.position), time_s);
  UpdateGhost();
  Follow(*planned_path_, stance_, showing, traffic_state.trail, convoy_);
}

void TrafficVehicle::ReadRoad() {
  const RouteView& route_view = planned_path_->route_view();
  const Place& place = planned_path_->place();
  const Road& road = route_view.road();
  const Step& step = road.steps()[place.step];
  const PathLayout& layout = road.paths()[step.path];
  road_ = {.path = layout.path->id,
           .on_branch = layout.path->from != kNoInterface || layout.path->rejoin != kNoInterface,
           .stations = std::bit_cast<std::uint64_t>(layout.length_m) + road.steps().size(),
           .lap_m = layout.path->closed ? layout.length_m : 0,
           .width_m = road.WidthM(place.step),
           .lateral_m = RoadFrameAt(route_view, place, stance_.position).lateral_m,
           .up = road.sections()[step.from].up};
}

void TrafficVehicle::Advance(double moved_m, double time_s) {
  constexpr double kUsualTickS = 1.0 / 60;
  TrafficState& state = *traffic_state_;
  tick_s_ =
      state.position && time_s > state.time_s ? std::min(time_s - state.time_s, 1.0) : kUsualTickS;
  if (std::isfinite(time_s)) state.time_s = time_s;
  for (double* left_m : {&state.claim_m, &state.crossing_m, &state.first_m})
    *left_m = std::max(0.0, *left_m - moved_m);

  // A change of lane stays where it is on the road, unless the stations have jumped.
  LanePlan& plan = state.plan;
  if (plan.changes()) {
    const double road_m = planned_path_->RoadM();
    const double expected_m = plan.changed_m + moved_m;
    const double leeway_m = moved_m + planned_path_->driver_queries().vehicle().length_m;
    if (std::abs(road_m - plan.start_m - expected_m) > leeway_m) plan.start_m = road_m - expected_m;
    plan.changed_m = road_m - plan.start_m;
  }
  if (!plan.changes()) plan = {.lane = plan.lane, .kept_t = plan.kept_t};
}

void TrafficVehicle::UpdateGhost() {
  TrafficState& state = *traffic_state_;
  planned_path_->plan = state.plan;
  ghost_.Update(*planned_path_, stance_, state.coarseness);
  if (ghost_.meets_crossing()) state.crossing_m = std::max(state.crossing_m, ghost_.CommittedM());
}

void TrafficVehicle::Adopt(const LanePlan& plan) {
  traffic_state_->plan = plan;
  traffic_state_->claim_m = kInfinity;
  UpdateGhost();
}

size_t TrafficVehicle::MemoryBytes() const {
  const BodyKind& kind = planned_path_->kind();
  return sizeof(TrafficVehicle) +
         TrafficBody::BytesOf(kind.colliders.size() * (kind.trailers + 1)) +
         ghost_.capacity() * (sizeof(PathSample) + 2 * sizeof(Stroke)) +
         2 * convoy_.strokes.size() * sizeof(Stroke) + MostTrailPoints(kind) * 2 * sizeof(Vec3) +
         (kind.behaviour == Behaviour::kRacing ? (kMaxRivals + 1) * sizeof(Rival) : 0);
}

void TrafficVehicle::Publish(TrafficBody& body) const {
  const TrafficState& state = *traffic_state_;
  const PlannedPath& path = *planned_path_;
  const BodyKind& kind = path.kind();
  const Vehicle& vehicle = path.driver_queries().vehicle();
  body.present = state.present;
  body.obstacle = body.is_vehicle = true;
  body.is_train = is_train_;
  body.reversed = path.route_view().reversed();
  body.on_branch = road_.on_branch;
  body.road_width_m = road_.width_m;
  body.astray =
      ghost_.askew() || std::abs(road_.lateral_m) > body.road_width_m / 2 + vehicle.width_m;
  body.wayward =
      kind.behaviour != Behaviour::kCareful &&
      Dot(velocity_mps_, ghost_.direction()) < 0.7 * Length(velocity_mps_) - vehicle.length_m / 40;
  body.dawdles =
      body.held || (!is_train_ && orders.halt_m == 0) || state.slow_s > 0.5 + 2 * kind.reaction_s;
  body.goes_first = state.first_m > 0;
  body.in_crossing = state.crossing_m > 0;
  body.passes = kind.passes && kind.behaviour == Behaviour::kCareful;
  body.silent = false;
  body.behaviour = kind.behaviour;
  body.stations = road_.stations;
  body.path = road_.path;
  body.road_m = path.RoadM();
  body.lap_m = road_.lap_m;
  body.stance = stance_;
  body.length_m = vehicle.length_m;
  body.width_m = vehicle.width_m;
  body.tail_m = convoy_.strokes.empty() ? 0 : -convoy_.strokes.front().from_m;
  body.hidden_m = convoy_.hidden_m;
  body.outline.Clear();
  for (const Stroke& stroke : convoy_.strokes) body.outline.Add(stroke);
  body.seniority = state.seniority;
  body.waited_s = state.waited_s;
  body.line = path.driver_queries().line();
  body.abilities = AbilitiesOf(vehicle);
  body.place = path.place();
  body.lateral_m = road_.lateral_m;
  body.velocity_mps = velocity_mps_;
  body.body.layer = kind.layer;
  if (!kind.colliders.empty() || !body.body.colliders.empty()) body.body.colliders = kind.colliders;
  body.track_pose = path.driver_queries().pose();
  body.up = road_.up;
  body.has_trailers = kind.trailers > 0;
  if (body.has_trailers) body.cars = convoy_.cars;
  if (kind.behaviour == Behaviour::kRacing) body.intent = *intent;
  if (body.wayward) {
    body.Sweep();
  } else if (is_train_) {
    body.sweep = approach;
  } else if (!body.sweep.strokes().empty()) {
    body.sweep.Clear();
  }
  Publish(ghost_, state.plan, body);
}

void TrafficVehicle::Publish(const Ghost& ghost, const LanePlan& plan, TrafficBody& body) const {
  body.plan = plan;
  body.lengths = ghost.lengths();
  body.course = ghost.course();
  body.on_shared_road = ghost.on_shared_road();
  body.cut_in_m = is_train_ ? 0 : ghost.CutInM();
  body.straight_shed = ghost.StraightShed();
  // Nobody knows the path of a player, or of a racer that has left its line.
  const bool keeps_across = body.behaviour == Behaviour::kPlayer || off_line_;
  ghost.Draw(
      keeps_across ? std::optional(body.reversed ? -body.lateral_m : body.lateral_m) : std::nullopt,
      body.goes_first && body.stance.speed_mps <= body.length_m, body.ghost, body.shared_ghost);
  if (has_sunk_) {
    body.ghost.Clear();
    body.shared_ghost.Clear();
  }
  body.keeps_to_road = !body.astray && !body.has_trailers && body.course.turning_m == kInfinity &&
                       !ghost.is_trial() && !ghost.too_tight() &&
                       std::abs(body.lateral_m) < body.road_width_m / 2;
  body.keeps_to_samples =
      body.keeps_to_road && !keeps_across && std::abs(ghost.offset_m()) < body.width_m / 2;

  // One that is free to go, and stays put, has given up its turn.
  const bool stays = body.held || (body.dawdles && Stands(body));
  const double claim_m = stays ? 0 : std::min(traffic_state_->claim_m, orders.halt_m);
  body.reach_m = std::min(std::max(claim_m, body.lengths.planned_stop_m), body.lengths.length_m);
  Box box = body.outline.bounds();
  box.Add(body.ghost.bounds());
  body.surroundings = Widened(box, body.width_m / 4);
  if (body.wayward || is_train_) body.surroundings.Add(body.sweep.bounds());
}

void TrafficVehicle::Heed(const TrafficBody& advised) {
  TrafficState& state = *traffic_state_;
  const double speed_mps = stance_.speed_mps;
  advice = advised.advice;
  state.seniority = advised.seniority;
  state.present = advised.present;
  state.held = advised.held;
  state.position = stance_.position;
  state.speed_mps = speed_mps;
  state.claim_m = std::max(0.0, advised.limit.claim_m);
  ghost_.ListForksWithin(advised.lengths.planned_stop_m + advised.length_m, state.kept);

  // While it is told to wait, it shows nothing of what it would do.
  const double gain_mps =
      std::min(advised.length_m / 10, planned_path_->driver_queries().vehicle().drive_mps2 / 8);
  const bool follows =
      advised.behaviour == Behaviour::kRacing && advice.yields_to != kNoBody && !Stands(advised);
  const bool is_slow = speed_mps < 0.7 * advice.speed_mps && !follows;
  if (speed_mps > state.slowest_mps + gain_mps || (!is_slow && !Stands(advised))) {
    state.slow_s = 0;
    state.slowest_mps = speed_mps;
  } else if (is_slow && advice.speed_mps > CreepingMps(advised)) {
    state.slow_s += tick_s_;
  }
  state.slowest_mps = std::min(state.slowest_mps, speed_mps);
  if (speed_mps > advised.length_m) state.waited_s = 0;
  if (advice.hindrance == Hindrance::kYielding && Stands(advised)) state.waited_s += tick_s_;
}

}  // namespace trackd
