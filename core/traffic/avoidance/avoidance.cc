#include "core/traffic/avoidance/avoidance.h"

#include "core/traffic/avoidance/right_of_way.h"

namespace trackd {
namespace {

constexpr double kEasedShare = 0.9;

// A car that passes stops this many lengths short of what is parked, so that it can pull out.
constexpr double kPullOutLengths = 2.5;

void Limit(TrafficBody& self, const TrafficBody& other, double room_m) {
  if (room_m == kInfinity ||
      std::pair(room_m, other.body.id) > std::pair(self.room_m, self.advice.yields_to))
    return;
  self.room_m = room_m;
  self.advice.yields_to = other.body.id;
}

}  // namespace

bool HasRoomToAppear(const TrafficBody& self, Neighbours neighbours) {
  return std::ranges::all_of(neighbours, [&](const TrafficBody* other) {
    return !other->present || LeavesRoomFor(self, *other);
  });
}

void HeedBodies(TrafficBody& self, Neighbours neighbours) {
  self.room_m = kInfinity;
  self.advice = {};
  Limit(self, self, RoomBeforeItself(self));
  double claim_m = std::min(self.room_m, self.held ? 0 : self.halt_m);
  for (const TrafficBody* other : neighbours) {
    if (!other->present) continue;
    const bool pulls_out = self.passes && IsParked(*other, self);
    const double short_m = pulls_out ? kPullOutLengths * self.driven.length_m : 0;
    const Room room = RoomBeforeBody(self, *other);
    Limit(self, *other, room.room_m - short_m);
    claim_m = std::min(claim_m, room.claim_m - short_m);
  }
  self.reach_m = std::min(std::max(claim_m, self.ghost.planned_stop_m()), self.ghost.length_m());
}

void HeedGhosts(TrafficBody& self, Neighbours neighbours) {
  for (const TrafficBody* other : neighbours) {
    if (other->present) Limit(self, *other, RoomBeforeGhost(self, *other));
  }
}

void Advise(TrafficBody& self, bool eases) {
  Advice& advice = self.advice;
  if (!self.present || self.held) {
    advice = {.hindrance = self.present ? Hindrance::kHeld : Hindrance::kNoRoom};
    return;
  }
  const auto to_stop_mps = [&](double distance_m) {
    return distance_m < kInfinity ? self.ghost.SpeedToStopMps(distance_m) : kInfinity;
  };
  const double halt_mps = to_stop_mps(self.halt_m);
  const double room_mps = to_stop_mps(self.room_m - StandingGapM(self));
  const double own_mps =
      std::min(self.ghost.free_speed_mps() * (eases ? kEasedShare : 1), halt_mps);
  advice.speed_mps = std::min(own_mps, room_mps);
  advice.clear_speed_mps = eases ? advice.speed_mps : std::min(halt_mps, room_mps);
  if (advice.speed_mps < own_mps) {
    advice.hindrance = Hindrance::kYielding;
    return;
  }
  advice.yields_to = kNoBody;
  if (Waits(self) && self.halt_m < self.driven.length_m)
    advice.hindrance = self.halts_for_good ? Hindrance::kDeadEnd : Hindrance::kStation;
}

bool IsParked(const TrafficBody& other, const TrafficBody& self) {
  return (!other.is_vehicle || other.dawdles) && other.stance.speed_mps < self.driven.length_m;
}

bool Waits(const TrafficBody& self) {
  return Stands(self) && self.advice.speed_mps < self.driven.length_m / 100;
}

}  // namespace trackd
