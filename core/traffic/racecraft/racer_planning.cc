// What a racer does when it plans: it sets the planner its task, and keeps and shares the result.
#include "core/geometry/scalar.h"
#include "core/traffic/racecraft/racer.h"

namespace trackd {
namespace {

constexpr float kNudgesAfterS = 15;

// The car keeps to its line until the last few lengths, as others may stand in the boxes before.
void AimForBox(const RacerInputs& inputs, LineAhead& line, PlannerInputs& planner) {
  const RacingCar& car = planner.car;
  const double halt_m = inputs.orders.halt_m;
  const double t =
      inputs.queries.route_view().reversed() ? 1 - *inputs.orders.halt_t : *inputs.orders.halt_t;
  for (size_t i = 1; i < kKnots; ++i) {
    const double box_m = std::lerp(line.left_wall_m[i], line.right_wall_m[i], t);
    const double turning_m = std::sqrt(8 * std::abs(box_m) / car.lock_per_m) + car.length_m;
    const double short_m = halt_m - line.along_m[i];
    const double side = box_m > 0 ? 1 : -1;
    if (short_m > turning_m) {
      planner.wishes.Keep(i, -side,
                          side * std::max(0.2 * car.width_m, side * planner.start.offset_m));
      continue;
    }
    line.least_m[i] = std::min(line.least_m[i], box_m);
    line.most_m[i] = std::max(line.most_m[i], box_m);
    if (short_m > 0.3 * car.length_m) continue;
    planner.wishes.Keep(i, 1, box_m);
    planner.wishes.Keep(i, -1, box_m);
  }
}

// That is 1% above its own rating for the usual aggression, and 50% for the most.
double FightsUpTo(const PlannerInputs& planner) {
  const double cubed = planner.aggression * Square(planner.aggression);
  return planner.car.rating * (1.002 + 0.5 * Square(cubed));
}

// It asks a slower rival to give up its place only if no other car keeps it from taking that.
bool Presses(const PlannerInputs& planner, const RacePlan& plan, BodyId id) {
  for (size_t j = 0; j < planner.rivals.size(); ++j) {
    const RivalForecast& rival = planner.rivals[j];
    if (rival.rival->id == id) {
      return rival.concedes &&
             (j + 1 == planner.rivals.size() || plan.follows[j + 1] < 0 ||
              planner.rivals[j + 1].along_m[0] > rival.along_m[0] + 1 * rival.reach_m);
    }
    if (rival.ahead && plan.follows[j] >= 0) return false;
  }
  return false;
}

// Racers that each wait for the next may form a circle. The one with the lowest id then goes first.
bool LeadsCircle(const RacerInputs& inputs, const Rival& blocker) {
  const Rival* at = &blocker;
  for (size_t links = 0; links < kMaxRivals && inputs.self.id < at->id; ++links) {
    if (at->intent.rival == inputs.self.id) return true;
    const auto next = std::ranges::find(inputs.rivals, at->intent.rival, &Rival::id);
    if (next == inputs.rivals.end()) return false;
    at = &*next;
  }
  return false;
}

// The first knot at which a bend holds the car well below its speed, or kKnots.
size_t NextApex(const PlannerInputs& planner) {
  for (size_t i = 0; i < kKnots; ++i) {
    const double squared = Square(planner.line_mps[i]);
    if (planner.line_mps[i] < 0.85 * planner.car.speed_mps &&
        std::abs(planner.line.curvature_per_m[i]) * squared >
            0.7 * planner.line.GripMps2(i, squared))
      return i;
  }
  return kKnots;
}

// A number from 0 up to 1 that depends on the id alone.
double FractionOfId(BodyId id) {
  return static_cast<double>((Number(id) * 0x9E3779B97F4A7C15U) >> 40) * 0x1p-24;
}

}  // namespace

// The notes end up in the rivals' order.
void Racer::MatchNotes(std::span<const Rival> rivals) {
  constexpr float kFirstPace = 0.85F;
  const std::array<RivalNote, kMaxRivals> before = notes_;
  notes_ = {};
  for (size_t j = 0; j < rivals.size(); ++j) {
    const auto found = std::ranges::find(before, rivals[j].id, &RivalNote::id);
    notes_[j] = found != before.end() ? *found : RivalNote{.id = rivals[j].id, .pace = kFirstPace};
  }
}

// A new path goes on from the last, so that the driver goes on correcting whatever it is off by.
// But it starts from the car itself if that is far from the last, or all but stands.
void Racer::SetStart(const Rival& self, PlannerInputs& planner) const {
  const LineAhead& line = planner.line;
  const RacingCar& car = planner.car;
  PathStart& start = planner.start;
  start = path_.At(0);
  const double offset_m = Dot(self.position - line.point[0], line.right[0]);
  const bool slow = car.speed_mps < 3 * car.walk_mps;
  const double most_m = (slow ? 0 : 0.5) * car.width_m;
  const double stray_m = offset_m - start.offset_m;
  if (slow || step_s_ == 0 || std::abs(stray_m) > most_m) {
    const Vec3& way = slow ? self.forward : self.velocity_mps;
    const double slope =
        std::clamp(Dot(way, line.right[0]) / std::max(Dot(way, line.forward[0]), 1e-3) *
                       (1 - line.curvature_per_m[0] * offset_m),
                   -1.5, 1.5);
    const bool afresh = slow || step_s_ == 0 || std::abs(stray_m) > 2 * most_m;
    start.offset_m = offset_m - (afresh ? 0 : std::copysign(most_m, stray_m));
    start.slope = afresh ? slope : (start.slope + slope) / 2;
  }
  planner.stray_m = offset_m - start.offset_m;
  planner.last_offset_m = path_.OffsetsAt(line);
  const double moved_m = start.offset_m - planner.last_offset_m[0];
  for (size_t i = 0; i < kKnots; ++i)
    planner.last_offset_m[i] += moved_m * Square(1 - i / (kKnots - 1.0));
}

void Racer::RecallTimeline(PlannerInputs& planner) const {
  const RacingCar& car = planner.car;
  const double age_s = intent_.plan[SharedPlan::kAge];
  const auto planned_m = [&](double seconds) {
    if (step_s_ == 0)
      return car.speed_mps * seconds + 0.1 * car.DriveMps2(car.speed_mps) * Square(seconds);
    const double step = (age_s + seconds) / step_s_;
    return ValueAt(along_m_, step) +
           std::max(0.0, step - kPlanSteps) * (along_m_[kPlanSteps] - along_m_[kPlanSteps - 1]);
  };
  const double now_m = planned_m(0);
  for (size_t k = 0; k <= kPlanSteps; ++k)
    planner.last.along_m[k] = planned_m(static_cast<double>(k) * car.step_s) - now_m;
}

// On the way to a slow bend it covers the inside, once, against a car that is close behind, gains
// on it and has not yet pulled out. It does not fight a racer that is plainly the quicker.
void Racer::Defend(const RacerInputs& inputs, PlannerInputs& planner) {
  const LineAhead& line = planner.line;
  const RacingCar& car = planner.car;
  const double v = car.speed_mps;
  const double aggression = inputs.style.aggression;
  const auto threatens = [&](const RivalForecast& rival) {
    const double gap_m = -rival.along_m[0] - rival.reach_m;

    return gap_m > 0.3 * car.length_m && gap_m < 0.5 * aggression * v + 0.5 * car.length_m &&
           rival.note->speed_mps > v * (1 + 0.04 * (1 - aggression) - 0.005) &&
           rival.note->speed_mps < 1.15 * v &&
           std::abs(rival.offset_m[0] - planner.start.offset_m) < 0.5 * car.width_m &&
           rival.rival->id != inputs.orders.lapped_by &&
           (!rival.cooperates ||
            SharedPlan::Of(rival.rival->intent).fights_up_to <= FightsUpTo(planner) * 1.001);
  };
  const auto is_level = [&](const RivalForecast& rival) {
    return std::abs(rival.along_m[0]) < 1.3 * rival.reach_m;
  };
  if (bend_m_ == 0 && aggression > 0 && inputs.orders.may_overtake && !path_.departs() &&
      std::ranges::none_of(planner.rivals, is_level)) {
    const auto attacker = std::ranges::find_if(planner.rivals, threatens);
    const auto apex = NextApex(planner);
    const bool on_straight = std::abs(line.curvature_per_m[2]) * v * v < 0.3 * line.grip_mps2[2];
    if (attacker != planner.rivals.end() && on_straight && apex >= kKnots / 2 && apex < kKnots) {
      defends_from_ = attacker->rival->id;
      defends_side_ = line.curvature_per_m[apex] > 0 ? 1 : -1;
      defends_m_ = static_cast<float>(line.along_m[apex - 4]);
      bend_m_ = static_cast<float>(line.along_m[apex] + v);
    }
  }
  if (defends_m_ == 0) return;
  const double side = defends_side_;
  // The move ends where it is if a car gets alongside on that side.
  for (const RivalForecast& rival : planner.rivals) {
    if (is_level(rival) && side * (rival.offset_m[0] - planner.start.offset_m) > 0) defends_m_ = 0;
  }
  for (size_t i = 1; i < kKnots && line.along_m[i] < defends_m_; ++i) {
    const double edge_m = side > 0 ? line.most_m[i] : -line.least_m[i];
    const double reach_m = side * (planner.start.offset_m + planner.start.slope * line.along_m[i]) +
                           0.1 * line.grip_mps2[i] * Square(static_cast<double>(i) * car.step_s);
    planner.wishes.Keep(i, side, side * std::min(edge_m - 0.9 * car.width_m, reach_m));
  }
}

// Behind a car that stands for good, with room beside it, a racer first gives up its margins. If it
// is too close to steer round, it backs up. At last it edges by whether or not the two may touch.
void Racer::Unblock(const RacerInputs& inputs, const PlannerInputs& planner, const RacePlan& plan) {
  constexpr float kBacksAfterS = 2.5;
  const RacingCar& car = planner.car;
  const auto nudged = std::ranges::find(planner.rivals, nudges_,
                                        [](const RivalForecast& rival) { return rival.rival->id; });
  if (nudged == planner.rivals.end() || !nudged->ahead || !nudged->slow) nudges_ = kNoBody;
  if (blocked_s_ < kBacksAfterS || plan.blocker == RacePlan::kNobody ||
      plan.timeline.speed_mps[2] > 0.2 * car.walk_mps)
    return;
  const RivalForecast& blocker = planner.rivals[plan.blocker];
  if (!blocker.slow) return;
  // Traffic also finds the circles that reach beyond its rivals.
  if (blocker.rival->behaviour == Behaviour::kRacing &&
      (LeadsCircle(inputs, *blocker.rival) || (inputs.goes_first && blocked_s_ >= kNudgesAfterS)))
    nudges_ = blocker.rival->id;
  if (!blocker.stops || backing_s_ > 0) return;
  // The gaps that it and the others that stand near it leave on each side of it.
  std::array<double, 2> room_m = {
      blocker.offset_m[0] - ValueAt(planner.line.least_m, blocker.knot[0]),
      ValueAt(planner.line.most_m, blocker.knot[0]) - blocker.offset_m[0]};
  double behind_m = car.room_to_turn_m;
  for (const RivalForecast& other : planner.rivals) {
    const double right_m = other.offset_m[0] - blocker.offset_m[0];
    if (&other != &blocker && other.ahead &&
        std::abs(other.along_m[0] - blocker.along_m[0]) < 2.5 * other.reach_m)
      room_m[right_m > 0] = std::min(room_m[right_m > 0], std::abs(right_m) - other.apart_m[0]);
    if (!other.ahead &&
        std::abs(other.offset_m[0] - planner.start.offset_m) < other.apart_m[0] + car.width_m / 2)
      behind_m = std::min(behind_m, -other.along_m[0] - 1.3 * other.reach_m -
                                        3 * std::max(other.note->speed_mps, 0.0F));
  }
  if (std::max(room_m[0], room_m[1]) < blocker.apart_m[0]) return;
  const double short_m =
      std::min(1.5 * car.room_to_turn_m + blocker.reach_m - blocker.along_m[0], behind_m);
  if (short_m > 0.15 * car.length_m && blocked_s_ < kNudgesAfterS) {
    backing_s_ = static_cast<float>(std::min(short_m / (car.length_m / 3), 5.0));
  } else if (blocked_s_ >= kNudgesAfterS && !blocker.cooperates) {
    nudges_ = blocker.rival->id;
    blocker.note->attack = room_m[1] > room_m[0] ? 1 : -1;
  }
}

void Racer::Adopt(const PlannerInputs& planner, const RacePlan& plan) {
  const RacingCar& car = planner.car;
  const LineAhead& line = planner.line;
  path_.Keep(line, plan.shape, car.width_m);
  stretch_ = static_cast<float>(std::clamp(plan.shape.length_m[1] / line.along_m[1], 0.3, 3.0));
  step_s_ = static_cast<float>(car.step_s);
  delay_s_ = car.estimate.delay_s;
  walk_mps_ = static_cast<float>(car.walk_mps);
  const double squared = Square(car.speed_mps);
  const double use = car.cornering * std::abs(line.curvature_per_m[1] + plan.shape.extra_per_m[1]) *
                     squared / std::max(line.GripMps2(1, squared), 0.2 * line.grip_mps2[1]);
  braking_mps2_ = static_cast<float>(car.BrakingMps2(0.8 * car.speed_mps, line.surface[1]) *
                                     std::max(1 - 0.6 * Square(use), 0.5));
  for (size_t k = 0; k < allowed_mps_.size(); ++k) {
    // A speed that the car cannot reach stands in for no limit, so that two steps can be blended.
    const double planned_mps = plan.timeline.speed_mps[k + 1];
    const double spare_mps = 2 * car.step_s * car.estimate.grip_mps2 + 0.2 * car.speed_mps;
    allowed_mps_[k] =
        static_cast<float>(std::min(plan.timeline.allowed_mps[k], planned_mps + spare_mps));
  }
  for (size_t k = 0; k <= kPlanSteps; ++k)
    along_m_[k] = static_cast<float>(plan.timeline.along_m[k]);
  driven_m_ = in_wake_ = creeps_ = 0;

  for (RivalNote& note : notes_) note.attack = note.side = note.follows = 0;
  double period = 0.8;
  for (size_t j = 0; j < planner.rivals.size(); ++j) {
    const RivalForecast& rival = planner.rivals[j];
    RivalNote& note = *rival.note;
    note.attack = plan.attacks[j];
    note.side = plan.sides[j];
    note.gap_m = static_cast<float>(ExtendedAt(plan.shape.length_m, rival.knot[0]) - rival.reach_m);
    if (plan.follows[j] == 0 && note.gap_m > 0) note.follows = rival.cooperates ? 1 : 2;
    const double right_m = planner.start.offset_m - rival.offset_m[0];
    if (note.gap_m > 0 && note.gap_m < 1.5 * car.speed_mps && std::abs(right_m) < rival.apart_m[0])
      in_wake_ = 1;
    // The wheels need time to turn, if it is to get round a car from close behind.
    if (rival.stops && plan.attacks[j] != 0 && note.gap_m > 0 &&
        note.gap_m < 1.6 * car.room_to_turn_m && car.speed_mps < 2.5 * car.walk_mps &&
        std::abs(right_m) < 0.5 * rival.apart_m[0])
      creeps_ = 1;
    if (!rival.cooperates && std::abs(rival.along_m[0]) < 2 * rival.reach_m + 0.5 * car.speed_mps)
      period = 0.4;
  }
  plan_in_s_ = static_cast<float>(period * car.step_s);
  // Cars that each ease off for the next would else crawl for good.
  constexpr float kLongestEasingS = 8;
  eased_s_ =
      plan.eases || eased_s_ < 0 ? eased_s_ + plan_in_s_ : std::max(eased_s_ - plan_in_s_, 0.0F);
  if (eased_s_ > kLongestEasingS) eased_s_ = -kLongestEasingS / 2;
}

void Racer::NameManoeuvre(const PlannerInputs& planner, const RacePlan& plan) {
  const RacingCar& car = planner.car;
  // Of all that it does at once, it names the one that comes last here.
  constexpr std::array kOrder = {Manoeuvre::kNone,       Manoeuvre::kFollowing,
                                 Manoeuvre::kDefending,  Manoeuvre::kPassing,
                                 Manoeuvre::kBackingOut, Manoeuvre::kGivingWay};
  const Manoeuvre before = intent_.manoeuvre;
  const BodyId rival_before = intent_.rival;
  intent_.manoeuvre = Manoeuvre::kNone;
  intent_.rival = kNoBody;
  intent_.off_line = path_.departs();
  for (size_t j = 0; j < planner.rivals.size(); ++j) {
    const RivalForecast& rival = planner.rivals[j];
    const BodyId id = rival.rival->id;
    const bool level = plan.sides[j] != 0 && std::abs(rival.along_m[0]) < 1.2 * rival.reach_m;
    const bool attacked =
        id == rival_before && (before == Manoeuvre::kPassing || before == Manoeuvre::kBackingOut);
    const bool pulled_out =
        std::abs(planner.start.offset_m - rival.offset_m[0]) > 0.25 * car.width_m;
    const bool close = rival.along_m[0] < 3 * rival.reach_m + 0.7 * car.speed_mps;
    Manoeuvre manoeuvre = Manoeuvre::kNone;
    if (id == planner.gives_way_to && !rival.ahead) {
      manoeuvre = Manoeuvre::kGivingWay;
    } else if (attacked && rival.ahead && pulled_out && plan.follows[j] >= 0 &&
               (plan.attacks[j] == 0 || (level && plan.blocker == static_cast<int>(j)))) {
      manoeuvre = Manoeuvre::kBackingOut;
    } else if ((plan.attacks[j] != 0 && pulled_out) || (level && (attacked || rival.ahead))) {
      manoeuvre = Manoeuvre::kPassing;
    } else if (level || (defends_m_ > 0 && id == defends_from_)) {
      manoeuvre = Manoeuvre::kDefending;
    } else if (plan.follows[j] >= 0 && (close || plan.blocker == static_cast<int>(j))) {
      manoeuvre = Manoeuvre::kFollowing;
    }
    if (std::ranges::find(kOrder, manoeuvre) <= std::ranges::find(kOrder, intent_.manoeuvre))
      continue;
    intent_.manoeuvre = manoeuvre;
    intent_.rival = id;
  }
  if (blocked_s_ > 0 && car.speed_mps < car.walk_mps && plan.blocker != RacePlan::kNobody) {
    intent_.manoeuvre = Manoeuvre::kFollowing;
    intent_.rival = planner.rivals[plan.blocker].rival->id;
  }
}

void Racer::Share(const PlannerInputs& planner, const RacePlan& plan) {
  const RacingCar& car = planner.car;
  const bool presses =
      intent_.manoeuvre == Manoeuvre::kPassing && Presses(planner, plan, intent_.rival);
  const bool stuck = intent_.plan[SharedPlan::kStance] == SharedPlan::kStuck;
  SharedPlan shared{.stance = stuck ? SharedPlan::kStuck : (presses ? SharedPlan::kPresses : 0),
                    .spacing_s = static_cast<float>(2 * car.step_s),
                    .fights_up_to = static_cast<float>(FightsUpTo(planner))};
  // Whole metres, which a float holds exactly.
  const Vec3 origin{std::round(position_.x), std::round(position_.y), std::round(position_.z)};
  const auto narrow = [](const Vec3& v) {
    return std::array{static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
  };
  shared.origin = narrow(origin);
  double stray_m = planner.stray_m;
  for (size_t i = 0; i < SharedPlan::kPoints; ++i) {
    const double knot = plan.timeline.knot[2 * i];
    shared.points[i] =
        narrow(planner.line.PointAt(knot, ValueAt(plan.shape.offset_m, knot) + stray_m) - origin);
    stray_m *= 0.7;
  }
  shared.WriteTo(intent_);
}

void Racer::Plan(const RacerInputs& inputs, double most_mps) {
  const RaceOrders& orders = inputs.orders;
  const RacingCar car(inputs.queries, inputs.driver, inputs.self, orders.pace, most_mps);
  LineAhead line(inputs.queries, inputs.driver, car, inputs.self, orders.halt_m);
  const PathShape on_line{.length_m = line.along_m};
  const ByKnot line_mps = SpeedForecast(line, car, on_line).most_mps();

  MatchNotes(inputs.rivals);
  std::array<RivalForecast, kMaxRivals> forecasts;
  size_t count = 0;
  for (size_t j = 0; j < inputs.rivals.size(); ++j) {
    if (ForecastRival({line, car, inputs.self, line_mps, grid_s_ > 0}, inputs.rivals[j], notes_[j],
                      forecasts[count]))
      ++count;
  }
  PlannerInputs planner{
      .line = line,
      .car = car,
      .line_mps = line_mps,
      .rivals = std::span(forecasts).first(count),
      .halt_m = orders.halt_m < kInfinity ? orders.halt_m + car.length_m : kInfinity,
      .aggression = inputs.style.aggression,
      .margin_share = std::clamp(2.0 - blocked_s_, 0.0, 1.0),
      .may_overtake = orders.may_overtake,
      .may_ease = eased_s_ >= 0,
      .gives_way_to = orders.lapped_by,
      .nudges = nudges_,
      .nudges_racers = nudges_ != kNoBody && blocked_s_ >= kNudgesAfterS};
  SetStart(inputs.self, planner);
  RecallTimeline(planner);
  if (orders.halt_t) AimForBox(inputs, line, planner);
  Defend(inputs, planner);
  const RacePlan plan = PlanRace(planner);
  Adopt(planner, plan);
  Unblock(inputs, planner, plan);
  NameManoeuvre(planner, plan);
  Share(planner, plan);
  // The first plan knows nothing of the others'. After the second, racers plan on different ticks.
  if (ticks_ < 3) plan_in_s_ *= ticks_ < 2 ? 0 : static_cast<float>(FractionOfId(inputs.self.id));
}

}  // namespace trackd
