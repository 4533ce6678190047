#include "core/traffic/avoidance/avoidance.h"

#include "core/traffic/avoidance/following.h"
#include "core/traffic/avoidance/right_of_way.h"

namespace trackd {
namespace {

constexpr double kEasedShare = 0.9;

// A car that may change lane stops this many lengths short of what is parked, so that it can pull
// out.
constexpr double kPullOutLengths = 2.5;

// A vehicle enters a crossing only if it can leave it.
RoomLimit ClearOfCrossings(RoomLimit limit, const TrafficVehicle& vehicle) {
  const Ghost& ghost = vehicle.ghost();
  if (!ghost.meets_crossing()) return limit;
  for (double* distance_m : {&limit.room_m, &limit.claim_m}) {
    if (*distance_m < vehicle.orders.halt_m)
      *distance_m = ghost.ClearOfCrossingsM(*distance_m, vehicle.traffic_state().crossing_m);
  }
  return limit;
}

// The slowest car that it would else go by, where it may not overtake.
const TrafficBody* CarToStayBehind(const TrafficBody& self, Neighbours neighbours) {
  const TrafficBody* slowest = nullptr;
  for (const TrafficBody* other : neighbours) {
    const double lead_m = self.LeadOf(*other).value_or(0);
    if (lead_m <= 0 || other->dawdles || other->astray ||
        lead_m + GoingOnM(self, *other) >
            self.lengths.planned_stop_m + other->tail_m + self.length_m)
      continue;
    if (slowest == nullptr || std::pair(other->stance.speed_mps, other->id) <
                                  std::pair(slowest->stance.speed_mps, slowest->id))
      slowest = other;
  }
  return slowest;
}

bool HoldsRacerBack(Manoeuvre manoeuvre) {
  return manoeuvre == Manoeuvre::kFollowing || manoeuvre == Manoeuvre::kBackingOut ||
         manoeuvre == Manoeuvre::kGivingWay || manoeuvre == Manoeuvre::kWaiting;
}

}  // namespace

RoomLimit LeastLimit(const TrafficVehicle& vehicle, const TrafficBody& self,
                     Neighbours neighbours) {
  const double sight_m = self.lengths.length_m;
  const bool may_pull_out = self.passes || self.plan.lane == Lane::kKept;
  const double pull_out_m = may_pull_out ? kPullOutLengths * self.length_m : 0;
  RoomLimit least = LimitByItself(self);
  for (const TrafficBody* other : neighbours) {
    const double short_m = IsParked(*other, self) && !self.goes_first ? pull_out_m : 0;
    RoomLimit limit = LimitBy(self, *other, std::min(least.claim_m + short_m, sight_m));
    if (limit.room_m > sight_m) continue;
    if (!limit.for_ghost && limit.room_m < vehicle.orders.halt_m) {
      limit.room_m -= short_m;
      limit.claim_m -= short_m;
    }
    if (limit.claim_m > sight_m) limit.claim_m = kInfinity;
    least = Lesser(least, limit);
  }
  return ClearOfCrossings(least, vehicle);
}

RoomLimit LeastLimitOfRacer(const TrafficVehicle& racer, const TrafficBody& self,
                            Neighbours neighbours) {
  RoomLimit least = LimitByItself(self);
  for (const TrafficBody* other : neighbours) {
    if (!other->is_vehicle) continue;
    const bool on_its_path = self.path == other->path;
    const bool is_raced =
        !other->is_train &&
        (on_its_path || (Dot(self.stance.forward, other->stance.forward) > 0.7 &&
                         std::ranges::count(racer.rivals, other->id, &Rival::id) > 0));
    if (!is_raced) {
      least = Lesser(least, LimitBy(self, *other));
      continue;
    }
    if (on_its_path && MayCross(self, *other) && self.reversed == other->reversed) {
      const SameStretch raced = SameStretchOf(self, *other, self.StationsTo(*other));
      least = Lesser(least, LimitWherePathsMeet(self, *other, raced));
    }
    // A queue must not reach back over a crossing.
    if (racer.ghost().meets_crossing() && other->stance.speed_mps < 2 * self.length_m) {
      const RoomLimit behind = LimitBy(self, *other);
      const RoomLimit before = ClearOfCrossings(behind, racer);
      if (before.room_m < behind.room_m) least = Lesser(least, before);
    }
  }
  return ClearOfCrossings(least, racer);
}

Advice Advise(const TrafficVehicle& vehicle, const TrafficBody& self, Neighbours neighbours) {
  if (!self.present) return {.yields_to = self.limit.by, .hindrance = Hindrance::kNoRoom};
  const VehicleOrders& orders = vehicle.orders;
  if (self.held || (orders.halt_m == 0 && !self.is_train)) return {.hindrance = Hindrance::kHeld};
  const Ghost& ghost = vehicle.ghost();
  const bool is_careful = self.behaviour == Behaviour::kCareful;
  const bool eases = is_careful && vehicle.traffic_state().eases;
  const double ordered_mps = std::min(orders.most_speed_mps, ghost.SpeedToStopMps(orders.halt_m));
  const double own_mps = std::min(ghost.FreeSpeedMps() * (eases ? kEasedShare : 1), ordered_mps);
  double room_mps = ghost.SpeedToStopMps(self.limit.room_m - StandingGapM(self));
  BodyId yields_to = self.limit.by;
  if (is_careful && !orders.may_overtake) {
    const TrafficBody* ahead = CarToStayBehind(self, neighbours);
    if (ahead != nullptr && ahead->stance.speed_mps < room_mps) {
      room_mps = ahead->stance.speed_mps;
      yields_to = ahead->id;
    }
  }
  // It may have little room beside it.
  const double most_mps = self.goes_first ? std::min(room_mps, self.length_m) : room_mps;
  Advice advice{.speed_mps = std::min(own_mps, most_mps), .clear_speed_mps = most_mps};
  if (is_careful) advice.clear_speed_mps = std::min(most_mps, eases ? own_mps : ordered_mps);
  if (room_mps < own_mps) {
    advice.hindrance = Hindrance::kYielding;
    advice.yields_to = yields_to;
  } else if (self.behaviour == Behaviour::kRacing && HoldsRacerBack(self.intent.manoeuvre)) {
    advice.hindrance = Hindrance::kYielding;
    advice.yields_to = self.intent.rival;
  } else if (self.is_train && Stands(self) && advice.speed_mps < CreepingMps(self) &&
             orders.halt_m < self.length_m) {
    advice.hindrance = orders.halts_for_good ? Hindrance::kDeadEnd : Hindrance::kStation;
  }
  return advice;
}

}  // namespace trackd
