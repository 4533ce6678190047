#include "core/traffic/racecraft/race_planner.h"

#include "core/geometry/scalar.h"
#include "core/traffic/racecraft/race_following.h"

namespace trackd {
namespace {

using Attacks = RacePlan::ByRival<std::int8_t>;

// Where a rival is at a step with a fraction. It goes on at its last speed.
double RivalAlongM(const RivalForecast& rival, double step) {
  const int first = static_cast<int>(std::min(step, kPlanSteps - 1.0));
  return rival.along_m[first] + (step - first) * (rival.along_m[first + 1] - rival.along_m[first]);
}

class RacePlanner {
 public:
  explicit RacePlanner(const PlannerInputs& inputs);

  RacePlan Choose() const;

 private:
  RacePlan Try(const Attacks& attacks, const ByKnot& guess_m) const;
  void TryPassing(const RacePlan& kept, size_t rival, int side, RacePlan& best) const;

  bool IsTooLateToCross(const RivalForecast& rival, int side) const;

  int ForcedSide(const RivalForecast& rival) const;
  void KeepBeside(const RivalForecast& rival, int side, bool attacks, PathBounds& bounds) const;

  double StepsThreeWide(const RivalForecast& rival, const Timeline& timeline) const;
  double ScoreM(const SpeedForecast& speeds, const RacePlan& plan) const;

  const PlannerInputs& in_;
  const LineAhead& line_;
  const RacingCar& car_;
  PathSolver solver_;
  double headway_s_;
  ByKnot soonest_;    // The steps at which the car passes each knot if nothing holds it back,
  ByKnot latest_;     // and by its last plan.
  Attacks forced_{};  // The sides that it has no choice about,
  PathBounds owed_;   // and the room that it owes to those cars.
};

RacePlanner::RacePlanner(const PlannerInputs& inputs)
    : in_(inputs),
      line_(inputs.line),
      car_(inputs.car),
      solver_(line_, car_, inputs.start, inputs.line_mps),
      headway_s_(inputs.HeadwayS()) {
  if (inputs.rivals.empty()) return;
  const PathShape last = ShapeOfOffsets(line_, inputs.last_offset_m, inputs.start.slope);
  soonest_ = SpeedForecast(line_, car_, last).Run({}).StepsAt(line_, car_);
  latest_ = inputs.last.StepsAt(line_, car_);
  PathBounds level;
  for (size_t j = 0; j < inputs.rivals.size(); ++j) {
    const RivalForecast& rival = inputs.rivals[j];
    forced_[j] = static_cast<std::int8_t>(ForcedSide(rival));
    // A car that is mostly behind can still brake, so it counts for less.
    const bool is_level = rival.along_m[0] > -0.6 * rival.reach_m;
    if (forced_[j] != 0) KeepBeside(rival, forced_[j], false, is_level ? level : owed_);
  }
  owed_.YieldTo(level);
}

// A car that is alongside gets room, and so does one that is about to be.
int RacePlanner::ForcedSide(const RivalForecast& rival) const {
  const double right_m = in_.start.offset_m + in_.stray_m - rival.offset_m[0];
  if (std::abs(rival.along_m[0]) < rival.reach_m + 0.25 * car_.length_m &&
      std::abs(right_m) > 0.6 * rival.apart_m[0]) {
    // One that waits behind for this car to go must not be what keeps it from going.
    if (!rival.ahead && rival.stops && rival.slow && in_.margin_share == 0) return 0;
    return right_m > 0 ? 1 : -1;
  }
  if (rival.ahead) {
    // One that has pulled out, and comes up too fast to drop in behind, stays out.
    constexpr double kSoonS = 1.2;
    const double closing_mps = car_.speed_mps - rival.note->speed_mps;
    const bool stays_out = rival.cooperates && !rival.slow &&
                           rival.note->side * right_m > rival.apart_m[0] &&
                           rival.along_m[0] - kSoonS * closing_mps < rival.reach_m;
    return stays_out ? static_cast<int>(rival.note->side) : 0;
  }
  if (rival.rival->id == in_.gives_way_to) {
    if (rival.note->side != 0) return static_cast<int>(rival.note->side);
    double room_m = 0;
    for (size_t i = 2; i < kKnots / 2; ++i) room_m += line_.most_m[i] + line_.least_m[i];
    const bool has_pulled_out = std::abs(right_m) > 0.5 * car_.width_m && rival.knot[0] > -2;
    return (has_pulled_out ? right_m : room_m) > 0 ? 1 : -1;
  }
  const size_t steps = rival.cooperates ? 14 : 4;
  for (size_t k = 1; k <= steps; ++k) {
    if (rival.along_m[k] - in_.last.along_m[k] < -rival.reach_m) continue;
    const double then_m = ValueAt(in_.last_offset_m, rival.knot[k]) - rival.offset_m[k];
    if (std::abs(then_m) < 0.8 * rival.apart_m[k]) return 0;
    return then_m > 0 ? 1 : -1;
  }
  return 0;
}

// Bounds the path at each knot where the two may be level, however late or early this car is.
void RacePlanner::KeepBeside(const RivalForecast& rival, int side, bool attacks,
                             PathBounds& bounds) const {
  const bool gives_way = rival.rival->id == in_.gives_way_to;
  const bool is_new = attacks && rival.note->attack != side;
  const double v = car_.speed_mps;
  const double clear_m = rival.reach_m + 0.3 * car_.length_m;
  const double behind_m = gives_way ? kInfinity : clear_m + 0.05 * v;
  const double margin_m = in_.MarginM(rival);
  // An attacker is out of line before it would have to keep its distance.
  const double wary_s =
      rival.cooperates || rival.stops ? 0 : 0.05 + 0.15 * WarinessOf(in_.aggression);
  const double pull_out_m = (headway_s_ + wary_s) * v;
  const bool level = std::abs(rival.along_m[0]) < clear_m;
  const double swerve_mps2 = (rival.stops || level ? 0.7 : 0.35) * line_.GripMps2(0, v * v);
  for (size_t i = 1; i < kKnots; ++i) {
    const double early = std::min(soonest_[i], latest_[i]);
    if (early > kPlanSteps + 2) break;
    const double late =
        is_new ? 1.03 * soonest_[i] : std::min(std::max(soonest_[i], latest_[i]), kPlanSteps + 2.0);
    const double early_m = RivalAlongM(rival, early) - line_.along_m[i];
    const double late_m = RivalAlongM(rival, late) - line_.along_m[i];
    const double stride_m = RivalAlongM(rival, early + 1) - RivalAlongM(rival, early);
    const double closing_m =
        (line_.along_m[i] - line_.along_m[i - 1]) - stride_m * (soonest_[i] - soonest_[i - 1]);
    const double ahead_m =
        clear_m + std::abs(closing_m) + (attacks ? pull_out_m + std::max(closing_m, 0.0) : 0);
    // A car that is level now may stay so for a while, whatever either plans.
    const bool stays =
        level && early < 6 &&
        std::abs(rival.along_m[0] + (rival.note->speed_mps - v) * early * car_.step_s) < clear_m;
    if (!stays && (std::min(early_m, late_m) > ahead_m ||
                   std::max(early_m, late_m) < -behind_m - std::abs(closing_m)))
      continue;
    // What counts is where across the road the rival passes this knot.
    double step = early;
    if (stride_m > car_.walk_mps * car_.step_s) step -= std::clamp(early_m / stride_m, -4.0, 4.0);
    // Where it has been already, it is taken to have come the way that it goes.
    const double rival_m = ValueAt(rival.offset_m, step) +
                           std::min(step, 0.0) * (rival.offset_m[1] - rival.offset_m[0]) *
                               (stride_m > car_.walk_mps * car_.step_s ? 1 : 0);
    double wanted_m = side * rival_m + ValueAt(rival.apart_m, step) + margin_m -
                      side * in_.stray_m * std::max(0.0, 1 - early / 8);
    // It pulls out no harder than is comfortable, and stays behind until it is clear.
    const double reach_m = side * (in_.start.offset_m + in_.start.slope * line_.along_m[i]) +
                           swerve_mps2 * Square(early * car_.step_s) / 2;
    if (v > 4 * car_.walk_mps)
      wanted_m = std::min(wanted_m, std::max(reach_m, side * in_.last_offset_m[i]));
    bounds.Keep(i, side, side * wanted_m);
  }
}

// For how long, in bends, the car would be level with this rival while another is too.
double RacePlanner::StepsThreeWide(const RivalForecast& rival, const Timeline& timeline) const {
  double steps = 0;
  for (size_t k = 1; k <= kPlanSteps && !rival.stops; ++k) {
    if (std::abs(rival.along_m[k] - timeline.along_m[k]) > rival.reach_m ||
        ValueAt(in_.line_mps, rival.knot[k]) > 1.3 * timeline.speed_mps[k])
      continue;
    steps += static_cast<double>(std::ranges::any_of(in_.rivals, [&](const RivalForecast& other) {
      return &other != &rival && std::abs(other.along_m[k] - timeline.along_m[k]) < other.reach_m;
    }));
  }
  return steps;
}

// How far the plan gets, in metres of the line, less what it risks and what a pass is not worth.
double RacePlanner::ScoreM(const SpeedForecast& speeds, const RacePlan& plan) const {
  const Timeline& timeline = plan.timeline;
  double score_m = timeline.along_m.back() + 3 * car_.step_s * timeline.speed_mps.back() -
                   16 * car_.step_s * speeds.ExcessMps() -
                   (car_.speed_mps > car_.walk_mps ? 6 * plan.overrun_m : 0);
  for (size_t i = 1; i < kKnots; ++i) {
    const double n = plan.shape.offset_m[i];
    const double beyond_m =
        std::max(line_.least_m[i] - n, n - line_.most_m[i]) - 0.1 * car_.width_m;
    score_m -= 10 * std::max(0.0, beyond_m) + 0.01 * std::abs(n);
  }
  for (size_t j = 0; j < in_.rivals.size(); ++j) {
    const RivalForecast& rival = in_.rivals[j];
    if (plan.attacks[j] == 0) continue;
    // To pull out and not get alongside only loses the slipstream.
    const double closing_mps = timeline.speed_mps.back() - rival.SpeedMps(kPlanSteps, car_.step_s);
    double lead_m = rival.along_m.back() - timeline.along_m.back() -
                    8 * car_.step_s * std::max(closing_mps, 0.0);
    for (size_t k = 0; k < kPlanSteps; k += 2)
      lead_m = std::min(lead_m, rival.along_m[k] - timeline.along_m[k]);
    if (plan.follows_until[j] > 10 && plan.follows[j] < 8 && !rival.stops) {
      score_m -= car_.length_m;
    } else if (rival.concedes && in_.IsClose(rival)) {
      score_m += 0.2 * car_.speed_mps;
    } else if (lead_m > 0.8 * rival.reach_m) {
      score_m -= headway_s_ * car_.speed_mps + in_.GapM(rival);
    }
    score_m -= car_.length_m *
               (0.3 * (1.5 - in_.aggression) - (rival.note->attack == plan.attacks[j] ? 0.5 : 0));
    score_m -= 2 * car_.length_m * StepsThreeWide(rival, timeline);
    // Cars that meet head-on both keep right.
    if (rival.note->speed_mps < -car_.walk_mps) score_m += plan.attacks[j] * car_.length_m;
  }
  return score_m;
}

RacePlan RacePlanner::Try(const Attacks& attacks, const ByKnot& guess_m) const {
  RacePlan plan{.attacks = attacks};
  PathBounds bounds = in_.wishes;
  for (size_t j = 0; j < in_.rivals.size(); ++j) {
    plan.sides[j] = forced_[j] != 0 ? forced_[j] : attacks[j];
    if (attacks[j] != 0) KeepBeside(in_.rivals[j], attacks[j], true, bounds);
  }
  bounds.YieldTo(owed_);
  plan.shape = solver_.Solve(bounds, guess_m);
  const SpeedForecast speeds(line_, car_, plan.shape);
  FollowRivals(in_, speeds, plan);
  plan.score_m = ScoreM(speeds, plan);
  return plan;
}

// Crossing behind a rival to its other side takes grip that the brakes may need.
bool RacePlanner::IsTooLateToCross(const RivalForecast& rival, int side) const {
  const double closing_mps = std::max(0.0, car_.speed_mps - rival.note->speed_mps);
  return side * (in_.start.offset_m - rival.offset_m[0]) < -0.5 * rival.apart_m[0] && !rival.slow &&
         rival.along_m[0] - rival.reach_m <
             headway_s_ * car_.speed_mps + 6 * car_.step_s * closing_mps;
}

// Where the way past one car is blocked by another, it tries to pass that one too.
void RacePlanner::TryPassing(const RacePlan& kept, size_t rival, int side, RacePlan& best) const {
  Attacks attacks = kept.attacks;
  for (int tries = 0; tries < 3; ++tries) {
    if ((forced_[rival] != 0 && forced_[rival] != side) || attacks[rival] == side ||
        !in_.MayPass(in_.rivals[rival]) || IsTooLateToCross(in_.rivals[rival], side))
      return;
    attacks[rival] = static_cast<std::int8_t>(side);
    const RacePlan plan = Try(attacks, kept.shape.offset_m);
    if (plan.score_m > best.score_m) best = plan;
    if (plan.blocker == RacePlan::kNobody) return;
    const RivalForecast& next = in_.rivals[plan.blocker];
    if (!next.stops && std::abs(next.along_m[0] - in_.rivals[rival].along_m[0]) > 3 * next.reach_m)
      return;
    rival = plan.blocker;
  }
}

// It goes on with the last plan's passes, drops one of them, or adds one.
RacePlan RacePlanner::Choose() const {
  Attacks attacks{};
  int last_attacked = RacePlan::kNobody;
  for (size_t j = 0; j < in_.rivals.size(); ++j) {
    const RivalForecast& rival = in_.rivals[j];
    if (rival.note->attack == 0 || !in_.MayPass(rival)) continue;
    attacks[j] = forced_[j] != 0 ? forced_[j] : static_cast<std::int8_t>(rival.note->attack);
    last_attacked = static_cast<int>(j);
  }
  const RacePlan kept = Try(attacks, in_.last_offset_m);
  RacePlan best = kept;
  if (last_attacked != RacePlan::kNobody) {
    const bool fails = kept.blocker != RacePlan::kNobody && attacks[kept.blocker] != 0;
    attacks[fails ? kept.blocker : last_attacked] = 0;
    const RacePlan plan = Try(attacks, kept.shape.offset_m);
    if (plan.score_m > best.score_m) best = plan;
  }
  int target = kept.blocker;
  for (size_t j = in_.rivals.size(); j-- > 0 && last_attacked == RacePlan::kNobody;) {
    const RivalForecast& rival = in_.rivals[j];
    if (rival.ahead && rival.concedes && in_.IsClose(rival) &&
        (target == RacePlan::kNobody || std::cmp_less(j, target)))
      target = static_cast<int>(j);
  }
  if (target != RacePlan::kNobody) {
    for (const int side : {1, -1}) TryPassing(kept, target, side, best);
  }
  return best;
}

}  // namespace

RacePlan PlanRace(const PlannerInputs& inputs) { return RacePlanner(inputs).Choose(); }

}  // namespace trackd
