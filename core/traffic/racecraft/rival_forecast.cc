#include "core/traffic/racecraft/rival_forecast.h"

#include <bit>

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// A rival as it is now, seen from the line.
struct RivalOnLine {
  LineCoordinates at;
  double along_mps = 0;
  double across_mps = 0;
  double heading_sin = 0;
  double heading_cos = 1;
};

RivalOnLine SeeRival(const LineAhead& line, const Rival& rival, double length_m) {
  RivalOnLine now;
  if (rival.ahead_m < -4 * length_m) {
    // That is too far behind the first knot for its axes to mean anything.
    now.at = {rival.ahead_m, 0, rival.ahead_m / line.along_m[1]};
    now.along_mps = Length(rival.velocity_mps);
    return now;
  }
  now.at = line.Project(rival.position, IndexAt(line.along_m, rival.ahead_m));
  const Vec3 forward = line.ForwardAt(now.at.knot);
  const double turn =
      std::clamp(line.curvature_per_m[0] * std::min(now.at.along_m, 0.0), -1.0, 1.0);
  const Vec3 right = line.RightAt(now.at.knot) - forward * turn;
  now.along_mps = Dot(rival.velocity_mps, forward);
  now.across_mps = Dot(rival.velocity_mps, right);
  now.heading_sin = std::min(std::abs(Dot(rival.forward, right)), 1.0);
  now.heading_cos = std::sqrt(1 - Square(now.heading_sin));
  return now;
}

// A cubic through the four entries round `index`.
double SmoothlyAt(const std::array<double, SharedPlan::kPoints>& values, double index) {
  constexpr int kLast = SharedPlan::kPoints - 1;
  if (index >= kLast) return values[kLast] + (index - kLast) * (values[kLast] - values[kLast - 1]);
  const int i = static_cast<int>(index);
  const double f = index - i;
  const auto bend = [&](int at) {
    at = std::clamp(at, 1, kLast - 1);
    return values[at - 1] - 2 * values[at] + values[at + 1];
  };
  return values[i] + f * (values[i + 1] - values[i]) -
         f * (1 - f) * ((2 - f) * bend(i) + (1 + f) * bend(i + 1)) / 6;
}

// Whatever it is off its plan by now fades in a second or so.
void FollowSharedPlan(const ForecastInputs& inputs, const SharedPlan& plan, const RivalOnLine& now,
                      RivalForecast& forecast) {
  const LineAhead& line = inputs.line;
  std::array<double, SharedPlan::kPoints> along_m;
  std::array<double, SharedPlan::kPoints> offset_m;
  const bool is_behind = now.at.along_m < -4 * inputs.car.length_m;
  LineCoordinates at = now.at;
  for (size_t i = 0; i < SharedPlan::kPoints; ++i) {
    const Vec3 point = plan.PointAt(i);
    const double stride_m = Distance(point, i > 0 ? plan.PointAt(i - 1) : forecast.rival->position);
    const double onward_m = at.along_m + (i > 0 ? stride_m : -stride_m);
    if (onward_m > line.along_m.back() || (is_behind && onward_m < -4 * inputs.car.length_m)) {
      at.along_m = onward_m;
    } else {
      at = line.Project(point, at.knot + 1);
    }
    along_m[i] = at.along_m;
    offset_m[i] = at.offset_m;
  }
  const double dt = inputs.car.step_s;
  const double first = std::clamp<double>(plan.age_s / plan.spacing_s, 0, SharedPlan::kPoints);
  const double stride = dt / plan.spacing_s;
  double shift_m = now.at.along_m - SmoothlyAt(along_m, first);
  double stray_m = is_behind ? 0 : now.at.offset_m - SmoothlyAt(offset_m, first);
  const double planned_mps =
      Distance(plan.PointAt(0), plan.PointAt(1)) / plan.spacing_s +
      (Distance(plan.PointAt(1), plan.PointAt(2)) - Distance(plan.PointAt(0), plan.PointAt(1))) /
          plan.spacing_s * (first - 0.5);
  double faster_mps = std::min(forecast.note->speed_mps - planned_mps, 0.0);
  for (size_t k = 0; k <= kPlanSteps; ++k) {
    const double index = first + static_cast<double>(k) * stride;
    forecast.along_m[k] = SmoothlyAt(along_m, index) + shift_m;
    if (k > 0) forecast.along_m[k] = std::max(forecast.along_m[k], forecast.along_m[k - 1]);
    forecast.offset_m[k] =
        SmoothlyAt(offset_m, std::min(index, SharedPlan::kPoints - 1.0)) + stray_m;
    shift_m += faster_mps * dt;
    faster_mps *= 0.8;
    stray_m *= 0.85;
  }
}

// It goes on as it speeds up or slows down now, and brakes for bends at the pace that it has shown.
void PredictAlong(const ForecastInputs& inputs, const RivalOnLine& now, RivalForecast& forecast) {
  const LineAhead& line = inputs.line;
  const RacingCar& car = inputs.car;
  RivalNote& note = *forecast.note;
  const double braking_mps2 = car.BrakingMps2(std::abs(now.along_mps), line.surface[0]);
  if (now.at.knot > 0 && now.along_mps > 2 * car.walk_mps) {
    const double pace =
        now.along_mps / std::max(ValueAt(inputs.line_mps, now.at.knot), car.walk_mps);
    const bool brakes = note.acceleration_mps2 < -0.3 * braking_mps2;
    if (brakes || pace > note.pace)
      note.pace +=
          static_cast<float>((std::clamp(pace, 0.5, 1.3) - note.pace) * (brakes ? 0.15 : 0.7));
  }
  const double way = now.along_mps < 0 ? -1 : 1;
  double v = std::abs(now.along_mps);
  double acceleration_mps2 = std::clamp<double>(way * note.acceleration_mps2, -2 * braking_mps2,
                                                std::max(car.DriveMps2(v), 0.0));
  // A car that slides sideways or backwards comes to rest.
  const bool spins = now.heading_sin > 0.6;
  if (spins) acceleration_mps2 = std::min(acceleration_mps2, -0.8 * braking_mps2);
  double knot = now.at.knot;
  forecast.along_m[0] = now.at.along_m;
  for (size_t k = 1; k <= kPlanSteps; ++k) {
    double next = std::max(0.0, v + acceleration_mps2 * car.step_s);
    knot = IndexAt(line.along_m, forecast.along_m[k - 1] + way * v * car.step_s, knot);
    if (way > 0 && knot > 0) {
      next = std::min(next, std::max(note.pace * ValueAt(inputs.line_mps, knot),
                                     v - braking_mps2 * car.step_s));
    }
    const double q =
        std::clamp(1 - ValueAt(line.curvature_per_m, knot) * now.at.offset_m, 0.7, 1.3);
    forecast.along_m[k] = forecast.along_m[k - 1] + way * (v + next) / 2 * car.step_s / q;
    v = next;
    if (!spins) acceleration_mps2 *= acceleration_mps2 < 0 ? 0.8 : 0.93;
  }
}

// A car crosses the road as the line does to the extent that it has so far, and its own drift
// fades.
void PredictAcross(const ForecastInputs& inputs, const RivalOnLine& now, RivalForecast& forecast) {
  const LineAhead& line = inputs.line;
  const RacingCar& car = inputs.car;
  RivalNote& note = *forecast.note;
  const auto middle_m = [&](double knot) {
    return (ValueAt(line.left_wall_m, knot) + ValueAt(line.right_wall_m, knot)) / 2;
  };
  const double from = std::max(now.at.knot, 0.0);
  const double span_m = ExtendedAt(line.along_m, from + 0.5) - ExtendedAt(line.along_m, from);
  const double line_mps = (middle_m(from) - middle_m(from + 0.5)) / span_m * now.along_mps;
  if (now.at.knot > 0) {
    note.with_line +=
        static_cast<float>(0.03 * (line_mps * (now.across_mps + line_mps) - note.with_line));
    note.line_moving += static_cast<float>(0.03 * (Square(line_mps) - note.line_moving));
  }
  const double prior = Square(0.2 * car.walk_mps);
  const double with_road =
      1 - std::clamp((note.with_line + prior / 2) / (note.line_moving + prior), 0.0, 1.0);
  double drift_mps = now.across_mps + with_road * line_mps;
  double drifted_m = 0;
  const double moving = std::min(1.0, Length(forecast.rival->velocity_mps) / (5 * car.walk_mps));
  const double half_m = forecast.rival->width_m / 2;
  const bool on_road = now.at.offset_m > ValueAt(line.left_wall_m, from) &&
                       now.at.offset_m < ValueAt(line.right_wall_m, from);
  for (size_t k = 0; k <= kPlanSteps; ++k) {
    const double knot = forecast.knot[k];
    const double crossed_m = middle_m(knot) - middle_m(from);
    double offset_m = now.at.offset_m + with_road * crossed_m + drifted_m;
    if (on_road && k > 0) {
      const double spare_m = half_m * moving * std::min(1.0, k / 4.0);
      offset_m = std::max(std::min(offset_m, ValueAt(line.right_wall_m, knot) - spare_m),
                          ValueAt(line.left_wall_m, knot) + spare_m);
    }
    forecast.offset_m[k] = offset_m;
    forecast.apart_m[k] +=
        std::min(0.4 * car.width_m, 0.15 * std::abs(crossed_m) + moving * 0.03 * car.width_m * k);
    drifted_m += drift_mps * car.step_s;
    drift_mps *= 0.75;
  }
}

// Both cars work this out from the same numbers, so they agree.
bool IsAheadOf(const Rival& rival, const Rival& self, double along_m, double reach_m) {
  if (std::abs(along_m) > reach_m || Dot(rival.forward, self.forward) < 0.5) return along_m > 0;
  const double lead = Dot(rival.position - self.position, rival.forward + self.forward);
  return std::abs(lead) > 0.02 * (rival.length_m + self.length_m) ? lead > 0 : rival.id < self.id;
}

}  // namespace

static_assert(sizeof(SharedPlan) == sizeof(RacerIntent::plan));

SharedPlan SharedPlan::Of(const RacerIntent& intent) {
  return std::bit_cast<SharedPlan>(intent.plan);
}

void SharedPlan::WriteTo(RacerIntent& intent) const {
  intent.plan = std::bit_cast<decltype(intent.plan)>(*this);
}

Vec3 SharedPlan::PointAt(size_t index) const {
  const auto& [x, y, z] = points[index];
  return Vec3{origin[0], origin[1], origin[2]} + Vec3{x, y, z};
}

void NoteRivalSpeed(double speed_mps, RivalNote& note) {
  if (note.unseen_s > 0 && note.unseen_s < 1) {
    const double measured_mps2 =
        std::clamp((speed_mps - note.speed_mps) / note.unseen_s, -1e3, 1e3);
    note.acceleration_mps2 += static_cast<float>((measured_mps2 - note.acceleration_mps2) *
                                                 note.unseen_s / (note.unseen_s + 0.05));
  }
  note.speed_mps = static_cast<float>(speed_mps);
  note.unseen_s = 0;
}

bool ForecastRival(const ForecastInputs& inputs, const Rival& rival, RivalNote& note,
                   RivalForecast& forecast) {
  const LineAhead& line = inputs.line;
  const RacingCar& car = inputs.car;
  if (rival.ahead_m > line.along_m.back() + 2 * car.length_m) return false;
  const RivalOnLine now = SeeRival(line, rival, car.length_m);
  NoteRivalSpeed(std::copysign(Length(rival.velocity_mps), now.along_mps), note);
  const double horizon_s = kPlanSteps * car.step_s;
  const double reach_m = (car.length_m + rival.length_m) / 2;
  if (now.at.along_m + 3 * reach_m + 0.3 * car.speed_mps +
          std::max(0.0, now.along_mps - car.speed_mps) * horizon_s / 2 <
      0)
    return false;

  const SharedPlan plan = SharedPlan::Of(rival.intent);
  const bool races = rival.behaviour == Behaviour::kRacing;
  forecast.slow = Length(rival.velocity_mps) < 2 * car.walk_mps;
  if (races && plan.spacing_s == 0 && forecast.slow && inputs.on_grid) return false;
  forecast.rival = &rival;
  forecast.note = &note;
  forecast.cooperates =
      races && plan.spacing_s > 0 && plan.age_s < 1 && now.along_mps > -car.walk_mps &&
      Dot(rival.forward, line.ForwardAt(now.at.knot)) > (now.at.knot > 0 ? 0 : -2) &&
      (plan.stance != SharedPlan::kStuck || inputs.on_grid);
  forecast.concedes = forecast.cooperates && car.rating > plan.fights_up_to;
  forecast.presses = forecast.cooperates && plan.stance == SharedPlan::kPresses &&
                     rival.intent.rival == inputs.self.id;
  if (forecast.cooperates) {
    FollowSharedPlan(inputs, plan, now, forecast);
  } else {
    PredictAlong(inputs, now, forecast);
  }
  const double lead_m = forecast.along_m[0];
  forecast.ahead = IsAheadOf(rival, inputs.self, lead_m, reach_m);
  forecast.stops = forecast.SpeedMps(kPlanSteps, car.step_s) < car.walk_mps;

  // A car at an angle to the line is the wider, until it has driven a few lengths. In a bend, the
  // corners of both stand out.
  const double askew_m =
      std::max(0.0, now.heading_sin * rival.length_m + (now.heading_cos - 1) * rival.width_m) / 2 *
      (forecast.cooperates && !forecast.slow ? 0.3 : 1);
  double knot = now.at.knot;
  for (size_t k = 0; k <= kPlanSteps; ++k) {
    knot = forecast.knot[k] = IndexAt(line.along_m, forecast.along_m[k], knot);
    const double driven =
        now.heading_sin > 0.6 ? 0 : std::abs(forecast.along_m[k] - lead_m) / (8 * reach_m);
    forecast.apart_m[k] = (car.width_m + rival.width_m) / 2 + askew_m * std::max(0.0, 1 - driven) +
                          Square(reach_m) * std::abs(ValueAt(line.sharpest_per_m, knot)) * 0.4;
  }
  if (!forecast.cooperates) PredictAcross(inputs, now, forecast);
  for (size_t k = 0; k < kPlanSteps; ++k) {
    const double stride_m = std::max(std::abs(forecast.along_m[k + 1] - forecast.along_m[k]),
                                     2 * car.walk_mps * car.step_s);
    const double slope = (forecast.offset_m[k + 1] - forecast.offset_m[k]) / stride_m;
    forecast.apart_m[k] *= 1 + std::min(Square(slope), 1.0) / 2;
  }
  const double rival_m =
      std::max(now.heading_cos * rival.length_m + now.heading_sin * rival.width_m,
               forecast.slow ? 0 : rival.length_m);
  // On the inside of a bend, a car's length is more of the line.
  const double q =
      std::clamp(1 - ValueAt(line.curvature_per_m, now.at.knot) * now.at.offset_m, 0.6, 1.0);
  forecast.reach_m = (car.length_m + rival_m) / 2 / q;
  return true;
}

}  // namespace trackd
