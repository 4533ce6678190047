// The pedals are worked out as a push of the tyres along the road. Steering has the first call on
// the grip, and a pedal gets what is left. It is eased further while the tyres slip too much.
#include "core/driver/control/driving_situation.h"

namespace trackd {
namespace {

// In linear slips. A wheel that locks is lost at once, while one that spins still drives.
constexpr double kMostLocking = 1.8;
constexpr double kMostSpinning = 2.95;
constexpr double kMostRearSlip = 3.2;

// How hard the tyres work. Slips are in linear slips.
struct TyreStrain {
  CarFloats squared_lateral_use;
  CarFloats locking;
  CarFloats spinning;
  CarFloats squared_front;  // Sideways.
  CarFloats rear;           // Sideways and along.
};

// What one pedal would do if it were pressed.
struct PedalPush {
  CarFloats push_mps2;   // Positive for both, and before it is eased.
  CarFloats excess;      // Of the tyres' slip, from -1 to 2.
  CarFloats least_left;  // Of that push.
};

TyreStrain StrainOfTyres(const DrivingSituation& now, CarFloats lateral_mps2) {
  const ControlInputs<CarFloats>& given = now.given;
  const CarFloats per_wheel_slip = 1 / LinearWheelSlip(now.front, now.rear);
  const CarFloats rear = Select(now.rolls, Square(now.rear_slip_rad / now.rear.linear_slip_rad), 0);
  const CarFloats force_mps2 = Max(Abs(lateral_mps2), Abs(given.lateral_mps2));
  return {
      .squared_lateral_use =
          Max(Square(force_mps2 * now.per_grip), 0.9 * SquaredGripUseAt<CarFloats>(rear)),
      .locking = Max(-Min(given.front_wheel_slip, given.rear_wheel_slip), 0) * per_wheel_slip,
      .spinning = Max(Max(given.front_wheel_slip, given.rear_wheel_slip), 0) * per_wheel_slip,
      .squared_front = Select(now.rolls, Square(now.front_slip_rad / now.front.linear_slip_rad), 0),
      .rear = Root(rear + Square(given.rear_wheel_slip * per_wheel_slip))};
}

PedalPush ThrottlePush(const DrivingSituation& now, const TyreStrain& strain, CarFloats wanted_mps2,
                       CarFloats resistance_mps2) {
  // The ellipse is wider than the usable grip, and the more so for a car that can be caught.
  const CarFloats spare = 1.13 + 0.28 * now.car.quickness - strain.squared_lateral_use;
  const CarFloats traction_mps2 = now.car.traction_share * now.dared_mps2 * Root(Max(spare, 0));
  return {Min(wanted_mps2, Max(traction_mps2, resistance_mps2)),
          Clamp(Max(strain.spinning - kMostSpinning, strain.rear - kMostRearSlip), -1, 2), 0};
}

PedalPush BrakePush(const DrivingSituation& now, const TyreStrain& strain, CarFloats wanted_mps2,
                    CarFloats planned_squared) {
  const CarNumbers<CarFloats>& car = now.car;
  // A car that is far too fast must slow down, even if that takes it off its line.
  const CarFloats lateness =
      0.5 * Max(Square(now.given.forward_mps) / Max(planned_squared, 1e-6) - 1.1, 0);
  const CarFloats share =
      Max(BrakingLeft<CarFloats>(Root(strain.squared_lateral_use), car.overlap, 1.23),
          Min(0.2 + lateness, 0.75));
  const CarFloats tyres_mps2 =
      Min(share, 0.89 + 0.2 * car.quickness) *
      (car.braking_share * now.line.braking / now.line.cornering * now.dared_mps2);
  const CarFloats excess =
      Max(Root(Square(strain.locking) + 0.1 * strain.squared_front) - kMostLocking,
          strain.rear - kMostRearSlip);
  // With delay, a brake that is let off and put on again in haste would lock over and over.
  const CarFloats haste = Select(excess < 0, 0.1 + 0.9 * car.quickness, 0.4 + 0.6 * car.quickness);
  return {Min(wanted_mps2, Min(tyres_mps2, car.brakes_mps2)), haste * Clamp(excess, -1, 2),
          Select(strain.locking < 2, Min(6 * lateness, 0.7), 0)};
}

// Holds back more of a pedal while its excess is positive, and gives it back while that is negative
// or the pedal is not `pressed`. Returns the push that is left.
inline CarFloats EasedMps2(const DrivingSituation& now, const PedalPush& pedal, CarMask pressed,
                           CarFloats& cut) {
  const CarFloats excess = Select(pressed, pedal.excess, -1);
  cut = Clamp(cut + now.given.tick_s * 0.18 / (now.given.lag_s + 0.04) * excess, 0, 0.8);
  return Select(pressed, pedal.push_mps2 * Max(1 - cut - 0.18 * Max(excess, 0), pedal.least_left),
                0);
}

// Traffic's advice is a braking curve, which the car would lag behind without its slope.
CarFloats AdvisedSoonMps(const DrivingSituation& now, CarFloats soon_s,
                         ControlMemory<CarFloats>& memory) {
  const ControlInputs<CarFloats>& given = now.given;
  const CarMask advised = given.advised_mps < kNoAdvisedLimit;
  const CarFloats rate_mps2 = WithinPlusMinus(
      (given.advised_mps - memory.advised_mps) / Max(given.tick_s, 1e-6), 2 * now.grip_mps2);
  Approach(memory.advice_rate_mps2, rate_mps2,
           Select(memory.advised_mps >= 0, LagGain(given.tick_s, 0.1), 0));
  memory.advice_rate_mps2 = Select(advised, memory.advice_rate_mps2, 0);
  memory.advised_mps = Select(advised, given.advised_mps, -1);
  return given.advised_mps + Min(memory.advice_rate_mps2, 0) * soon_s;
}

// The acceleration that reaches the plan's speed a moment after these controls take effect.
CarFloats WantedMps2(const DrivingSituation& now, CarFloats lateral_mps2,
                     ControlMemory<CarFloats>& memory) {
  const ControlInputs<CarFloats>& given = now.given;
  const CarFloats v = Max(given.forward_mps, 0);
  const CarFloats moment_s = 0.09 * now.car.pace + 0.35 * given.lag_s;
  const CarFloats per_moment = 1 / moment_s;
  const CarFloats then_mps = given.forward_mps + memory.acceleration_mps2 * given.lag_s;
  const CarFloats then_m = now.line.along_m + v * given.lag_s;
  const auto toward = [&](CarFloats speed_mps) { return (speed_mps - then_mps) * per_moment; };
  // Looking ahead alone would let go of the brake too soon.
  const CarFloats then_squared = now.plan.SquaredSpeed(then_m);
  const CarFloats planned_mps2 =
      Min(toward(Root(now.plan.SquaredSpeed(then_m + v * moment_s))),
          toward(Root(then_squared)) + now.plan.AccelerationMps2(then_m, then_squared) +
              0.06 * now.grip_mps2);
  const CarFloats advised_mps2 =
      Min(toward(AdvisedSoonMps(now, given.lag_s + moment_s, memory)), given.advised_mps2);

  // If the steering asks for more grip than there is, only a lower speed will hold the line. A car
  // that is wide of it by 0.15 to 0.35 of its width slows down ever sooner.
  const CarFloats wide =
      Select(lateral_mps2 > 0, -now.line.offset_m, now.line.offset_m) / given.width_m;
  const CarFloats lacking_mps2 =
      Abs(lateral_mps2) - (1.16 - Clamp(wide - 0.15, 0, 0.2)) * now.grip_mps2;
  return Min(Min(planned_mps2, advised_mps2),
             Select(lacking_mps2 > 0 && now.rolls, -1.1 * lacking_mps2, kNoAdvisedLimit));
}

}  // namespace

void PressPedals(const DrivingSituation& now, CarFloats lateral_mps2,
                 ControlMemory<CarFloats>& memory, ControlResult<CarFloats>& result) {
  const CarNumbers<CarFloats>& car = now.car;
  const ControlInputs<CarFloats>& given = now.given;
  const CarFloats v = given.forward_mps;
  const CarFloats scrub_mps2 =
      0.5 * Abs(given.lateral_mps2 * (now.front_slip_rad + now.rear_slip_rad));
  const CarFloats resistance_mps2 = car.ResistanceMps2(v * v) +
                                    kGravityMps2 * given.pose.forward[1] +
                                    Min(scrub_mps2, 0.15 * now.grip_mps2);
  const CarFloats brake_error_mps2 =
      Select(given.last_brake > 0 && memory.brake_cut == 0, given.push_error_mps2, 0);
  Approach(memory.brake_trim_mps2, WithinPlusMinus(brake_error_mps2, 0.3 * now.grip_mps2),
           LagGain(given.tick_s, 0.4));

  const TyreStrain strain = StrainOfTyres(now, lateral_mps2);
  const CarFloats planned_squared = now.plan.SquaredSpeed(now.line.along_m);
  const CarFloats engine_mps2 = car.EngineMps2(v);
  const CarFloats wanted_mps2 = WantedMps2(now, lateral_mps2, memory) + resistance_mps2;
  const CarMask drives = wanted_mps2 > 0;
  const CarFloats driving_mps2 =
      EasedMps2(now, ThrottlePush(now, strain, Min(wanted_mps2, engine_mps2), resistance_mps2),
                drives, memory.throttle_cut);
  const CarFloats braking_mps2 = EasedMps2(
      now, BrakePush(now, strain, -wanted_mps2, planned_squared), !drives, memory.brake_cut);
  const CarFloats throttle = Clamp(driving_mps2 / engine_mps2, 0, Select(now.flies, 0.2, 1));
  const CarFloats brake =
      Clamp((braking_mps2 + Min(memory.brake_trim_mps2, braking_mps2)) / car.brakes_mps2, 0,
            Select(now.flies, 0, 1));
  memory.brake_cut = Select(now.flies, 0, memory.brake_cut);
  memory.throttle_cut = Select(now.flies, 0, memory.throttle_cut);

  // A car that is to stand is held, whatever the slope.
  const CarFloats creep_mps = 0.05 * given.length_m;
  const CarMask stands =
      v < 4 * creep_mps && Min(Square(given.advised_mps), planned_squared) < Square(creep_mps);
  result.throttle = Select(stands, 0, throttle);
  result.brake = Select(stands, Max(brake, 0.5), brake);
  const CarFloats push_mps2 = Select(stands, resistance_mps2, driving_mps2 - braking_mps2);
  const CarFloats gain = LagGain(given.tick_s, given.lag_s);
  Approach(memory.push_mps2, push_mps2, gain);
  Approach(memory.acceleration_mps2, push_mps2 - resistance_mps2, gain);
}

}  // namespace trackd
