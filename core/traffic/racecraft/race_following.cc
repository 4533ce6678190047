#include "core/traffic/racecraft/race_following.h"

#include <utility>

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// A run of steps in which a rival is on the racer's path, or too near it.
struct Meeting {
  size_t rival;
  size_t first;
  size_t touch;  // The first at which the two would touch if they were level.
  size_t end;
  bool yields;  // The racer stays behind.
};
constexpr size_t kMeetingsPerRival = 3;
using Meetings = std::array<Meeting, kMeetingsPerRival * kMaxRivals>;

class RivalFollower {
 public:
  explicit RivalFollower(const PlannerInputs& inputs)
      : in_(inputs), line_(inputs.line), car_(inputs.car), headway_s_(inputs.HeadwayS()) {}

  void FindSpeeds(const SpeedForecast& speeds, RacePlan& plan) const;

 private:
  double SideGapM(const RivalForecast& rival, const PathShape& shape, size_t k) const;
  size_t FindMeetings(const PathShape& shape, Meetings& meetings) const;
  bool MustYield(const RivalForecast& rival, const RacePlan& plan, size_t index, size_t k) const;
  void StayBehind(const RivalForecast& rival, const Timeline& timeline, const Meeting& meeting,
                  FollowingLimits& limits) const;
  bool EaseOff(const RacePlan& plan, FollowingLimits& limits) const;
  int BlockerAmong(std::span<const Meeting> meetings, const Timeline& timeline) const;

  const PlannerInputs& in_;
  const LineAhead& line_;
  const RacingCar& car_;
  double headway_s_;
};

// Between the rival and a car on this path, where the rival is at step k.
double RivalFollower::SideGapM(const RivalForecast& rival, const PathShape& shape, size_t k) const {
  const double knot = rival.knot[k];
  const double right_m = ValueAt(shape.offset_m, knot) - rival.offset_m[k] +
                         in_.stray_m * std::max(0.0, 1 - std::max(knot, 0.0) / 8);
  double apart_m = std::abs(right_m);
  // The path may cross a car that stands at either of its ends.
  for (const double end : {-1, 1}) {
    const double end_m = rival.along_m[k] + end * (rival.reach_m - car_.length_m / 2);
    if (!rival.slow || end_m < car_.length_m / 2) continue;
    // When the car's nose gets there, it lies on the tangent at the car's middle.
    const double at = IndexAt(line_.along_m, end_m - car_.length_m / 2, knot);
    const double end_right_m = ValueAt(shape.offset_m, at) +
                               ValueAt(shape.slope, at) * car_.length_m / 2 - rival.offset_m[k];
    // In a tight turn a car points outwards of that tangent, by about 0.3 lengths times the
    // curvature.
    const double askew_m = 0.15 * Square(car_.length_m) * std::abs(ValueAt(shape.bend_per_m, at));
    apart_m = std::min(
        apart_m, (right_m > 0 ? end_right_m : -end_right_m) - askew_m -
                     car_.width_m / 2 * (std::sqrt(1 + Square(ValueAt(shape.slope, at))) - 1));
  }
  return apart_m - rival.apart_m[k];
}

// Returns how many there are. A rival's last one takes in any further ones.
size_t RivalFollower::FindMeetings(const PathShape& shape, Meetings& meetings) const {
  size_t count = 0;
  for (size_t j = 0; j < in_.rivals.size(); ++j) {
    const RivalForecast& rival = in_.rivals[j];
    if (rival.rival->id == in_.nudges ||
        (in_.nudges_racers && rival.slow && rival.rival->behaviour == Behaviour::kRacing))
      continue;
    const bool bars = !in_.may_overtake && rival.ahead && !in_.MayPass(rival);
    const bool level = std::abs(rival.along_m[0]) < rival.reach_m;
    const double least_m =
        (level ? 0.2 : 0.35) * (0.3 + 0.7 * in_.margin_share) * in_.MarginM(rival);
    const size_t before = count;
    for (size_t k = 0; k <= kPlanSteps; ++k) {
      const double gap_m = SideGapM(rival, shape, k);
      if (gap_m >= least_m && !bars) continue;
      if (count == before || (meetings[count - 1].end < k && count < before + kMeetingsPerRival))
        meetings[count++] = {j, k, kPlanSteps + 1, 0, false};
      Meeting& meeting = meetings[count - 1];
      meeting.end = k + 1;
      if (gap_m < 0) meeting.touch = std::min(meeting.touch, k);
    }
  }
  return count;
}

// Of two cars whose paths meet, the one that is behind by then gives way. But one that is well
// alongside may count on another racer to leave it room, while there is time and the road has it.
bool RivalFollower::MustYield(const RivalForecast& rival, const RacePlan& plan, size_t index,
                              size_t k) const {
  if (k == 0) return rival.ahead;
  const double lead = (rival.along_m[k] - plan.timeline.along_m[k]) / rival.reach_m;
  // The order must change clearly, so that the two cannot both think that they are ahead.
  const double to_pass = rival.cooperates ? -0.25 : -0.25 - 0.35 * WarinessOf(in_.aggression);
  if (lead < (rival.ahead ? to_pass : 0.4)) {
    // That does not hold if it would have to drive through the rival to get there.
    return rival.ahead && rival.along_m[k - 1] - plan.timeline.along_m[k - 1] > 0 &&
           plan.sides[index] == 0;
  }
  if (!rival.cooperates || rival.stops || plan.sides[index] == 0 || k < 4 ||
      lead > 0.6 + 0.4 * in_.aggression)
    return true;
  double cars = 2;
  for (const RivalForecast& other : in_.rivals)
    cars += static_cast<double>(&other != &rival && std::abs(other.along_m[k] - rival.along_m[k]) <
                                                        1.5 * other.reach_m);
  for (size_t later = k; later <= std::min(k + 6, kPlanSteps); later += 2) {
    const double room_m =
        ValueAt(line_.most_m, rival.knot[later]) - ValueAt(line_.least_m, rival.knot[later]);
    if (room_m < (cars - 1) * (rival.apart_m[later] + in_.MarginM(rival))) return true;
  }
  return false;
}

// A car that is too close already, or that a rival cuts in front of, opens the gap gently.
void RivalFollower::StayBehind(const RivalForecast& rival, const Timeline& timeline,
                               const Meeting& meeting, FollowingLimits& limits) const {
  const size_t first = meeting.first;
  const size_t end = meeting.end;
  const double steps_to_open = std::abs(rival.along_m[0]) < rival.reach_m ? 7 : 10;
  const double short_m = rival.reach_m + in_.GapM(rival);
  const double v = timeline.speed_mps[first];
  double slack_m =
      std::max(0.0, timeline.along_m[first] + headway_s_ * v + short_m - rival.along_m[first]);
  if (first > 1) {
    const double closing = (v - rival.SpeedMps(first, car_.step_s)) / (3 * car_.walk_mps);
    slack_m =
        std::min(slack_m, headway_s_ * v + 0.1 * car_.length_m) * std::clamp(1 - closing, 0.0, 1.0);
  }
  // From alongside, it aims to be behind a little before the two would touch.
  const size_t behind = std::max<size_t>(meeting.touch, 3) - 2;
  const bool level = std::abs(rival.along_m[0]) < rival.reach_m;
  for (size_t k = behind; level && meeting.touch < end && k < first; ++k)
    limits.along_m[k] =
        std::min(limits.along_m[k], rival.along_m[k] - rival.reach_m + headway_s_ * v);
  for (size_t k = first; k < end; ++k) {
    const double opened = std::min(1.0, static_cast<double>(k - first) / steps_to_open);
    double spared_m = slack_m * (1 - opened) * (1 + 0.5 * opened);
    if (k >= behind && meeting.touch < end)
      spared_m = std::min(spared_m, headway_s_ * v + in_.GapM(rival));
    limits.along_m[k] = std::min(limits.along_m[k], rival.along_m[k] - short_m + spared_m);
  }
  if (end > kPlanSteps) {
    const double last_mps = std::max(0.0, rival.SpeedMps(kPlanSteps, car_.step_s));
    limits.stop_m = std::min(limits.stop_m,
                             rival.along_m.back() - short_m + slack_m + last_mps * 4 * headway_s_ +
                                 Square(last_mps) / (0.5 * car_.BrakingMps2(0, line_.surface[0])));
  }
  limits.any = true;
}

// It lifts off for a car that has pulled out, if that is lapping it or is plainly the quicker.
bool RivalFollower::EaseOff(const RacePlan& plan, FollowingLimits& limits) const {
  bool eases = false;
  for (const RivalForecast& rival : in_.rivals) {
    const double right_m = in_.start.offset_m - rival.offset_m[0];
    const bool lapping = rival.rival->id == in_.gives_way_to;
    if (!(rival.presses || lapping) || rival.along_m[0] > rival.reach_m ||
        std::abs(right_m) < 0.6 * rival.apart_m[0] || !in_.IsClose(rival))
      continue;
    double lead_m = -rival.along_m[0];
    for (size_t k = 1; k <= kPlanSteps && lead_m > -rival.reach_m; ++k) {
      const double own_mps = plan.timeline.speed_mps[k];
      const double its_mps =
          (rival.SpeedMps(k - 1, car_.step_s) + rival.SpeedMps(k, car_.step_s)) / 2;
      const double eased_mps =
          std::max(its_mps - 8 * car_.walk_mps, 0.75 * std::min(own_mps, its_mps));
      if (own_mps > 8 * car_.walk_mps)
        limits.eased_mps[k] = std::min(limits.eased_mps[k], eased_mps);
      lead_m -= (its_mps - std::min(own_mps, eased_mps)) * car_.step_s;
    }
    eases = limits.any = true;
  }
  return eases;
}

// Each time that the car is held back, it may find itself behind more of its rivals.
void RivalFollower::FindSpeeds(const SpeedForecast& speeds, RacePlan& plan) const {
  Meetings meetings;
  const size_t count = FindMeetings(plan.shape, meetings);
  FollowingLimits limits;
  limits.headway_s = headway_s_;
  limits.stop_m = in_.halt_m;
  limits.any = in_.halt_m < kInfinity;
  plan.follows.fill(-1);
  plan.timeline.along_m[0] = 0;
  plan.timeline.speed_mps[0] = car_.speed_mps;
  for (int round = 0; round < 4; ++round) {
    bool changed = round == 0;
    for (Meeting& meeting : std::span(meetings).first(count)) {
      const RivalForecast& rival = in_.rivals[meeting.rival];
      if (meeting.yields || (round == 0 && meeting.first > 0) ||
          !MustYield(rival, plan, meeting.rival, meeting.first))
        continue;
      StayBehind(rival, plan.timeline, meeting, limits);
      meeting.yields = changed = true;
      std::int8_t& from = plan.follows[meeting.rival];
      std::int8_t& until = plan.follows_until[meeting.rival];
      until = std::max(until, static_cast<std::int8_t>(meeting.end));
      if (from < 0 || std::cmp_less(meeting.first, from))
        from = static_cast<std::int8_t>(meeting.first);
    }
    if (!changed) break;
    plan.timeline = speeds.Run(limits);
  }
  for (size_t k = 1; k <= kPlanSteps; ++k) {
    plan.overrun_m = std::max(
        plan.overrun_m,
        plan.timeline.along_m[k] + headway_s_ * plan.timeline.speed_mps[k] / 2 - limits.along_m[k]);
  }
  plan.eases = in_.may_ease && EaseOff(plan, limits);
  if (plan.eases) plan.timeline = speeds.Run(limits);
  plan.blocker = BlockerAmong(std::span(meetings).first(count), plan.timeline);
}

// The first rival that the car comes up against.
int RivalFollower::BlockerAmong(std::span<const Meeting> meetings, const Timeline& timeline) const {
  int blocker = RacePlan::kNobody;
  size_t soonest = kPlanSteps + 1;
  for (const Meeting& meeting : meetings) {
    const RivalForecast& rival = in_.rivals[meeting.rival];
    for (size_t k = meeting.first; meeting.yields && k < std::min<size_t>(meeting.end, soonest);
         ++k) {
      const double v = timeline.speed_mps[k];
      const double u = std::max(0.0, rival.SpeedMps(k, car_.step_s));
      const double spare_m =
          rival.along_m[k] - rival.reach_m - in_.GapM(rival) - headway_s_ * v - timeline.along_m[k];
      if (spare_m >
          0.3 * car_.length_m +
              (k == kPlanSteps ? std::max(0.0, v * v - u * u) / car_.BrakingMps2(0, 1) : 0))
        continue;
      soonest = k;
      blocker = static_cast<int>(meeting.rival);
    }
  }
  return blocker;
}

}  // namespace

void FollowRivals(const PlannerInputs& inputs, const SpeedForecast& speeds, RacePlan& plan) {
  RivalFollower(inputs).FindSpeeds(speeds, plan);
}

}  // namespace trackd
