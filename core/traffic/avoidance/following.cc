#include "core/traffic/avoidance/following.h"

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// Gives points their distances along a ghost and to the right of it. They must come in roughly the
// ghost's own order.
class GhostAxes {
 public:
  struct Foot {
    double along_m = 0;
    double right_m = 0;
    double radius_m = 0;  // The ghost's own, there.
  };

  explicit GhostAxes(std::span<const Stroke> strokes) : strokes_(strokes) {}

  // `road_m` says where to look, as the nearest stroke may be across a hairpin.
  Foot FootOf(const Vec3& point, double road_m) {
    constexpr int kMostSteps = 4;
    while (index_ + 1 < strokes_.size() && strokes_[index_].road_m < road_m) ++index_;
    const auto before = [&] { return Dot(point - strokes_[index_].from, Chord()) < 0; };
    const auto beyond = [&] { return Dot(point - strokes_[index_].to, Chord()) > 0; };
    for (int i = 0; i < kMostSteps && index_ > 0 && before(); ++i) --index_;
    for (int i = 0; i < kMostSteps && index_ + 1 < strokes_.size() && beyond(); ++i) ++index_;
    const Stroke& stroke = strokes_[index_];
    const Vec3 chord = Chord();
    const Vec3 offset = point - stroke.from;
    const double per_m = 1 / std::max(Length(chord), 1e-9);
    return {stroke.from_m + Dot(offset, chord) * per_m,
            (offset.x * chord.z - offset.z * chord.x) * per_m, stroke.radius_m};
  }

 private:
  Vec3 Chord() const { return strokes_[index_].to - strokes_[index_].from; }

  std::span<const Stroke> strokes_;
  size_t index_ = 0;
};

// Where a stroke that runs from `from` to `to` in a ghost's axes first comes within `within_m` of
// the ghost's middle line. `other_m` is a share of the stroke.
std::optional<Meeting> EntryInto(GhostAxes::Foot from, const GhostAxes::Foot& to, double within_m) {
  if (from.along_m < 0 && to.along_m <= 0) return std::nullopt;
  double skipped = 0;
  if (from.along_m < 0) {
    skipped = from.along_m / (from.along_m - to.along_m);
    from = {0, from.right_m + skipped * (to.right_m - from.right_m)};
  }
  const double from_m = std::abs(from.right_m);
  if (from_m < within_m)
    return Meeting{from.along_m - std::sqrt(Square(within_m) - Square(from_m)), skipped};
  const double to_m = from.right_m > 0 ? to.right_m : -to.right_m;
  if (to_m >= within_m) return std::nullopt;
  const double share = (from_m - within_m) / (from_m - to_m);
  const double run_m = to.along_m - from.along_m;
  const double sine = (from_m - to_m) / std::max(run_m, from_m - to_m);
  return Meeting{from.along_m + share * run_m - sine * within_m, skipped + share * (1 - skipped)};
}

// Where the follower's ghost first meets the leader's body, or its ghost as far as `reach_m`. A
// meeting that is further on than `beyond_m` may be left out.
std::optional<Meeting> FirstMeeting(const TrafficBody& follower, const TrafficBody& leader,
                                    double lead_m, double reach_m, double beyond_m) {
  const std::span<const Stroke> own = follower.ghost.strokes();
  if (own.empty()) return std::nullopt;
  const double end_m = follower.course.end_m + follower.length_m;
  GhostAxes axes(own);
  GhostAxes::Foot from;
  double from_road_m = 0;
  double least_m = -kInfinity;  // No later meeting is nearer.
  double margin_m = 0;
  const auto meet = [&](const Stroke& stroke) {
    const double road_m = lead_m + stroke.road_m;
    const GhostAxes::Foot to = axes.FootOf(stroke.to, road_m);
    std::optional<Meeting> met =
        EntryInto(std::exchange(from, to), to, to.radius_m + stroke.radius_m + margin_m);
    from_road_m = road_m;
    if (met) {
      met->at_m = std::max(met->at_m, least_m);
      met->other_m = stroke.from_m + met->other_m * (stroke.to_m - stroke.from_m);
    }
    least_m = std::max(least_m, to.along_m - follower.width_m - leader.width_m);
    return met;
  };
  for (const Stroke& stroke : leader.outline.strokes()) {
    from_road_m = lead_m + stroke.road_m - (stroke.to_m - stroke.from_m);
    if (from_road_m > end_m) return std::nullopt;
    if (stroke.to_m < 0 && lead_m + stroke.road_m < -2 * follower.length_m) continue;
    from = axes.FootOf(stroke.from, from_road_m);
    // The leader will not wait for what is beside it, so its side must have room to cut in.
    const double cut_m = from.right_m < 0 ? leader.cut_in_m : -leader.cut_in_m;
    margin_m = BodyMarginM(follower, leader) + (follower.goes_first ? 0 : std::max(0.0, cut_m));
    if (const std::optional<Meeting> met = meet(stroke)) return met;
  }
  margin_m = GhostMarginM(follower, leader);
  for (const Stroke& stroke : leader.ghost.strokes()) {
    if (stroke.from_m >= reach_m || from_road_m > end_m || least_m > beyond_m) break;
    if (const std::optional<Meeting> met = meet(stroke))
      return met->other_m < reach_m ? met : std::nullopt;
  }
  return std::nullopt;
}

// Whatever their lanes, the follower has this much room. The way along the road is no shorter than
// the straight line, less what they are apart across it.
double LeastRoomM(const TrafficBody& follower, const TrafficBody& leader) {
  const double gap_m = Distance(follower.stance.position, leader.stance.position) -
                       std::abs(follower.lateral_m - leader.lateral_m) + leader.length_m / 2 -
                       leader.tail_m - follower.length_m / 2 - follower.width_m - leader.width_m;
  return gap_m > 0 ? gap_m + std::max(0.0, GoingOnM(follower, leader) - leader.hidden_m)
                   : -kInfinity;
}

double FollowersRoomM(const Meeting& met, const TrafficBody& follower, const TrafficBody& leader) {
  // How far the leader's tail has to go to pass the meeting. If that is further than the follower's
  // front has to, the two may be there together.
  const double clearing_m = met.other_m + leader.tail_m;
  if (met.at_m + follower.width_m < clearing_m) return met.at_m;
  return met.at_m + std::max(0.0, GoingOnM(follower, leader) - leader.hidden_m - clearing_m);
}

bool IsTooLateToStop(const TrafficBody& follower, double room_m) {
  return room_m < follower.lengths.stop_m && !Stands(follower);
}

RoomLimit LimitAsFollower(const TrafficBody& self, const TrafficBody& leader, double lead_m,
                          double beyond_m, bool insists) {
  if (lead_m - leader.tail_m > self.course.end_m) return {};
  const double least_m = LeastRoomM(self, leader);
  if (least_m > beyond_m) return {};
  const bool ignores_ghost = self.goes_first && Stands(leader);
  const double reach_m = insists ? kInfinity : (ignores_ghost ? 0 : leader.reach_m);
  const std::optional<Meeting> met = FirstMeeting(self, leader, lead_m, reach_m, beyond_m);
  if (!met || met->at_m > self.lengths.length_m) return {};
  RoomLimit limit = LimitForBody(leader, std::max(least_m, FollowersRoomM(*met, self, leader)));
  limit.for_ghost = met->other_m > 0;
  const bool leader_yields = !insists && leader.behaviour == Behaviour::kCareful &&
                             IsTooLateToStop(self, limit.room_m) &&
                             met->other_m > leader.lengths.planned_stop_m + leader.width_m / 2;
  return leader_yields ? RoomLimit{} : limit;
}

RoomLimit LimitAsLeader(const TrafficBody& self, const TrafficBody& follower, double lead_m) {
  if (lead_m - self.tail_m > follower.course.end_m || Stands(follower) ||
      !IsTooLateToStop(follower, LeastRoomM(follower, self)))
    return {};
  const std::optional<Meeting> met =
      FirstMeeting(follower, self, lead_m, kInfinity, follower.lengths.stop_m);
  if (!met || met->other_m <= self.lengths.stop_m ||
      !IsTooLateToStop(follower, FollowersRoomM(*met, follower, self)))
    return {};
  return {.room_m = met->other_m, .by = follower.id, .for_ghost = true};
}

double MeanWidthM(const TrafficBody& self, const TrafficBody& other) {
  return other.is_vehicle ? (self.width_m + other.width_m) / 2 : self.width_m;
}

}  // namespace

double BodyMarginM(const TrafficBody& self, const TrafficBody& other) {
  if (self.goes_first && other.is_vehicle && Stands(other)) return 0.06 * MeanWidthM(self, other);
  const bool is_free_to_swerve = other.behaviour != Behaviour::kCareful && !Stands(other);
  return (is_free_to_swerve ? 0.3 : 0.15) * MeanWidthM(self, other);
}

// It is the wider, so that a vehicle that waits beside a ghost is not in that vehicle's way.
double GhostMarginM(const TrafficBody& self, const TrafficBody& other) {
  const bool are_careful =
      self.behaviour == Behaviour::kCareful && other.behaviour == Behaviour::kCareful;
  return (are_careful ? 0.22 : 0.37) * MeanWidthM(self, other);
}

// With the better brakes, a follower could hit its leader and still stop short of where that does.
// A racer's car may prove better than stated, and of a player's nothing is known.
double GoingOnM(const TrafficBody& follower, const TrafficBody& leader) {
  const double going_m = std::min(leader.lengths.least_stop_m,
                                  Square(leader.stance.speed_mps) / follower.straight_shed);
  if (leader.behaviour == Behaviour::kCareful) return going_m;
  return going_m * (leader.behaviour == Behaviour::kRacing ? 0.8 : 0.5);
}

bool AreAbreast(const TrafficBody& a, const TrafficBody& b) {
  return SquaredLength(a.stance.position - b.stance.position) < Square(a.length_m + b.length_m) &&
         Dot(a.stance.forward, b.stance.forward) > 0.7;
}

bool NoseIsAhead(const TrafficBody& self, const TrafficBody& other) {
  const auto nose = [](const TrafficBody& body) {
    return body.stance.position + body.stance.forward * (body.length_m / 2);
  };
  const double lead_m = Dot(nose(self) - nose(other), self.stance.forward + other.stance.forward);
  return lead_m != 0 ? lead_m > 0 : self.OlderThan(other);
}

std::optional<double> LeadOnSameRoad(const TrafficBody& self, const TrafficBody& other) {
  const std::optional<double> lead_m = self.LeadOf(other);
  if (!lead_m || self.astray || other.astray || self.stations != other.stations)
    return std::nullopt;
  const GhostCourse& own = self.course;
  const GhostCourse& others = other.course;
  const double parting_m = std::min(own.turning_m, *lead_m + others.turning_m);
  const bool turn_together = own.next_path == others.next_path && own.turning_m < kInfinity &&
                             others.turning_m < kInfinity;
  if (!turn_together && parting_m < std::min(own.end_m, *lead_m + others.end_m))
    return std::nullopt;
  return lead_m;
}

RoomLimit LimitOnSameRoad(const TrafficBody& self, const TrafficBody& other, double lead_m,
                          double beyond_m, bool insists) {
  // Stations jump in a tight bend, so they do not decide between two that are side by side.
  const bool leads = AreAbreast(self, other) ? NoseIsAhead(self, other)
                                             : lead_m < 0 || (lead_m == 0 && self.OlderThan(other));
  // On a short lap, each may be close behind the other.
  const double lap_m = self.lap_m > 0 ? self.lap_m : kInfinity;
  const RoomLimit limit =
      LimitAsFollower(self, other, leads ? lead_m + lap_m : lead_m, beyond_m, insists);
  if (insists || self.behaviour != Behaviour::kCareful) return limit;
  return Lesser(limit, LimitAsLeader(self, other, leads ? -lead_m : lap_m - lead_m));
}

}  // namespace trackd
