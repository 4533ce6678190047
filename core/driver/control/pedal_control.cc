// The pedals are worked out as a push of the tyres along the road. Steering has the first call on
// the grip, and a pedal gets what is left. It is eased further while the tyres slip too much.
#include "core/driver/control/car_control.h"
#include "core/driver/estimate/filters.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// In linear slips. A wheel that locks is lost at once, while one that spins still drives.
constexpr double kMostLocking = 1.8;
constexpr double kMostSpinning = 2.95;
constexpr double kMostRearSlipOnThrottle = 3.2;
constexpr double kMostRearSlipOnBrake = 3.2;

// How hard the tyres work. Slips are in linear slips.
struct TyreStrain {
  double squared_lateral_use = 0;
  double locking = 0;
  double spinning = 0;
  double squared_front = 0;  // Sideways.
  double squared_rear = 0;   // Sideways and along.
};

TyreStrain StrainOfTyres(const DrivingSituation& now, double lateral_mps2) {
  const double per_wheel_slip = 1 / LinearWheelSlip(now.front, now.rear);
  const double rear = now.rolls ? Square(now.rear_slip_rad / now.rear.linear_slip_rad) : 0;
  const double force_mps2 = std::max(std::abs(lateral_mps2), std::abs(now.lateral_mps2));
  return {.squared_lateral_use =
              std::max(Square(force_mps2 / now.grip_mps2), 0.9 * SquaredGripUseAt(rear)),
          .locking = std::max({0.0, -now.front_wheel_slip, -now.rear_wheel_slip}) * per_wheel_slip,
          .spinning = std::max({0.0, now.front_wheel_slip, now.rear_wheel_slip}) * per_wheel_slip,
          .squared_front = now.rolls ? Square(now.front_slip_rad / now.front.linear_slip_rad) : 0,
          .squared_rear = rear + Square(now.rear_wheel_slip * per_wheel_slip)};
}

// Holds back more of a pedal while `excess` is positive, and gives it back while it is negative.
// Returns the share of the pedal that is left.
double EasePedal(float& cut, double excess, const DrivingSituation& now) {
  if (cut == 0 && excess <= 0) return 1;
  excess = std::clamp(excess, -1.0, 2.0);
  ChangeBy(cut, now.motion.tick_s * 0.18 / (now.lag_s + 0.04) * excess, 0, 0.8);
  return std::max(0.0, 1 - cut - 0.18 * std::max(0.0, excess));
}

double DrivingPushMps2(const DrivingSituation& now, const TyreStrain& strain, double wanted_mps2,
                       double resistance_mps2, double engine_mps2, float& cut) {
  // The ellipse is wider than the usable grip, and the more so for a car that can be caught.
  const double spare = 1.13 + 0.28 * now.car.quickness - strain.squared_lateral_use;
  const double traction_mps2 =
      now.car.traction_share * now.dared_mps2 * std::sqrt(std::max(spare, 0.0));
  const double excess = std::max(strain.spinning - kMostSpinning,
                                 std::sqrt(strain.squared_rear) - kMostRearSlipOnThrottle);
  return std::min({wanted_mps2, engine_mps2, std::max(traction_mps2, resistance_mps2)}) *
         EasePedal(cut, excess, now);
}

// Positive, as is `wanted_mps2`.
double BrakingPushMps2(const DrivingSituation& now, const TyreStrain& strain, double wanted_mps2,
                       float& cut) {
  const CarEstimate& car = now.car;
  const Footing& footing = now.line.footing;
  // A car that is far too fast must slow down, even if that takes it off its line.
  const double planned_squared = std::max(now.plan.SquaredSpeed(now.line.along_m), 1e-6);
  const double lateness = std::max(0.0, Square(now.motion.forward_mps) / planned_squared - 1.1) / 2;
  const double share =
      std::max(BrakingLeft(std::sqrt(strain.squared_lateral_use), car.overlap, 1.23),
               std::min(0.2 + lateness, 0.75));
  const double tyres_mps2 = std::min(share, 0.89 + 0.2 * car.quickness) * car.braking_share *
                            footing.braking / footing.cornering * now.dared_mps2;
  const double excess =
      std::max(std::sqrt(Square(strain.locking) + 0.1 * strain.squared_front) - kMostLocking,
               std::sqrt(strain.squared_rear) - kMostRearSlipOnBrake);
  // With delay, a brake that is let off and put on again in haste would lock over and over.
  const double haste = excess < 0 ? 0.1 + 0.9 * car.quickness : 0.4 + 0.6 * car.quickness;
  const double least_left = strain.locking < 2 ? std::min(6 * lateness, 0.7) : 0;
  return std::min<double>({wanted_mps2, tyres_mps2, car.brakes_mps2}) *
         std::max(EasePedal(cut, haste * std::clamp(excess, -1.0, 2.0), now), least_left);
}

}  // namespace

// Traffic's advice is a braking curve, which the car would lag behind without its slope.
double PedalControl::AdvisedSoonMps(const DrivingSituation& now, double advised_mps,
                                    double soon_s) {
  // Traffic plans with the stated brakes, and a speed to stop from grows with the root of them.
  advised_mps *= std::sqrt(std::min(1.0, 0.85 * now.car.DaredBrakingMps2(now.stated.skill) /
                                             (now.stated.skill * now.stated.braking_mps2)));
  const double tick_s = now.motion.tick_s;
  if (advised_mps_ >= 0 && tick_s > 0) {
    const double rate_mps2 =
        WithinPlusMinus((advised_mps - advised_mps_) / tick_s, 2 * now.grip_mps2);
    Approach(advice_rate_mps2_, rate_mps2, LagGain(tick_s, 0.1));
  }
  advised_mps_ = advised_mps;
  return advised_mps + std::min(0.0F, advice_rate_mps2_) * soon_s;
}

// The acceleration that reaches the plan's speed a moment after these controls take effect.
double PedalControl::WantedMps2(const DrivingSituation& now, double lateral_mps2,
                                double advised_mps) {
  const double v = std::max(now.motion.forward_mps, 0.0);
  const double moment_s = 0.09 * now.car.pace + 0.35 * now.lag_s;
  const double per_moment = 1 / moment_s;
  const double then_mps = now.motion.forward_mps + acceleration_mps2_ * now.lag_s;
  const double then_m = now.line.along_m + v * now.lag_s;
  const auto toward = [&](double along_m) {
    return (std::sqrt(now.plan.SquaredSpeed(along_m)) - then_mps) * per_moment;
  };
  // Looking ahead alone would let go of the brake too soon.
  double wanted_mps2 =
      std::min(toward(then_m + v * moment_s),
               toward(then_m) + now.plan.AccelerationMps2(then_m) + 0.06 * now.grip_mps2);

  // If the steering asks for more grip than there is, only a lower speed will hold the line.
  // A car that is already wide of it slows down sooner.
  const double wide_m = lateral_mps2 > 0 ? -now.line.offset_m : now.line.offset_m;
  const double most =
      1.16 - 0.2 * RampBetween(wide_m, 0.15 * now.stated.width_m, 0.35 * now.stated.width_m);
  const double lacking_mps2 = std::abs(lateral_mps2) - most * now.grip_mps2;
  if (lacking_mps2 > 0 && now.rolls) wanted_mps2 = std::min(wanted_mps2, -1.1 * lacking_mps2);

  if (advised_mps < 1e6) {
    const double soon_mps = AdvisedSoonMps(now, advised_mps, now.lag_s + moment_s);
    return std::min(wanted_mps2, (soon_mps - then_mps) * per_moment);
  }
  advised_mps_ = -1;
  advice_rate_mps2_ = 0;
  return wanted_mps2;
}

void PedalControl::Press(const DrivingSituation& now, double lateral_mps2, double advised_mps,
                         double most_mps2, Controls& controls) {
  const CarEstimate& car = now.car;
  const double v = now.motion.forward_mps;
  const double scrub_mps2 =
      std::abs(now.lateral_mps2 * (now.front_slip_rad + now.rear_slip_rad)) / 2;
  const double resistance_mps2 = car.ResistanceMps2(v * v) + kGravityMps2 * now.motion.forward.y +
                                 std::min(scrub_mps2, 0.15 * now.grip_mps2);
  const double brake_error_mps2 = controls.brake > 0 && brake_cut_ == 0 ? now.push_error_mps2 : 0;
  Approach(brake_trim_mps2_, WithinPlusMinus(brake_error_mps2, 0.3 * now.grip_mps2),
           LagGain(now.motion.tick_s, 0.4));

  const TyreStrain strain = StrainOfTyres(now, lateral_mps2);
  double push_mps2 =
      std::min(WantedMps2(now, lateral_mps2, advised_mps), most_mps2) + resistance_mps2;
  controls.throttle = controls.brake = 0;
  if (push_mps2 > 0) {
    const double engine_mps2 = car.EngineMps2(v);
    push_mps2 =
        DrivingPushMps2(now, strain, push_mps2, resistance_mps2, engine_mps2, throttle_cut_);
    controls.throttle = push_mps2 / engine_mps2;
    EasePedal(brake_cut_, -1, now);
  } else {
    const double braking_mps2 = BrakingPushMps2(now, strain, -push_mps2, brake_cut_);
    push_mps2 = -braking_mps2;
    controls.brake = std::clamp(
        (braking_mps2 + std::min<double>(brake_trim_mps2_, braking_mps2)) / car.brakes_mps2, 0.0,
        1.0);
    EasePedal(throttle_cut_, -1, now);
  }
  if (now.flies) {
    controls.throttle = std::min(controls.throttle, 0.2);
    controls.brake = 0;
    brake_cut_ = throttle_cut_ = 0;
  }

  // A car that is to stand is held, whatever the slope.
  const double creep_mps = now.stated.length_m / 20;
  if (v < 4 * creep_mps &&
      std::min(Square(advised_mps), now.plan.SquaredSpeed(now.line.along_m)) < Square(creep_mps)) {
    controls.throttle = 0;
    controls.brake = std::max(controls.brake, 0.5);
    push_mps2 = resistance_mps2;
  }
  const double gain = LagGain(now.motion.tick_s, now.lag_s);
  Approach(push_mps2_, push_mps2, gain);
  Approach(acceleration_mps2_, push_mps2 - resistance_mps2, gain);
}

}  // namespace trackd
