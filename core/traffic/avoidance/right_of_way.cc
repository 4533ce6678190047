#include "core/traffic/avoidance/right_of_way.h"

namespace trackd {
namespace {

// As shares of a vehicle's width. A ghost is given the wider berth, so that a vehicle that waits
// beside one is not in its way.
constexpr double kBodyMargin = 0.15;
constexpr double kGhostMargin = 0.22;

constexpr double kAligned = 0.7;  // The cosine up to which two paths merge, rather than cross.

double MarginM(const TrafficBody& a, const TrafficBody& b, double share) {
  return share * (b.is_vehicle ? (a.driven.width_m + b.driven.width_m) / 2 : a.driven.width_m);
}

std::optional<Meeting> OnBody(const TrafficBody& self, double reach_m, const TrafficBody& other,
                              double share = kBodyMargin) {
  return self.ghost.outline().FirstContact(reach_m, other.outline, kInfinity,
                                           MarginM(self, other, share));
}

std::optional<Meeting> OnGhost(const TrafficBody& self, const TrafficBody& other,
                               double other_reach_m) {
  return self.ghost.outline().FirstContact(self.reach_m, other.ghost.outline(), other_reach_m,
                                           MarginM(self, other, kGhostMargin));
}

double TailM(const TrafficBody& vehicle) {
  return vehicle.outline.strokes().empty() ? 0 : -vehicle.outline.strokes().front().from_m;
}

double RoomAt(const Meeting& contact, const TrafficBody& self, const TrafficBody& other) {
  if (!other.is_vehicle) {
    const double away_mps = other.stance.speed_mps * Dot(other.stance.forward, contact.direction);
    return contact.at_m + (away_mps > kAligned * other.stance.speed_mps
                               ? self.ghost.StraightStopM(away_mps) / 2
                               : 0);
  }
  // How far the other's tail has to go to pass the contact. If that is further than this vehicle's
  // front has to, the two may be there together.
  const double clearing_m = contact.other_m + TailM(other);
  if (contact.alignment < kAligned || contact.at_m < clearing_m) return contact.at_m;
  // With the better brakes, a follower could hit its leader and still stop short of where that
  // does.
  const double going_m =
      std::min(other.ghost.least_stop_m(), self.ghost.StraightStopM(other.stance.speed_mps));
  return contact.at_m + std::max(0.0, contact.alignment * going_m - other.hidden_m - clearing_m);
}

bool IsOnTail(const std::optional<Meeting>& contact, const TrafficBody& leader) {
  return contact && contact->alignment >= kAligned &&
         contact->other_m + TailM(leader) < leader.driven.length_m / 2;
}

bool IsAhead(const TrafficBody& self, const TrafficBody& other) {
  const double lead_m =
      Dot(self.stance.position - other.stance.position, self.stance.forward + other.stance.forward);
  return lead_m != 0 ? lead_m > 0 : self.OlderThan(other);
}

// Of two that are in each other's way only by their margins, one does without its own.
bool SqueezesBy(const Meeting& contact, const TrafficBody& self, const TrafficBody& other) {
  if (contact.at_m >= self.driven.length_m) return false;
  if (contact.alignment >= kAligned) return IsAhead(self, other);
  const double reach_m = other.driven.length_m;
  return contact.alignment > -kAligned && OnBody(other, reach_m, self) &&
         (self.OlderThan(other) || OnBody(other, reach_m, self, 0));
}

// For where an obstacle will have got to, across its path or against it, by the time that it
// stands.
double RoomBeforeSweep(const TrafficBody& self, const TrafficBody& obstacle) {
  const double stop_s =
      self.stance.speed_mps > 0 ? 2 * self.ghost.planned_stop_m() / self.stance.speed_mps : 0;
  const std::optional<Meeting> contact = self.ghost.outline().FirstContact(
      self.ghost.length_m(), obstacle.sweep, obstacle.stance.speed_mps * (stop_s + 1),
      MarginM(self, obstacle, kGhostMargin));
  if (!contact || contact->alignment >= kAligned) return kInfinity;
  // Braking too late would leave it standing in the way of what crosses.
  return contact->alignment <= -kAligned || contact->at_m > self.ghost.stop_m() ? contact->at_m
                                                                                : kInfinity;
}

// Whose turn it is to give way, if it can.
bool OughtToYield(const TrafficBody& self, const TrafficBody& other, bool merges) {
  // One that is free to go, and stays put, has given up its turn.
  const auto idles = [](const TrafficBody& traffic_body) {
    return traffic_body.dawdles && Stands(traffic_body);
  };
  if (idles(self) != idles(other)) return idles(self);
  const std::optional<double> lead_m = self.LeadOf(other);
  return merges && lead_m.value_or(0) != 0 ? *lead_m > 0 : other.OlderThan(self);
}

}  // namespace

Room RoomBeforeBody(const TrafficBody& self, const TrafficBody& other) {
  std::optional<Meeting> contact = OnBody(self, self.ghost.length_m(), other);
  if (!other.is_vehicle) {
    const double room_m =
        std::min(contact ? RoomAt(*contact, self, other) : kInfinity, RoomBeforeSweep(self, other));
    return {room_m, room_m};
  }
  if (contact && SqueezesBy(*contact, self, other))
    contact = OnBody(self, self.ghost.length_m(), other, 0);
  if (!contact) return {};
  if (std::abs(contact->alignment) >= kAligned) {
    const double room_m = RoomAt(*contact, self, other);
    return {room_m, room_m};
  }
  // It waits clear of the whole path on which the other crosses, or it would creep round that one's
  // tail and into the way of the next. And it keeps its claim to the crossing meanwhile.
  const double span_m = self.driven.width_m + 2 * other.driven.width_m;
  Stroke wake = other.outline.strokes().front();
  wake.from = wake.from - DirectionOr(wake.to - wake.from, {}) * span_m;
  Outline behind;
  behind.Add(wake);
  double room_m = contact->at_m;
  for (const Outline* outline : {&other.outline, &std::as_const(behind)}) {
    const auto met = self.ghost.outline().FirstContact(room_m, *outline, kInfinity,
                                                       MarginM(self, other, kGhostMargin));
    if (met && met->at_m + span_m > contact->at_m) room_m = met->at_m;
  }
  return {room_m, room_m + span_m};
}

double RoomBeforeItself(const TrafficBody& self) {
  const double length_m = self.driven.length_m;
  const std::optional<Meeting> contact = self.ghost.outline().FirstContact(
      self.ghost.length_m(), self.outline, -3 * length_m, MarginM(self, self, kBodyMargin));
  // Its tail goes as far as its front does.
  return contact && contact->at_m < contact->other_m + TailM(self) + self.hidden_m + length_m / 2
             ? contact->at_m
             : kInfinity;
}

double RoomBeforeGhost(const TrafficBody& self, const TrafficBody& other) {
  if (!other.is_vehicle) return kInfinity;
  const std::optional<Meeting> on_other = OnBody(self, self.reach_m, other);
  const std::optional<Meeting> on_self = OnBody(other, other.reach_m, self);
  if (IsOnTail(on_other, other) || IsOnTail(on_self, self)) return kInfinity;
  const std::optional<Meeting> own = OnGhost(self, other, other.reach_m);
  const std::optional<Meeting> others = own ? OnGhost(other, self, self.reach_m) : std::nullopt;
  if (!others) return kInfinity;

  const double room_m = RoomAt(*own, self, other);
  const double spare_m = room_m - self.ghost.stop_m();
  const double others_spare_m = RoomAt(*others, other, self) - other.ghost.stop_m();
  const bool merges = std::min(own->alignment, others->alignment) >= kAligned;
  bool yields = on_other.has_value() != on_self.has_value() ? on_other.has_value()
                                                            : OughtToYield(self, other, merges);
  if ((yields ? spare_m : others_spare_m) <= 0) {
    if (std::max(spare_m, others_spare_m) <= 0 && merges) {
      yields = own->at_m != others->at_m ? own->at_m > others->at_m : !IsAhead(self, other);
    } else if (spare_m != others_spare_m) {
      yields = spare_m > others_spare_m;
    }
  }
  if (yields) return room_m;
  // What comes the other way needs ground to stop on, whoever has right of way.
  if (std::min(own->alignment, others->alignment) > -kAligned) return kInfinity;
  const std::optional<Meeting> oncoming = OnGhost(self, other, other.ghost.planned_stop_m());
  return oncoming ? oncoming->at_m : kInfinity;
}

bool LeavesRoomFor(const TrafficBody& self, const TrafficBody& other) {
  if (self.outline.FirstContact(kInfinity, other.outline, kInfinity,
                                MarginM(self, other, kBodyMargin)))
    return false;
  if (!other.is_vehicle) return true;
  for (const Outline* outline : {&other.outline, &other.ghost.outline()}) {
    const auto met = self.sweep.FirstContact(kInfinity, *outline, other.reach_m, 0);
    if (met && met->alignment <= -kAligned) return false;
  }
  return !OnBody(other, other.ghost.planned_stop_m(), self, kGhostMargin);
}

}  // namespace trackd
