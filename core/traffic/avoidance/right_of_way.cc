#include "core/traffic/avoidance/right_of_way.h"

#include "core/geometry/scalar.h"
#include "core/traffic/avoidance/following.h"

namespace trackd {
namespace {

constexpr double kAligned = 0.7;  // The cosine up to which two paths merge, rather than cross.

// One that has waited this much longer than another goes before it, so that none waits for ever.
constexpr double kTurnS = 4;

// Whether two that are close together, and not head-on, have both been let go first in vain.
bool AreWedged(const TrafficBody& a, const TrafficBody& b) {
  // The two arms of a merge may meet at a far wider angle than a right one.
  const bool may_merge = a.path != b.path && a.reversed == b.reversed && !a.is_train && !b.is_train;
  return a.goes_first && b.goes_first &&
         Dot(a.stance.forward, b.stance.forward) > (may_merge ? -0.95 : -kAligned) &&
         Distance(a.stance.position, b.stance.position) < a.length_m + b.length_m;
}

// The least gap between `self` and the boxes of `other` as it drives on for `reach_m`. It is
// negative if they would touch. An outline's round ends would hide a gap that is there.
double ClearanceM(const TrafficBody& self, const TrafficBody& other, double reach_m) {
  constexpr int kParts = 16;
  double least_m = kInfinity;
  for (const Stroke& box : other.outline.strokes()) {
    const Vec3 half = Horizontal(box.to - box.from) / 2;
    const Vec3 ahead = DirectionOr(half, kLook);
    for (const Stroke& stroke : self.ghost.strokes()) {
      if (stroke.from_m > reach_m) break;
      for (int part = 0; part <= kParts; ++part) {
        const Vec3 offset =
            Lerp(stroke.from, stroke.to, static_cast<double>(part) / kParts) - box.from - half;
        const double along_m = std::abs(Dot(offset, ahead)) - Length(half);
        const double across_m = std::abs(Dot(offset, Cross(kUp, ahead))) - box.radius_m;
        least_m = std::min(least_m, std::min(along_m, across_m) > 0
                                        ? std::sqrt(Square(along_m) + Square(across_m))
                                        : std::max(along_m, across_m));
      }
    }
  }
  return least_m - self.width_m / 2;
}

// Whether `self` goes on, although its ghost meets the outline of `other` just ahead.
bool GetsPast(const TrafficBody& self, const TrafficBody& other) {
  // What is beside it, and behind its front, is not in its way.
  if (AreAbreast(self, other)) return NoseIsAhead(self, other);
  const double reach_m = 1.5 * (self.length_m + other.length_m);
  if (AreWedged(self, other)) {
    const double own_m = ClearanceM(self, other, reach_m);
    const double others_m = ClearanceM(other, self, reach_m);
    return own_m != others_m ? own_m > others_m : self.OlderThan(other);
  }
  return self.goes_first && Stands(other) &&
         ClearanceM(self, other, reach_m) > BodyMarginM(self, other);
}

// The part of the ghost of `self` that may meet `other`. Where they are not on one stretch of road,
// that is usually a few strokes or none.
const Outline& GhostFor(const TrafficBody& self, const TrafficBody& other,
                        const SameStretch& skipped) {
  const bool are_apart = self.path != other.path || skipped.within_m >= 0;
  return are_apart && self.keeps_to_samples && other.keeps_to_road &&
                 other.width_m < 2 * self.width_m
             ? self.shared_ghost
             : self.ghost;
}

// What the ghost of `self` runs into, of another vehicle.
struct Contacts {
  void FindBody(const TrafficBody& self, double reach_m, const TrafficBody& other,
                const SameStretch& skipped) {
    on_body =
        GhostFor(self, other, skipped)
            .FirstContact(reach_m, other.outline, kInfinity, BodyMarginM(self, other), skipped);
    if (on_body && on_body->at_m < self.length_m && GetsPast(self, other)) on_body.reset();
  }

  void FindGhost(const TrafficBody& self, double reach_m, const TrafficBody& other,
                 const SameStretch& skipped) {
    on_ghost = GhostFor(self, other, skipped)
                   .FirstContact(reach_m, GhostFor(other, self, skipped.Swapped()),
                                 other.lengths.length_m, GhostMarginM(self, other), skipped);
  }

  // Whether it comes to the other's ghost only by way of its body, from behind.
  bool Follows(const TrafficBody& other) const {
    return on_body && on_body->alignment >= kAligned &&
           on_body->other_m + other.tail_m < other.length_m / 2 &&
           (!on_ghost || on_body->at_m <= on_ghost->at_m + other.width_m);
  }

  std::optional<Meeting> on_body;
  std::optional<Meeting> on_ghost;
};

double RoomAt(const Meeting& contact, const TrafficBody& self, const TrafficBody& other) {
  // How far the other's tail has to go to pass the contact. If that is further than this vehicle's
  // front has to, the two may be there together.
  const double clearing_m = contact.other_m + other.tail_m;
  if (contact.alignment < kAligned || contact.at_m < clearing_m) return contact.at_m;
  return contact.at_m +
         std::max(0.0, contact.alignment * GoingOnM(self, other) - other.hidden_m - clearing_m);
}

// For where an obstacle will have got to, across its path or against it, by the time that it
// stands.
double RoomBeforeSweep(const TrafficBody& self, const TrafficBody& obstacle) {
  const double speed_mps = self.stance.speed_mps;
  const double stop_s = speed_mps > 0 ? 2 * self.lengths.planned_stop_m / speed_mps : 0;
  const std::optional<Meeting> contact = self.ghost.FirstContact(
      self.lengths.length_m, obstacle.sweep, Length(obstacle.velocity_mps) * (stop_s + 1),
      GhostMarginM(self, obstacle));
  if (!contact || contact->alignment >= kAligned) return kInfinity;
  // Braking too late would leave it standing in the way of what crosses.
  return contact->alignment <= -kAligned || contact->at_m > self.lengths.stop_m ? contact->at_m
                                                                                : kInfinity;
}

RoomLimit LimitByObstacle(const TrafficBody& self, const TrafficBody& obstacle) {
  double room_m = RoomBeforeSweep(self, obstacle);
  if (const std::optional<Meeting> contact = self.ghost.FirstContact(
          self.lengths.length_m, obstacle.outline, kInfinity, BodyMarginM(self, obstacle))) {
    const double away_mps = Dot(obstacle.velocity_mps, contact->direction);
    const bool leaves = away_mps > kAligned * Length(obstacle.velocity_mps);
    room_m =
        std::min(room_m, contact->at_m + (leaves ? Square(away_mps) / self.straight_shed / 2 : 0));
  }
  return {room_m, room_m, obstacle.id};
}

// Whose turn it is to give way, of two whose ghosts meet. It may be neither's.
bool OughtToYield(const TrafficBody& self, const Contacts& own, const TrafficBody& other,
                  const Contacts& others) {
  // One that has the other's body in its way stays out of that one's way, so that they never block
  // each other.
  if (own.on_body.has_value() != others.on_body.has_value()) return own.on_body.has_value();
  if (self.goes_first != other.goes_first) return other.goes_first;
  const bool claims = own.on_ghost->at_m < self.reach_m;
  const bool other_claims = others.on_ghost->at_m < other.reach_m;
  if (!other_claims && Stands(other)) return false;
  if (!claims && Stands(self)) return true;
  if ((self.behaviour == Behaviour::kPlayer) != (other.behaviour == Behaviour::kPlayer))
    return other.behaviour == Behaviour::kPlayer;
  if (claims != other_claims) return other_claims;
  if (const std::optional<double> lead_m = self.LeadOf(other);
      lead_m && std::min(own.on_ghost->alignment, others.on_ghost->alignment) >= kAligned) {
    if (AreAbreast(self, other)) return NoseIsAhead(other, self);
    if (*lead_m != 0 && self.stations == other.stations) return *lead_m > 0;
  }
  if (self.in_crossing != other.in_crossing) return other.in_crossing;
  const auto turns_missed = [](const TrafficBody& body) {
    return std::floor(body.waited_s / kTurnS);
  };
  if (turns_missed(self) != turns_missed(other)) return turns_missed(self) < turns_missed(other);
  return other.OlderThan(self);
}

// Whether `slow` can still stop out of the way of `fast`, if only by giving up its margin.
bool CanLetBy(const TrafficBody& slow, const TrafficBody& fast) {
  return slow.behaviour != Behaviour::kPlayer && fast.stance.speed_mps > fast.length_m &&
         slow.lengths.stop_m < fast.lengths.stop_m / 2 &&
         ClearanceM(fast, slow, fast.lengths.length_m) > slow.lengths.stop_m;
}

// As OughtToYield(), but one that is too close to stop goes on, if the other can stop for it.
bool Yields(const TrafficBody& self, const Contacts& own, const TrafficBody& other,
            const Contacts& others) {
  if (self.goes_first && Stands(other) && !own.on_body) return false;
  if (other.goes_first && Stands(self) && !others.on_body) return true;
  const bool yields = OughtToYield(self, own, other, others);
  if (!yields && !OughtToYield(other, others, self, own)) return false;
  const double spare_m = RoomAt(*own.on_ghost, self, other) - self.lengths.stop_m;
  const double others_spare_m = RoomAt(*others.on_ghost, other, self) - other.lengths.stop_m;
  const TrafficBody& yielder = yields ? self : other;
  const Contacts& yielders = yields ? own : others;
  if ((yields ? spare_m : others_spare_m) > 0) return yields;
  if (others_spare_m <= 0 && CanLetBy(self, other)) return true;
  if (spare_m <= 0 && CanLetBy(other, self)) return false;
  // It cannot go on if the other's body is just beyond, and a player stops for nobody.
  if ((yielders.on_body && !(yields ? others : own).on_body &&
       yielders.on_body->at_m < yielders.on_ghost->at_m + 3 * yielder.length_m) ||
      (yields ? other : self).behaviour == Behaviour::kPlayer)
    return yields && (yielders.on_body || std::abs(own.on_ghost->alignment) >= kAligned);
  if (std::max(spare_m, others_spare_m) <= 0 &&
      std::min(own.on_ghost->alignment, others.on_ghost->alignment) >= kAligned) {
    return own.on_ghost->at_m != others.on_ghost->at_m ? own.on_ghost->at_m > others.on_ghost->at_m
                                                       : NoseIsAhead(other, self);
  }
  return spare_m != others_spare_m ? spare_m > others_spare_m : yields;
}

}  // namespace

RoomLimit LimitWherePathsMeet(const TrafficBody& self, const TrafficBody& other,
                              const SameStretch& skipped, double beyond_m, bool insists) {
  if (!Overlap(Widened(GhostFor(self, other, skipped).bounds(), self.width_m / 4),
               other.surroundings))
    return {};
  const double reach_m = std::clamp(beyond_m, 0.0, self.lengths.length_m);
  Contacts own;
  own.FindGhost(self, reach_m, other, skipped);
  own.FindBody(self, own.on_ghost ? self.lengths.length_m : reach_m, other, skipped);
  RoomLimit limit;
  if (own.on_body) {
    limit = LimitForBody(other, RoomAt(*own.on_body, self, other));
    // It keeps its claim to a crossing while another passes over it.
    if (std::abs(own.on_body->alignment) < kAligned && !Stands(other)) limit.claim_m = kInfinity;
  }
  if (!own.on_ghost || own.Follows(other)) return limit;
  Contacts others;
  others.FindGhost(other, other.lengths.length_m, self, skipped.Swapped());
  if (!others.on_ghost) return limit;
  others.FindBody(other, other.lengths.length_m, self, skipped.Swapped());
  if (others.Follows(self)) return limit;

  const bool oncoming = std::min(own.on_ghost->alignment, others.on_ghost->alignment) <= -kAligned;
  double room_m = kInfinity;
  if (insists ? OughtToYield(self, own, other, others) : Yields(self, own, other, others)) {
    room_m = RoomAt(*own.on_ghost, self, other);
  } else if (oncoming && !(self.goes_first && Stands(other))) {
    // What comes the other way needs ground to stop on, whoever has right of way.
    const std::optional<Meeting> met =
        self.ghost.FirstContact(self.lengths.length_m, other.ghost, other.lengths.planned_stop_m,
                                GhostMarginM(self, other), skipped);
    if (met) room_m = met->at_m;
  }
  if (room_m >= limit.room_m) return limit;
  return {room_m, limit.claim_m, other.id, !own.on_body};
}

RoomLimit LimitBy(const TrafficBody& self, const TrafficBody& other, double beyond_m,
                  bool insists) {
  if (!other.is_vehicle || other.wayward) return LimitByObstacle(self, other);
  const std::optional<double> lead_m = LeadOnSameRoad(self, other);
  if (!lead_m) return LimitWherePathsMeet(self, other, {}, beyond_m, insists);
  const RoomLimit limit = LimitOnSameRoad(self, other, *lead_m, beyond_m, insists);
  if (!MayCross(self, other)) return limit;
  return Lesser(limit, LimitWherePathsMeet(self, other, SameStretchOf(self, other, *lead_m),
                                           beyond_m, insists));
}

RoomLimit LimitByItself(const TrafficBody& self) {
  if (!self.has_trailers) return {};
  const std::optional<Meeting> contact = self.ghost.FirstContact(
      self.lengths.length_m, self.outline, -3 * self.length_m, BodyMarginM(self, self));
  // Its tail goes as far as its front does.
  if (!contact ||
      contact->at_m >= contact->other_m + self.tail_m + self.hidden_m + self.length_m / 2)
    return {};
  return {contact->at_m, contact->at_m, self.id};
}

bool LeavesRoomFor(const TrafficBody& self, const TrafficBody& other) {
  if (self.outline.FirstContact(kInfinity, other.outline, kInfinity, BodyMarginM(self, other)))
    return false;
  if (!other.is_vehicle) return true;
  for (const Outline* outline : {&other.outline, &other.ghost}) {
    const auto met = self.sweep.FirstContact(kInfinity, *outline, other.reach_m, 0);
    if (met && met->alignment <= -kAligned) return false;
  }
  return !other.ghost.FirstContact(other.lengths.planned_stop_m, self.outline, kInfinity,
                                   GhostMarginM(other, self));
}

}  // namespace trackd
