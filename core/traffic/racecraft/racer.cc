// What a racer does on every tick. racer_planning.cc has what it does when it plans.
#include "core/traffic/racecraft/racer.h"

#include <bit>
#include <cstddef>
#include <cstring>

#include "core/geometry/checks.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

constexpr double kUsualRacerTickS = 1.0 / 60;

// The line may cross the centreline steeply, so the car must face away from both.
bool RacerFacesAway(const RacerInputs& inputs, double least_cosine) {
  const RouteView& route_view = inputs.queries.route_view();
  const Vec3& forward = inputs.self.forward;
  const double along = Dot(forward, inputs.road_frame.direction);
  if ((route_view.reversed() ? -along : along) > least_cosine) return false;
  const StepIndex step = inputs.self.place.step;
  const Vec3 chord = route_view.LinePoint(route_view.Exit(step), inputs.queries.line()) -
                     route_view.LinePoint(route_view.Entry(step), inputs.queries.line());
  return Dot(forward, DirectionOr(chord, forward)) < least_cosine;
}

// The highest speed from which a car that brakes at b stays behind one at speed u that slows at d,
// with the gap g. It either matches that speed first, or stops behind where the other stops:
//
//   v = u + sqrt(2 (b - d) g)     or     v^2 = u^2 b / d + 2 b g
double SafeFollowingMps(double gap_m, double u, double d, double b) {
  if (d >= b) return std::sqrt(std::max(0.0, u * u * b / d + 2 * b * gap_m));
  if (gap_m <= 0) return std::sqrt(std::max(0.0, u * u + 2 * b * gap_m));
  const double closing_mps = std::sqrt(2 * (b - d) * gap_m);
  const double safe_mps =
      closing_mps * d <= u * (b - d) ? u + closing_mps : std::sqrt(u * u * b / d + 2 * b * gap_m);
  return std::min(safe_mps, u + gap_m / 0.3);
}

// In a crowd, the nearest rivals hide the rest. Those may be anywhere across the road, and as slow
// as the furthest few that it sees. This is the speed from which it can slow to theirs in time.
double SpeedIntoCrowdMps(const RacerInputs& inputs, double speed_mps, double braking_mps2) {
  constexpr size_t kFurthest = 3;
  constexpr double kReactionS = 0.3;
  const std::span<const Rival> rivals = inputs.rivals;
  if (rivals.size() < kMaxRivals || rivals[kMaxRivals / 3].ahead_m < 0) return kInfinity;
  double squared_mps = kInfinity;
  for (const Rival& rival : rivals.last(kFurthest))
    squared_mps = std::min(squared_mps, SquaredLength(rival.velocity_mps));
  const double length_m = inputs.self.length_m;
  const double closing_mps = std::max(speed_mps - std::sqrt(squared_mps), 0.0);
  const double gap_m = rivals.back().ahead_m - length_m - kReactionS * closing_mps;
  // It may always crawl, or a crowd could keep itself standing.
  return std::sqrt(std::max(squared_mps + 1.4 * braking_mps2 * std::max(gap_m, 0.0), length_m));
}

}  // namespace

Vec3 Racer::VelocityTo(const Vec3& position, double time_s) const {
  if (ticks_ == 0) return {};
  const Vec3 velocity =
      (position - position_) / (time_s > time_s_ ? time_s - time_s_ : kUsualRacerTickS);
  return Length(velocity) < kMaxSpeedMps ? velocity : Vec3{};
}

// A game need not give the time, and may put its car somewhere else.
double Racer::KeepTime(const RacerInputs& inputs) {
  const Rival& self = inputs.self;
  const double speed_mps = Length(self.velocity_mps);
  const double moved_m = Distance(self.position, position_);
  double tick_s = inputs.time_s - time_s_;
  const bool repeats = has_clock_ != 0 && tick_s == 0 && moved_m == 0;
  if (ticks_ == 0 || repeats) {
    tick_s = 0;
  } else if (tick_s > 0) {
    has_clock_ = 1;
  } else {
    tick_s = speed_mps > 0.1 * self.length_m ? moved_m / speed_mps : kUsualRacerTickS;
  }
  tick_s = std::min(tick_s, 1.0);
  if (ticks_ == 0 || moved_m > self.length_m / 2 + 2 * speed_mps * tick_s) {
    *this = Racer();
    grid_s_ = 0.1F;
  } else {
    const double driven_m = Dot(self.position - position_, self.forward) / stretch_;
    path_.Advance(driven_m);
    driven_m_ += static_cast<float>(driven_m);
    defends_m_ = static_cast<float>(std::max(0.0, defends_m_ - driven_m));
    bend_m_ = static_cast<float>(std::max(0.0, bend_m_ - driven_m));
  }
  const auto tick = static_cast<float>(tick_s);
  position_ = self.position;
  time_s_ = inputs.time_s;
  ticks_ = std::min(ticks_ + 1, 3.0F);
  plan_in_s_ = std::max(plan_in_s_ - tick, -1.0F);
  backing_s_ = std::max(backing_s_ - tick, 0.0F);
  waited_s_ = rejoins_ != 0 ? std::min(waited_s_ + tick, 1e3F) : 0;
  intent_.plan[SharedPlan::kAge] = std::min(intent_.plan[SharedPlan::kAge] + tick, 1e3F);
  return tick_s;
}

// The gap that it asks for shrinks as it waits, so that endless traffic cannot keep it for ever.
// The others see it, and go round.
bool Racer::WaitsToRejoin(const RacerInputs& inputs, bool faces_away) {
  constexpr double kLongestWaitS = 25;
  const Rival& self = inputs.self;
  const double beyond_m = std::abs(inputs.road_frame.lateral_m) - self.width_m;
  const bool off_road =
      beyond_m > 0 && Square(beyond_m) > SquaredLength(inputs.queries.road().HalfAt(self.place));
  if (faces_away || off_road) {
    rejoins_ = 1;
  } else if (rejoins_ == 0 || !RacerFacesAway(inputs, 0.9)) {
    rejoins_ = 0;
    return false;
  }
  const double own_mps = Length(self.velocity_mps);
  const double needs_s =
      (faces_away ? 5 : 3.5) * std::min(1.0, 2 * (1 - waited_s_ / kLongestWaitS));
  for (const Rival& rival : inputs.rivals) {
    const double speed_mps = Length(rival.velocity_mps);
    const double reach_m = (self.length_m + rival.length_m) / 2;
    if (rival.ahead_m > reach_m || speed_mps < 2.5 * own_mps || Square(speed_mps) < self.length_m ||
        -rival.ahead_m - reach_m > needs_s * speed_mps || needs_s <= 0)
      continue;
    intent_.rival = rival.id;
    return true;
  }
  return false;
}

// The racer that traffic lets go first may itself be waiting for this one. So after a while this
// one goes on slowly, and keeps off the others by its own plan.
void Racer::TakeTurn(const RacerInputs& inputs, double tick_s, DrivingAdvice& advice) {
  constexpr float kLongestYieldS = 3;
  const double slow_mps = std::sqrt(inputs.self.length_m);
  if (!inputs.yields_to_racer || advice.held || advice.speed_mps > 2 * slow_mps) {
    yielded_s_ = std::max(yielded_s_ - static_cast<float>(tick_s), 0.0F);
    return;
  }
  if (advice.speed_mps < slow_mps)
    yielded_s_ = std::min(yielded_s_ + static_cast<float>(tick_s), 2 * kLongestYieldS);
  if (yielded_s_ > kLongestYieldS) advice.speed_mps = 2 * slow_mps;
}

// Racers that are held or stand on a grid tell of their launch, and expect the same of each other.
void Racer::NoteStanding(const RacerInputs& inputs, double tick_s, bool held) {
  constexpr float kStalledAfterS = 0.4F;
  const auto tick = static_cast<float>(tick_s);
  const bool stands = SquaredLength(inputs.self.velocity_mps) <= Square(0.2 * walk_mps_);
  const bool may_go = step_s_ == 0 || allowed_mps_[0] > 0.3 * walk_mps_;
  stalled_s_ = stands && may_go ? std::min(stalled_s_ + tick, 1e3F) : 0;
  if (stands && !may_go && !held) {
    blocked_s_ = std::min(blocked_s_ + tick, 1e3F);
  } else if (driven_m_ > 0 && SquaredLength(inputs.self.velocity_mps) > Square(2 * walk_mps_)) {
    blocked_s_ = 0;
  }
  const bool stuck = held || stalled_s_ > kStalledAfterS;
  float& stance = intent_.plan[SharedPlan::kStance];
  if (stuck != (stance == SharedPlan::kStuck)) {
    stance = stuck ? SharedPlan::kStuck : 0;
    if (!stuck) plan_in_s_ = 0;
  }
  grid_s_ = stuck || (stalled_s_ > 0 && grid_s_ > 0) ? 0.5F : std::max(grid_s_ - tick, 0.0F);
}

// Returns the acceleration with which it can still keep off each car that it follows, whatever
// their plans said. A car that is not a racer may brake a little harder than this one dares.
double Racer::WatchRivals(const RacerInputs& inputs, double tick_s, DrivingAdvice& advice) {
  constexpr double kMomentS = 0.25;
  const double v = std::max(0.0, Dot(inputs.self.velocity_mps, inputs.self.forward));
  const double b = braking_mps2_;
  const double wariness = WarinessOf(inputs.style.aggression);
  double most_mps2 = b > 0 ? (SpeedIntoCrowdMps(inputs, v, b) - v) / kMomentS : kInfinity;
  for (RivalNote& note : notes_) {
    if (note.id == kNoBody) continue;
    note.unseen_s = std::min(note.unseen_s + static_cast<float>(tick_s), 1e3F);
    if (note.follows == 0) continue;
    const auto rival = std::ranges::find(inputs.rivals, note.id, &Rival::id);
    if (rival == inputs.rivals.end()) {
      note.follows = plan_in_s_ = 0;
      continue;
    }
    NoteRivalSpeed(std::copysign(Length(rival->velocity_mps), note.speed_mps), note);
    const double u = note.speed_mps;
    note.gap_m += static_cast<float>((u - v) * tick_s);
    const bool trusted = note.follows == 1;
    double a = std::min<double>(note.acceleration_mps2, 0.5 * b);
    if (trusted)
      a = std::min<double>(a,
                           std::max<double>(rival->intent.plan[SharedPlan::kMostAcceleration], -b));
    const double reaction_s = delay_s_ + (trusted ? 0 : 0.08 * wariness);
    const double then_mps = std::max(0.0, u + a * kMomentS);
    const double gap_m = note.gap_m - 0.1 * inputs.self.length_m + (u - v) * kMomentS -
                         reaction_s * (trusted ? std::max(v - u, 0.0) + 0.5 * v : v) +
                         std::min(u, 0.0) * v / b;
    // One that is seen to brake harder still calls for what the driver keeps in hand.
    const double d = trusted
                         ? std::clamp(-a, 0.01 * b, b)
                         : b * std::clamp(-a / b, std::lerp(0.75, 1.07, wariness), 1 + wariness);
    const double safe_mps = SafeFollowingMps(gap_m, then_mps, d, b);
    most_mps2 = std::min(most_mps2, (safe_mps - v) / kMomentS);
    if (safe_mps < 0.1 * walk_mps_ && v < walk_mps_) advice.speed_mps = 0;
  }
  return most_mps2;
}

double Racer::PlannedMps2(double speed_mps) const {
  const double steps = intent_.plan[SharedPlan::kAge] / step_s_;
  return (ValueAt(allowed_mps_, steps) - speed_mps) / step_s_;
}

void Racer::ForgetPlan() {
  path_.Clear();
  notes_ = {};
  intent_ = {};
  SharedPlan{.spacing_s = -1}.WriteTo(intent_);
  step_s_ = plan_in_s_ = in_wake_ = defends_m_ = backing_s_ = blocked_s_ = 0;
  stretch_ = 1;
}

void Racer::Advise(const RacerInputs& inputs, RacerPath& path, DrivingAdvice& advice) {
  const double tick_s = KeepTime(inputs);
  advice.pace = PaceInRace(advice.pace, inputs.self, inputs.queries.vehicle().skill);
  TakeTurn(inputs, tick_s, advice);
  const bool faces_away = RacerFacesAway(inputs, 0.45);
  if (WaitsToRejoin(inputs, faces_away)) {
    const BodyId rival = intent_.rival;
    ForgetPlan();
    intent_.rival = rival;
    intent_.manoeuvre = Manoeuvre::kWaiting;
    advice.held = true;
    advice.speed_mps = 0;
    return;
  }
  if (faces_away || (inputs.rivals.empty() && !path_.departs() && !inputs.orders.halt_t)) {
    if (step_s_ != 0 || intent_.manoeuvre != Manoeuvre::kNone) ForgetPlan();
    return;
  }
  NoteStanding(inputs, tick_s, advice.held && inputs.orders.halt_m > 0);
  const double advised_mps = advice.held && inputs.orders.halt_m > 0 ? kInfinity : advice.speed_mps;
  double most_mps2 = WatchRivals(inputs, tick_s, advice);
  const double v = std::max(0.0, Dot(inputs.self.velocity_mps, inputs.self.forward));
  // A car ahead that does what was not foreseen calls for a new plan soon.
  if (step_s_ > 0 && most_mps2 < std::min(PlannedMps2(v), 0.0) - 0.5 * braking_mps2_)
    plan_in_s_ = std::min(plan_in_s_, 0.4F * step_s_ - intent_.plan[SharedPlan::kAge]);
  if (plan_in_s_ <= 0) {
    Plan(inputs, advised_mps);
    most_mps2 = WatchRivals(inputs, 0, advice);
  }
  most_mps2 = std::min(most_mps2, PlannedMps2(v));
  if (std::max(allowed_mps_[0], allowed_mps_[1]) < 0.2 * walk_mps_ && v < walk_mps_ &&
      !inputs.rivals.empty())
    advice.speed_mps = 0;
  if (nudges_ != kNoBody || creeps_ != 0)
    most_mps2 = std::min(most_mps2, (1.3 * walk_mps_ - v) / (2 * step_s_));

  intent_.plan[SharedPlan::kMostAcceleration] =
      static_cast<float>(std::clamp(most_mps2, -1e3, 1e3));
  if (!inputs.rivals.empty())
    advice.acceleration_mps2 = std::min(advice.acceleration_mps2, most_mps2);
  advice.backs_up = backing_s_ > 0;
  advice.in_wake = in_wake_ != 0;
  if (!path_.departs()) return;
  path.Show(path_);
  advice.path = &path;
  advice.lane = nullptr;
}

bool Racer::IsSound() const {
  static_assert(offsetof(Racer, path_) + sizeof(KeptPath) == sizeof(Racer), "it has padding");
  const auto in_range = [](float value) { return std::abs(value) < 1e12F; };
  std::array<float, (sizeof(Racer) - offsetof(Racer, ticks_)) / sizeof(float)> numbers;
  std::memcpy(numbers.data(), reinterpret_cast<const char*>(this) + offsetof(Racer, ticks_),
              sizeof numbers);
  const auto note_is_sound = [&](const RivalNote& note) {
    return std::abs(note.attack) <= 1 && std::abs(note.side) <= 1 &&
           std::ranges::all_of(
               std::array{note.speed_mps, note.acceleration_mps2, note.unseen_s, note.pace,
                          note.with_line, note.line_moving, note.follows, note.gap_m},
               in_range) &&
           note.unseen_s >= 0 && note.line_moving >= 0 && (note.follows == 0 || braking_mps2_ > 0);
  };
  return std::ranges::all_of(numbers, in_range) && std::ranges::all_of(intent_.plan, in_range) &&
         std::ranges::all_of(notes_, note_is_sound) && intent_.manoeuvre >= Manoeuvre::kNone &&
         intent_.manoeuvre <= Manoeuvre::kWaiting &&
         std::bit_cast<std::uint8_t>(intent_.off_line) <= 1 && InBounds(position_ / 4) &&
         std::isfinite(time_s_) && stretch_ > 0.1F && step_s_ >= 0 &&
         (step_s_ > 0 || plan_in_s_ <= 0) && plan_in_s_ < 10 && path_.IsSound();
}

}  // namespace trackd
