#include "core/traffic/avoidance/passing.h"

#include "core/traffic/avoidance/following.h"
#include "core/traffic/avoidance/right_of_way.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// A car looks round this often. Trying a lane costs far more, so once a few tries have failed, only
// an urgent one is made at every look.
constexpr std::uint32_t kTicksBetweenLooks = 10;
constexpr std::uint32_t kLooksBetweenTries = 5;

// After this many, a car slows down for the change that the road's bends have kept it from.
constexpr std::uint32_t kPatientTicks = 600;

constexpr double kChangeGripShare = 0.25;
constexpr double kChangeLockShare = 0.8;

Lane Opposite(Lane side) { return side == Lane::kLeft ? Lane::kRight : Lane::kLeft; }

// Better in any respect: which of two is the quicker overall depends on the track, and shows in
// who catches whom.
bool IsQuicker(const TrafficBody& self, const TrafficBody& other) {
  if (other.dawdles) return !self.dawdles || self.stance.speed_mps > other.stance.speed_mps;
  if (self.dawdles || self.abilities[0] <= other.stance.speed_mps) return false;
  return !std::ranges::equal(self.abilities, other.abilities,
                             [](float own, float others) { return own <= 1.005F * others; });
}

// Whether `hunter`, which is `lead_m` behind, is about to be held up by `prey` or is beside it.
bool Hunts(const TrafficBody& hunter, const TrafficBody& prey, double lead_m) {
  const double following_m = std::max(0.0, hunter.lengths.planned_stop_m - GoingOnM(hunter, prey));
  const double near_m = following_m + 0.3 * hunter.stance.speed_mps + 4 * hunter.length_m;
  return hunter.passes && lead_m > -hunter.length_m &&
         lead_m < (hunter.plan.Passes() ? 1.3 : 1) * (near_m + prey.tail_m - prey.length_m) &&
         IsQuicker(hunter, prey);
}

// Whether `hunter` is level with `prey`, or will be within a few seconds.
bool DrawsLevel(const TrafficBody& hunter, const TrafficBody& prey, double lead_m) {
  constexpr double kSeconds = 2;
  const double gain_m = kSeconds * std::max(0.0, hunter.stance.speed_mps - prey.stance.speed_mps);
  return lead_m - gain_m < prey.tail_m + hunter.length_m * (prey.plan.Passes() ? 2 : 1);
}

struct Contest {
  const TrafficBody* prey = nullptr;    // The nearest that it wants to pass.
  const TrafficBody* hunter = nullptr;  // The nearest that draws level in a side lane.
};

Contest ContestOf(const TrafficBody& self, Neighbours neighbours, bool may_overtake) {
  Contest contest;
  std::pair<double, BodyId> prey{kInfinity, {}};
  std::pair<double, BodyId> hunter{kInfinity, {}};
  for (const TrafficBody* other : neighbours) {
    const std::optional<double> lead_m = self.LeadOf(*other);
    const BodyId id = other->id;
    if (id == self.limit.by && (!other->is_vehicle || (!lead_m && IsParked(*other, self)))) {
      contest.prey = other;
      prey.first = -kInfinity;
    }
    if (!lead_m) continue;
    if (std::pair(*lead_m, id) < prey && (may_overtake || other->dawdles) &&
        Hunts(self, *other, *lead_m)) {
      contest.prey = other;
      prey = {*lead_m, id};
    }
    if (std::pair(-*lead_m, id) < hunter && other->plan.Passes() && Hunts(*other, self, -*lead_m) &&
        (self.dawdles || DrawsLevel(*other, self, -*lead_m))) {
      contest.hunter = other;
      hunter = {-*lead_m, id};
    }
  }
  return contest;
}

// The lanes that a car would rather be in, the best first.
class Wishes {
 public:
  using Lanes = absl::InlinedVector<Lane, 3>;

  Wishes(const TrafficVehicle& vehicle, const TrafficBody& self)
      : path_(vehicle.planned_path()), self_(self) {}

  Lanes For(const Contest& contest) const {
    const auto [prey, hunter] = contest;
    const Lane lane = self_.plan.lane;
    if (prey != nullptr && IsParked(*prey, self_)) return Round(*prey);
    if (hunter != nullptr) {
      if (SpareM(Lane::kLine, *hunter) > 0) return {Lane::kLine};
      return {Opposite(hunter->plan.lane)};
    }
    if (prey == nullptr) return {Lane::kLine};
    if (!prey->is_vehicle) return Round(*prey);
    if (prey->plan.Passes()) return {Opposite(prey->plan.lane)};
    if (self_.plan.Passes() && DrawsLevel(self_, *prey, self_.LeadOf(*prey).value_or(0)))
      return {lane};
    if (lane == Lane::kLine && SpareM(lane, *prey) > 0) return {lane};
    const double left_m = SpareM(Lane::kLeft, *prey);
    const double right_m = SpareM(Lane::kRight, *prey);
    if (self_.plan.Passes() && (lane == Lane::kLeft ? left_m : right_m) > 0) return {lane};
    if (std::max(left_m, right_m) <= 0) return {Lane::kLine};
    return {left_m > right_m ? Lane::kLeft : Lane::kRight};
  }

 private:
  // Past something whose course is not known.
  Lanes Round(const TrafficBody& prey) const {
    const Lane lane = self_.plan.lane;
    if (self_.limit.by != prey.id) return {lane};
    if (self_.plan.Passes()) return {Lane::kLine, Opposite(lane)};
    const Lane nearer = self_.lateral_m < 0 ? Lane::kLeft : Lane::kRight;
    if (lane == Lane::kLine) return {nearer, Opposite(nearer)};
    return {Lane::kLine, nearer, Opposite(nearer)};
  }

  // The least room that this lane leaves beside the lane of `other`, over the next few seconds.
  double SpareM(Lane lane, const TrafficBody& other) const {
    const RouteView& route_view = path_.route_view();
    const double stride_m = self_.length_m + self_.stance.speed_mps;
    Place place = path_.place();
    double least_m = kInfinity;
    for (int probe = 0; probe < 3; ++probe) {
      place = route_view.Advance(place, stride_m).place;
      const double others_t =
          other.behaviour == Behaviour::kPlayer
              ? 0.5 + other.lateral_m / other.road_width_m
              : path_.RoughT(other.plan.lane, other.plan.kept_t, place, other.line);
      const double own_t = path_.RoughT(lane, 0, place, self_.line);
      least_m =
          std::min(least_m, std::abs(own_t - others_t) * route_view.road().WidthM(place.step));
    }
    return least_m - 0.65 * (self_.width_m + other.width_m);
  }

  const PlannedPath& path_;
  const TrafficBody& self_;
};

// A change that is d across and L long bends by up to 6 d / L^2.
double ShortestChangeM(const Vehicle& vehicle, double across_m) {
  return std::max(2 * vehicle.length_m,
                  std::sqrt(6 * across_m / (kChangeLockShare * TightestLanePerM(vehicle))));
}

double AcrossM(const PlannedPath& path, const LanePlan& plan, double ahead_m) {
  const Place at = path.route_view().Advance(path.place(), ahead_m).place;
  return Distance(path.PointIn(plan.from, plan.from_t, at),
                  path.PointIn(plan.lane, plan.kept_t, at));
}

LanePlan StartOfChange(Lane lane, double kept_t, const TrafficVehicle& vehicle) {
  const LanePlan& now = vehicle.planned_path().plan;
  return {.lane = lane,
          .from = now.lane,
          .kept_t = kept_t,
          .from_t = now.kept_t,
          .start_m = vehicle.planned_path().RoadM()};
}

LanePlan ChangeTo(Lane lane, const TrafficVehicle& vehicle, const TrafficBody& self) {
  const PlannedPath& path = vehicle.planned_path();
  const Vehicle driven = path.driver_queries().vehicle().AsDriven();
  const double speed_mps = self.stance.speed_mps;
  LanePlan plan = StartOfChange(lane, 0.5, vehicle);
  // Some of the grip goes to staying on a tilted road.
  const double surface_grip = vehicle.ghost().SurfaceGrip();
  const double spare_mps2 = std::max(driven.lateral_grip_mps2 * surface_grip / 4,
                                     GripOnTiltMps2(driven, self.up, surface_grip));
  const double allowed_mps =
      vehicle.ghost().SpeedToStopMps(std::min(self.limit.room_m, kMaxLookAheadM));
  // The lanes may be further apart where the change ends.
  for (int round = 0; round < 2; ++round) {
    const double across_m = AcrossM(path, plan, plan.change_m);
    const double seconds = std::sqrt(6 * across_m / (kChangeGripShare * spare_mps2));
    const double gain_mps = std::clamp(allowed_mps - speed_mps, 0.0,
                                       std::max(0.0, EngineMps2(driven, speed_mps) * seconds));
    plan.change_m = std::max(
        {plan.change_m, ShortestChangeM(driven, across_m), seconds * (speed_mps + gain_mps / 2)});
  }
  return plan;
}

// The change ends a length before the halt, so that the car passes the boxes before its own.
LanePlan PullOver(const TrafficVehicle& vehicle, const TrafficBody& self) {
  const VehicleOrders& orders = vehicle.orders;
  const PlannedPath& path = vehicle.planned_path();
  LanePlan plan = StartOfChange(Lane::kKept, std::clamp(*orders.halt_t, 0.0, 1.0), vehicle);
  plan.change_m =
      1.1 * ShortestChangeM(path.driver_queries().vehicle(), AcrossM(path, plan, orders.halt_m));
  plan.changed_m = std::min(0.0, plan.change_m + self.length_m - orders.halt_m);
  plan.start_m -= plan.changed_m;
  return plan;
}

bool IsEasy(const TrafficBody& vehicle, double room_m) {
  return room_m > (vehicle.lengths.stop_m + vehicle.lengths.planned_stop_m) / 2;
}

// Whether `other` is close, and on its way from the lane that `trial` wants to the one that it has.
bool SwapsWith(const TrafficBody& trial, const TrafficBody& other) {
  return other.plan.changes() && other.plan.from == trial.plan.lane &&
         other.plan.lane == trial.plan.from &&
         std::abs(trial.LeadOf(other).value_or(kInfinity)) < trial.plan.change_m;
}

// In rising order of weight.
enum class Verdict : std::uint8_t { kFree, kBend, kSomeoneBehind, kSomeoneAhead, kHole };

// `trial` is `self` in the new lane, which must have nothing parked in it for `clear_m`.
Verdict JudgeAgainst(const TrafficBody& other, const TrafficBody& self, const TrafficBody& trial,
                     double clear_m) {
  const RoomLimit own = LimitBy(trial, other, kInfinity, true);
  bool is_free = IsEasy(trial, own.room_m) && !SwapsWith(trial, other) &&
                 (own.for_ghost || own.room_m >= clear_m || !IsParked(other, self));
  if (is_free && other.is_vehicle) {
    const RoomLimit others = LimitBy(other, trial, kInfinity, true);
    // One that is close on its tail anyway loses nothing.
    is_free = IsEasy(other, others.room_m) ||
              (!others.for_ghost && other.LeadOf(self).value_or(0) > self.tail_m &&
               others.room_m >= LimitBy(other, self, kInfinity, true).room_m - self.width_m / 4);
  }
  if (is_free) return Verdict::kFree;
  return self.LeadOf(other).value_or(0) > 0 ? Verdict::kSomeoneAhead : Verdict::kSomeoneBehind;
}

Verdict Judge(const LanePlan& plan, const TrafficVehicle& vehicle, const TrafficBody& self,
              const BodyTable& bodies, LaneTrial& trial) {
  const bool pulls_over = plan.lane == Lane::kKept;
  PlannedPath path = vehicle.planned_path();
  path.plan = plan;
  std::uint8_t coarseness = vehicle.traffic_state().coarseness;
  trial.ghost.Update(path, self.stance, coarseness,
                     plan.change_m - plan.changed_m + 6 * self.length_m);
  if (!pulls_over && plan.lane != Lane::kLine &&
      (trial.ghost.meets_hole() || trial.ghost.too_tight()))
    return Verdict::kHole;
  const bool bends_too_much =
      !pulls_over && (trial.ghost.FreeSpeedMps() <
                          std::min(self.stance.speed_mps, vehicle.ghost().FreeSpeedMps()) ||
                      (trial.ghost.too_tight() && !vehicle.ghost().too_tight()));
  if (bends_too_much) return Verdict::kBend;
  trial.body = self;
  vehicle.Publish(trial.ghost, plan, trial.body);
  trial.body.course.meets_own_path = self.course.meets_own_path;
  trial.body.reach_m = trial.body.lengths.length_m;
  double clear_m = plan.change_m;
  if (self.limit.room_m < kInfinity)
    clear_m = std::max(clear_m, self.limit.room_m + 4 * self.length_m);
  if (self.limit.room_m == kInfinity && plan.lane == Lane::kLine) clear_m = kInfinity;
  if (pulls_over) clear_m = vehicle.orders.halt_m - self.length_m;
  Verdict verdict = Verdict::kFree;
  bodies.ForEachIn(Widened(trial.body.surroundings, self.width_m), [&](const TrafficBody& other) {
    if (&other != &self && other.present)
      verdict = std::max(verdict, JudgeAgainst(other, self, trial.body, clear_m));
    return verdict != Verdict::kSomeoneAhead;
  });
  return verdict;
}

std::optional<LanePlan> ChoosePullOver(TrafficVehicle& vehicle, const TrafficBody& self,
                                       const BodyTable& bodies, LaneTrial& trial) {
  const LanePlan plan = PullOver(vehicle, self);
  if (self.plan.lane == Lane::kKept && self.plan.kept_t == plan.kept_t) return std::nullopt;
  const Verdict verdict = Judge(plan, vehicle, self, bodies, trial);
  vehicle.traffic_state().eases = verdict == Verdict::kSomeoneAhead;
  return verdict == Verdict::kFree ? std::optional(plan) : std::nullopt;
}

}  // namespace

bool LooksRound(const TrafficVehicle& vehicle, const TrafficBody& self) {
  return self.passes && vehicle.traffic_state().ticks % kTicksBetweenLooks == 0;
}

std::optional<LanePlan> ChooseLane(TrafficVehicle& vehicle, const TrafficBody& self,
                                   Neighbours neighbours, const BodyTable& bodies,
                                   LaneTrial& trial) {
  TrafficState& state = vehicle.traffic_state();
  const VehicleOrders& orders = vehicle.orders;
  const LanePlan& now = self.plan;
  // It looks round as soon as it is let go.
  if (self.held || orders.halt_m == 0) state.ticks = 0;
  if (self.held || orders.halt_m == 0 || state.ticks++ % kTicksBetweenLooks != 0)
    return std::nullopt;
  if (now.changes()) {
    state.ticks = 1;
    // A change that has not begun is called off with its halt.
    if (now.changed_m < 0 && !orders.halt_t)
      return LanePlan{.lane = now.from, .kept_t = now.from_t};
    // One that is brought to a stand between two lanes, by something parked, chooses afresh.
    const auto blocks = [&](const TrafficBody* other) {
      return other->id == self.limit.by && IsParked(*other, self);
    };
    if (!Stands(self) || self.limit.room_m >= self.width_m ||
        std::ranges::none_of(neighbours, blocks))
      return std::nullopt;
    return LanePlan{.lane = Lane::kKept,
                    .kept_t = vehicle.planned_path().LaneThrough(self.stance.position)};
  }
  if (orders.halt_t && orders.halt_m < self.lengths.length_m + 6 * self.length_m)
    return ChoosePullOver(vehicle, self, bodies, trial);

  const Contest contest =
      self.passes ? ContestOf(self, neighbours, orders.may_overtake && !orders.halt_t) : Contest{};
  const bool must_leave = vehicle.ghost().meets_hole() || vehicle.ghost().too_tight();
  const Wishes::Lanes wishes = must_leave ? Wishes::Lanes{Lane::kLine, Opposite(now.lane)}
                                          : Wishes(vehicle, self).For(contest);
  const std::uint32_t looks = state.ticks / kTicksBetweenLooks;
  const bool is_blocked = contest.prey != nullptr && IsParked(*contest.prey, self);
  const bool is_urgent = (must_leave || is_blocked) && !Stands(self);
  const bool is_queuing =
      !is_blocked && self.stance.speed_mps < self.length_m && self.limit.room_m < 2 * self.length_m;
  if (wishes[0] != now.lane && !is_urgent && looks > 1 &&
      looks % (is_queuing ? 4 * kLooksBetweenTries : kLooksBetweenTries) != 0)
    return std::nullopt;
  state.eases = false;
  for (const Lane lane : wishes) {
    if (lane == now.lane) {
      state.ticks = 1;
      break;
    }
    const LanePlan plan = ChangeTo(lane, vehicle, self);
    const Verdict verdict = Judge(plan, vehicle, self, bodies, trial);
    if (verdict == Verdict::kFree) {
      state.eases = false;
      return plan;
    }
    state.eases = contest.prey == nullptr && contest.hunter == nullptr &&
                  (verdict == Verdict::kSomeoneAhead ||
                   (verdict == Verdict::kBend && state.ticks > kPatientTicks));
  }
  return std::nullopt;
}

}  // namespace trackd
