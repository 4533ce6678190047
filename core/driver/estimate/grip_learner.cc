// The forces say what share of the estimated grip is in use, and the slip says what share of the
// real grip. If the first is the greater, there is more grip than estimated.
#include "core/driver/estimate/car_learner.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// Once the limit has been found, the estimate of the grip is what guards it. This moves a share of
// the caution into that estimate, and leaves their product as it was.
void EndCaution(CarEstimate& car, double share) {
  const double factor = 1 - share * (1 - car.caution);
  car.grip_mps2 *= factor;
  car.aero_per_m *= factor;
  car.caution = std::min(car.caution / factor, 1.0);
}

// A first guess may be out by half, so the driver starts below that. Any force that the tyres give
// with ease, as at the launch, shows that they have more, and ends the worst of that doubt at once.
void TrustEasyGrip(const SignalReading& now, CarEstimate& car) {
  constexpr double kMostTrusted = 0.66;
  if (car.caution >= kMostTrusted || now.speed_mps < 1.2 * LeastSlipSpeedMps(car)) return;
  const double felt =
      std::sqrt(SquaredGripUseAt(std::max(now.squared_front_slip, now.squared_rear_slip)));
  // The drag is still a guess, so it is not counted as the engine's work.
  const double along_mps2 =
      std::max({0.0, -now.push_mps2, now.push_mps2 - car.ResistanceMps2(Square(now.speed_mps))});
  const double shown =
      std::sqrt(Square(now.lateral_mps2) + Square(along_mps2)) / (now.load_share * car.grip_mps2);
  const double trusted = shown * std::min(1.45, 0.8 / std::max(felt, 0.1));
  ChangeBy(car.caution, std::clamp(trusted - car.caution, 0.0, 0.4 * now.elapsed_s), 0,
           kMostTrusted);
}

}  // namespace

// What one reading says about the grip.
struct GripLearner::Evidence {
  double laps = 0;    // That the car has learnt for.
  double dared = 0;   // The share of the grip that the plan uses.
  double use = 0;     // By the forces,
  double felt = 0;    // and by the slip.
  double error = 0;   // The share by which the estimate is too low.
  double weight = 0;  // 0 far from the limit, where slip tells little, and 1 at it.

  double cornering = 0;  // The shares of the use that are for these three. They add up to 1.
  double braking = 0;
  double driving = 0;
  double both = 0;  // The root of the first two's product.

  double abrupt = 0;      // 1 for tyres that hardly slip until they let go.
  double letting_go = 0;  // 1 while such tyres slide.
  double rising = 1;      // How freely the estimate may rise.
};

// Tyres that hardly slip give no warning. So the driver creeps up more slowly on those, and once
// they have let go, it stays well below the force at which they did.
void GripLearner::Weigh(const SignalReading& now, const CarEstimate& car, Evidence& evidence) {
  constexpr double kSlidingOverUsable = 1.12;
  const double felt = evidence.felt =
      std::sqrt(SquaredGripUseAt(std::max(now.squared_front_slip, now.squared_rear_slip)));
  const double linear_slip_rad =
      car.grip_mps2 * std::max(now.front.compliance, now.rear.compliance);
  const double sliding = RampBetween(felt, 0.68, 0.95) * RampBetween(now.lateral_use, 0.3, 0.6);
  ChangeBy(warned_, now.elapsed_s * (4 * sliding - 0.005), 0, 1);
  evidence.abrupt = RampBetween(linear_slip_rad, 0.024, 0.012);
  evidence.letting_go = evidence.abrupt * sliding;
  evidence.rising = 1 - evidence.abrupt * (0.42 + 0.56 * warned_);
  evidence.error =
      evidence.use - felt - evidence.letting_go * std::max(0.0, kSlidingOverUsable - felt);
  // Braking is never planned at all of the grip, so it counts from lower down.
  evidence.weight = Square(
      evidence.error < 0 ? RampBetween(felt, 0.67, 0.95)
                         : RampBetween(evidence.use + 0.14 * (1 - evidence.cornering), 0.6, 1));
}

// Moves the caution, the tried speed and the nerve on, while the car copes with what it dares.
void GripLearner::Dare(const SignalReading& now, const Evidence& evidence, const LapPlace& place,
                       double lap_m, CarEstimate& car) {
  if (evidence.driving >= 0.5) return;
  if (evidence.felt > 0.85 && evidence.error < -0.03) EndCaution(car, 1.5 * now.elapsed_s);
  if (evidence.error > -0.03 && evidence.letting_go < 0.1 && evidence.use > 0.8 * evidence.dared) {
    // One lap should be enough, even a short one.
    const double rate_per_s = std::clamp(2.2 * now.speed_mps / lap_m, 0.032, 0.15);
    if (evidence.use > 0.8 * car.caution && (car.caution >= 0.66 || evidence.driving < 0.15))
      ChangeBy(car.caution, rate_per_s * (1 - 0.65 * evidence.abrupt) * now.elapsed_s, 0, 1);
    if (now.speed_mps > car.tried_mps) car.tried_mps *= 1 + 0.05 * now.elapsed_s;
  }
  if (evidence.cornering > 0.8 && evidence.felt > 0.75) {
    const double balance = std::sqrt(SquaredGripUseAt(now.squared_rear_slip)) -
                           std::sqrt(SquaredGripUseAt(now.squared_front_slip));
    Approach(car.balance, WithinPlusMinus(balance, 0.4), 0.2 * now.elapsed_s);
  }
  if (evidence.cornering > 0.5 && evidence.felt > 0.9 && !place.off_line && !place.in_wake) {
    const double outward_widths = now.lateral_mps2 > 0 ? -place.offset_widths : place.offset_widths;
    const double fright = std::max(0.0, outward_widths - 0.095) +
                          0.18 * std::max(0.0, std::sqrt(now.squared_rear_slip) - 2.55);
    const double rate_per_s =
        0.03 * RampBetween(evidence.laps, 0.8, 1.2) - 0.36 * std::min(fright, 0.3);
    ChangeBy(car.nerve, rate_per_s * now.elapsed_s, 0, 1 - evidence.abrupt);
  }
}

void GripLearner::FitGrip(const SignalReading& now, const Evidence& evidence, const Vehicle& stated,
                          const Footing& footing, CarEstimate& car) {
  // What the places have in common belongs to the car.
  const double pooled = 0.53 * evidence.cornering * WithinPlusMinus(footing.cornering - 1, 0.08);
  const double most_rise = 0.1 * evidence.rising;
  const double step = std::clamp(evidence.error + pooled, -0.26, most_rise);
  // An error beyond that says only that the limit is further off.
  const bool narrows = evidence.error < most_rise;
  const double seconds = now.elapsed_s * evidence.weight;
  // A crest or a bump says more about the place than about the car.
  const double variance = 0.13 * (1 + Square(5 * now.unevenness)) / seconds;
  // An error that lasts shows that the fit is surer than it should be.
  Approach(lasting_error_, step * (1 - evidence.driving), 0.2 * seconds);
  const double loosening = seconds * (0.001 + 19 * Square(lasting_error_));

  const double per_squared_speed = 1 / Square(0.8 * stated.top_speed_mps);
  const double per_load = footing.surface / now.load_share;
  grip_fit_.Loosen(kGripDoubt, loosening);
  const auto gains =
      grip_fit_.Gains({per_load * now.load_mps2 / kGravityMps2,
                       per_load * car.TriedSquared(Square(now.speed_mps)) * per_squared_speed,
                       evidence.braking, -evidence.both},
                      variance / std::max(Square(1 - evidence.driving), 1e-6), narrows);
  // A slide in a slow bend is no reason to go faster through the quick ones.
  const auto change = [&](double gain) { return (step < 0 ? std::max(gain, 0.0) : gain) * step; };
  ChangeBy(car.aero_per_m, change(gains[1]) * car.grip_mps2 * per_squared_speed, 0, 1);
  ChangeBy(car.grip_mps2, change(gains[0]) * car.grip_mps2, stated.lateral_grip_mps2 / 8,
           stated.lateral_grip_mps2 * 5);
  ChangeBy(car.braking_share, change(gains[2]) * car.braking_share, 0.1, 3);
  ChangeBy(car.overlap, gains[3] * step, 0, 0.75);

  traction_fit_.Loosen(kTractionDoubt, loosening * evidence.driving);
  const double gain =
      traction_fit_.Gains({1}, variance / std::max(Square(evidence.driving), 1e-6), narrows)[0];
  ChangeBy(car.traction_share, gain * step * car.traction_share, 0.1, 1.5);
}

// A place loses grip readily if the car also strays there. It gains grip only once the car's own is
// known, and less of it lap by lap.
void GripLearner::CorrectPlace(const SignalReading& now, const Evidence& evidence,
                               const LapPlace& place, const CarEstimate& car,
                               CornerTable& corners) {
  const double v = now.speed_mps;
  // The plan must also allow for what the road does to the load that its map does not show.
  const double planned_mps2 =
      place.footing.surface *
      std::max(car.GripMps2(now.planned_load_mps2, v * v), 0.1 * car.grip_mps2);
  const double error =
      evidence.error +
      0.44 * WithinPlusMinus(now.load_share * car.grip_mps2 / planned_mps2 - 1, 0.3);
  const double change =
      error < 0 ? (0.22 + 0.55 * std::min(Square(place.straying), 1.0)) * std::max(error, -0.15)
                : 0.9 * std::min(error, 0.083 * evidence.rising) *
                      RampBetween(evidence.laps, 0.8, 0.8 + 0.7) / (1 + 0.15 * evidence.laps);
  const double entries_per_s = v * corners.entries_per_m();
  const double passed = change * evidence.weight * entries_per_s * now.elapsed_s;
  corners.Add(place.table_position - entries_per_s * (now.lag_s + 0.08),
              passed * evidence.cornering, passed * evidence.braking);
}

// Whatever the tyres say, a car that cannot hold its line or its braking went too fast just before.
void GripLearner::LearnFromStraying(const SignalReading& now, const LapPlace& place,
                                    CornerTable& corners) {
  if (place.straying < 0.3) settled_ = 1;
  if (settled_ == 0 || recent_use_ < 0.7) return;
  const double before_m = 1.5 * now.speed_mps;
  if (place.straying > 1) {
    const double change = -0.025 * now.elapsed_s * std::min(place.straying - 0.5, 1.8);
    corners.AddBefore(place.table_position, before_m, change, change);
  }
  const double excess = place.speed_mps / std::max(place.planned_mps, now.speed_mps / 2) - 1.028;
  if (excess > 0)
    corners.AddBefore(place.table_position, before_m, 0,
                      -1.2 * now.elapsed_s * std::min(excess, 0.15));
}

// What follows a planted mistake, or a knock while the car held its line, says nothing about the
// car or the place.
bool GripLearner::IsExcused(const SignalReading& now, const LapPlace& place) {
  constexpr float kExcusedS = 3;
  ChangeBy(excused_s_, -now.elapsed_s, 0, kExcusedS);
  if (place.errs || (now.knocked && place.straying < 1)) excused_s_ = kExcusedS;
  if (excused_s_ > 0) recent_use_ = 0;
  if (excused_s_ > 0 || place.off_line) settled_ = 0;
  return excused_s_ > 0;
}

// The road may be dirty away from the line, and a wake spoils the downforce. Each has a share of
// its own, which takes the error in the car's place. The car takes it while its limit is still
// being sought, and if it has more grip even with that share whole.
bool GripLearner::BlamesTraffic(const SignalReading& now, const Evidence& evidence,
                                const LapPlace& place, CarEstimate& car) {
  const double by_air = car.aero_per_m * car.TriedSquared(Square(now.speed_mps)) /
                        car.GripMps2(kGravityMps2, Square(now.speed_mps));
  const bool spoilt = place.in_wake && by_air > 0.1;
  if (!spoilt && !place.off_line) return false;
  float& share = spoilt ? car.wake_air : car.off_line_grip;
  const double change = 0.6 * now.elapsed_s * evidence.weight * (1 - evidence.driving) *
                        std::clamp(evidence.error, -0.2, 0.1 * evidence.rising);
  ChangeBy(share, spoilt ? change / by_air : change, spoilt ? 0.3 : 0.6, 1);
  return true;
}

void GripLearner::Learn(const SignalReading& now, const Vehicle& stated, const LapPlace& place,
                        CarEstimate& car, CornerTable& corners) {
  if (IsExcused(now, place) || !now.rolls) return;
  if (!place.off_line) LearnFromStraying(now, place, corners);
  if (!now.steady) return;
  const double v = now.speed_mps;
  ChangeBy(driven_m_, v * now.elapsed_s, 0, 1e6);
  // The stated top speed is a guess too, and gives way to a car that reaches it.
  if (v > 0.97 * car.top_speed_mps && !place.in_wake)
    ChangeBy(car.top_speed_mps, 0.03 * v * now.elapsed_s, 0, 1e4);
  car.most_caution = 1;
  TrustEasyGrip(now, car);

  const bool brakes = now.push_mps2 < 0;
  const double squared_use = Square(now.lateral_use) + Square(now.pedal_use);
  const double both = brakes ? now.lateral_use * now.pedal_use : 0;
  const double lap_m = std::max(corners.length_m(), 1.0);
  Evidence evidence{.laps = driven_m_ / lap_m,
                    .dared = car.Dared(place.share),
                    .use = std::sqrt(squared_use + 2 * car.overlap * both)};
  recent_use_ = std::max(evidence.use / evidence.dared, recent_use_ - 0.2 * now.elapsed_s);
  recent_mps_ = std::max(v, recent_mps_ * (1 - 0.3 * now.elapsed_s));
  if (!(evidence.use > 0.5 * evidence.dared)) return;
  evidence.cornering = Square(now.lateral_use) / squared_use;
  (brakes ? evidence.braking : evidence.driving) = 1 - evidence.cornering;
  evidence.both = both / squared_use;
  Weigh(now, car, evidence);
  Dare(now, evidence, place, lap_m, car);
  if (evidence.weight == 0) return;
  if (!BlamesTraffic(now, evidence, place, car)) {
    CorrectPlace(now, evidence, place, car, corners);
    FitGrip(now, evidence, stated, place.footing, car);
  } else if (car.caution < 0.99 || (evidence.error > 0 && (!place.in_wake || car.wake_air == 1) &&
                                    (!place.off_line || car.off_line_grip == 1))) {
    FitGrip(now, evidence, stated, {.surface = place.footing.surface}, car);
  }
}

void GripLearner::NoteMishap(double table_position, bool learns, CarEstimate& car,
                             CornerTable& corners) {
  if (learns && recent_use_ > 0.8 && settled_ != 0) {
    corners.AddBefore(table_position, 3 * recent_mps_, -0.08, -0.08);
    EndCaution(car, 0.5);
    car.nerve = 0;
  }
  recent_use_ = settled_ = 0;
}

}  // namespace trackd
