#include "core/traffic/avoidance/passing.h"

#include "core/traffic/avoidance/right_of_way.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr std::uint32_t kTicksBetweenTries = 6;

// After this many, a car slows down for the change that the road's bends have kept it from.
constexpr std::uint32_t kPatientTicks = 600;

constexpr double kChangeGripShare = 0.25;

Lane Opposite(Lane side) { return side == Lane::kLeft ? Lane::kRight : Lane::kLeft; }

// Better in any respect: which of two is the quicker overall depends on the track, and shows in
// who catches whom.
bool IsQuicker(const TrafficBody& self, const TrafficBody& other) {
  if (other.dawdles) return !self.dawdles;
  const auto is_better = [&](double Vehicle::* value) {
    return self.driven.*value > 1.005 * other.driven.*value;
  };
  return !self.dawdles && self.driven.top_speed_mps > other.stance.speed_mps &&
         std::ranges::any_of(std::array{&Vehicle::top_speed_mps, &Vehicle::lateral_grip_mps2,
                                        &Vehicle::braking_mps2, &Vehicle::drive_mps2,
                                        &Vehicle::power_w_per_kg, &Vehicle::downforce_per_m},
                             is_better);
}

// Whether `hunter`, which is `lead_m` behind, is about to be held up by `prey` or is beside it.
bool Hunts(const TrafficBody& hunter, const TrafficBody& prey, double lead_m) {
  const double following_m =
      std::max(0.0, hunter.ghost.planned_stop_m() - prey.ghost.least_stop_m());
  const double near_m = following_m + 0.3 * hunter.stance.speed_mps + 4 * hunter.driven.length_m;
  return hunter.passes && IsQuicker(hunter, prey) && lead_m > -hunter.driven.length_m &&
         lead_m < (hunter.plan.Passes() ? 1.3 : 1) * near_m;
}

struct Rivals {
  const TrafficBody* prey = nullptr;    // The nearest that it wants to pass.
  const TrafficBody* hunter = nullptr;  // The nearest that is in a side lane to pass it.
};

Rivals RivalsOf(const TrafficBody& self, Neighbours neighbours) {
  Rivals rivals;
  double prey_m = kInfinity;
  double hunter_m = kInfinity;
  for (const TrafficBody* other : neighbours) {
    if (!other->present) continue;
    const std::optional<double> lead_m = self.LeadOf(*other);
    if (!other->is_vehicle && other->body.id == self.advice.yields_to) {
      rivals.prey = other;
      prey_m = -kInfinity;
    }
    if (!lead_m) continue;
    if (*lead_m < prey_m && Hunts(self, *other, *lead_m)) {
      rivals.prey = other;
      prey_m = *lead_m;
    }
    if (-*lead_m < hunter_m && other->plan.Passes() && Hunts(*other, self, -*lead_m)) {
      rivals.hunter = other;
      hunter_m = -*lead_m;
    }
  }
  return rivals;
}

// The lanes that it would rather be in, the best first.
absl::InlinedVector<Lane, 2> WishesOf(const TrafficVehicle& traffic_vehicle,
                                      const TrafficBody& self, const Rivals& rivals) {
  const auto [prey, hunter] = rivals;
  const Lane lane = self.plan.lane;
  if (self.ghost.meets_hole()) return {Lane::kLine, Opposite(lane)};
  if (prey == nullptr && hunter == nullptr) return {Lane::kLine};
  if (prey == nullptr) return {Opposite(hunter->plan.lane)};
  if (prey->is_vehicle && prey->plan.Passes()) return {Opposite(prey->plan.lane)};
  if (self.plan.Passes() && self.advice.yields_to != prey->body.id) return {lane};
  if (self.plan.Passes() && IsParked(*prey, self)) return {Lane::kLine, Opposite(lane)};
  if (self.plan.Passes()) return {Opposite(lane)};
  // The side that it is nearer to, which on a race line is the inside of a bend or the way to it.
  const bool left = traffic_vehicle.planned_path().LaneThrough(self.stance.position) < 0.5;
  return {left ? Lane::kLeft : Lane::kRight, left ? Lane::kRight : Lane::kLeft};
}

LanePlan ChangeTo(Lane lane, const PlannedPath& planned_path, const TrafficBody& self) {
  const Vehicle& driven = self.driven;
  const double speed_mps = self.stance.speed_mps;
  LanePlan plan{.lane = lane, .from = self.plan.lane, .kept_t = self.plan.kept_t};
  // Some of the grip goes to staying on a tilted road.
  const Road& road = planned_path.route_view().road();
  const Vec3& up = road.sections()[road.steps()[planned_path.place().step].from].up;
  const double surface_grip = self.ghost.surface_grip();
  const double spare_mps2 = std::max(driven.lateral_grip_mps2 * surface_grip / 4,
                                     GripOnTiltMps2(driven, up, surface_grip));
  // The lanes may be further apart where the change ends.
  for (int round = 0; round < 2; ++round) {
    const Place at = planned_path.route_view().Advance(planned_path.place(), plan.change_m).place;
    const double across_m =
        Distance(planned_path.PointIn(plan.from, at), planned_path.PointIn(lane, at));
    const double seconds = std::sqrt(6 * across_m / (kChangeGripShare * spare_mps2));
    const double gain_mps =
        std::clamp(self.ghost.SpeedToStopMps(std::min(self.room_m, kMaxLookAheadM)) - speed_mps,
                   0.0, EngineMps2(driven, speed_mps) * seconds);
    plan.change_m =
        std::max({plan.change_m, 2.5 * driven.length_m, seconds * (speed_mps + gain_mps / 2)});
  }
  return plan;
}

bool IsEasy(const TrafficBody& traffic_body, double room_m) {
  return room_m > (traffic_body.ghost.stop_m() + traffic_body.ghost.planned_stop_m()) / 2;
}

enum class Verdict : std::uint8_t { kFree, kHole, kBend, kSomeoneAhead, kSomeoneBehind };

// The new lane must have nothing parked in it for `clear_m`.
Verdict Judge(const TrafficBody& self, Neighbours neighbours, double clear_m) {
  if (self.plan.lane != Lane::kLine && self.ghost.meets_hole()) return Verdict::kHole;
  Verdict verdict =
      self.ghost.free_speed_mps() < self.stance.speed_mps ? Verdict::kBend : Verdict::kFree;
  for (const TrafficBody* other : neighbours) {
    if (!other->present) continue;
    const double room_m = RoomBeforeBody(self, *other).room_m;
    const bool is_parked = room_m < clear_m && IsParked(*other, self);
    if (!is_parked && IsEasy(self, std::min(room_m, RoomBeforeGhost(self, *other))) &&
        (!other->is_vehicle || IsEasy(*other, std::min(RoomBeforeBody(*other, self).room_m,
                                                       RoomBeforeGhost(*other, self)))))
      continue;
    if (self.LeadOf(*other).value_or(0) > 0) return Verdict::kSomeoneAhead;
    verdict = Verdict::kSomeoneBehind;
  }
  return verdict;
}

Verdict Try(Lane lane, TrafficVehicle& traffic_vehicle, TrafficBody& self, Neighbours neighbours) {
  const LanePlan plan = ChangeTo(lane, traffic_vehicle.planned_path(), self);
  const double clear_m = std::max(plan.change_m, self.room_m + 4 * self.driven.length_m);
  const LanePlan old_plan = std::exchange(self.plan, plan);
  Ghost old_ghost = std::exchange(self.ghost, traffic_vehicle.GhostWith(plan));
  HeedBodies(self, neighbours);
  const Verdict verdict = Judge(self, neighbours, clear_m);
  if (verdict == Verdict::kFree) {
    traffic_vehicle.Adopt(plan);
    return verdict;
  }
  self.plan = old_plan;
  self.ghost = std::move(old_ghost);
  HeedBodies(self, neighbours);
  return verdict;
}

}  // namespace

void ChooseLane(TrafficVehicle& traffic_vehicle, TrafficBody& self, Neighbours neighbours) {
  TrafficState& traffic_state = traffic_vehicle.traffic_state();
  // One that is brought to a stand between two lanes chooses afresh.
  if (self.plan.changes() && Stands(self) && self.room_m < self.driven.width_m) {
    self.plan = {.lane = Lane::kKept,
                 .kept_t = traffic_vehicle.planned_path().LaneThrough(self.stance.position)};
    traffic_vehicle.Adopt(self.plan);
    self.ghost = traffic_vehicle.GhostWith(self.plan);
    HeedBodies(self, neighbours);
  }
  if (self.plan.changes() || self.held || traffic_state.ticks++ % kTicksBetweenTries != 0) return;
  traffic_state.eases = false;
  const Rivals rivals = self.passes ? RivalsOf(self, neighbours) : Rivals{};
  for (const Lane lane : WishesOf(traffic_vehicle, self, rivals)) {
    const Verdict verdict =
        lane == self.plan.lane ? Verdict::kFree : Try(lane, traffic_vehicle, self, neighbours);
    if (verdict == Verdict::kFree) {
      traffic_state.ticks = 1;
      return;
    }
    traffic_state.eases = rivals.prey == nullptr &&
                          (verdict == Verdict::kSomeoneAhead ||
                           (verdict == Verdict::kBend && traffic_state.ticks > kPatientTicks));
  }
}

}  // namespace trackd
