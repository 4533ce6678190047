// Steering is worked out as a force. The line and the correction say what lateral acceleration the
// car needs. The estimate of the tyres turns that into a yaw rate and a slip angle for each axle,
// and so into a wheel angle. Feedback acts on what the car does otherwise.
//
// The feedback's gains keep a linear single-track car well damped at any speed, with up to 0.12 s
// of delay, and with tyres and a delay that are a third off their estimates.
#include "core/driver/control/driving_situation.h"

namespace trackd {
namespace {

// What the line asks of a car at one moment.
struct LineDemand {
  CarFloats turn_rps;
  CarFloats lateral_mps2;  // Of the tyres, so less what the banking gives.
};

// How the car should corner to give that, with the correction, and within its grip.
struct SteadyCornering {
  CarFloats force_mps2;
  CarFloats rear_rad;
};

// `soon_s` from now.
inline LineDemand DemandOfLine(const DrivingSituation& now, CarFloats acceleration_mps2,
                               CarFloats soon_s) {
  const CarFloats v = now.speed_mps;
  const CarFloats speed_mps = Max(v + acceleration_mps2 * soon_s, 0.5 * v);
  const CarFloats turn_rps = speed_mps * now.plan.CurvaturePerM(now.line.along_m + v * soon_s);
  return {turn_rps, speed_mps * turn_rps + now.banking_mps2};
}

// The slip angle at which an axle gives this force, while the pedals push with `push_mps2`. `spare`
// is the share of its grip that the axle has left when the car is at its limit.
inline CarFloats SlipForRad(const DrivingSituation& now, const AxleFeel<CarFloats>& axle,
                            CarFloats spare, CarFloats force_mps2, CarFloats push_mps2) {
  const CarFloats use = force_mps2 * (now.per_grip * (1 - Max(spare, 0)));
  return axle.compliance * now.per_load * force_mps2 *
         axle.Growth(Square(use) + Square(0.9 * push_mps2 * now.per_grip));
}

// The lateral acceleration that brings the car back to its line, as a damped spring of this
// frequency would. From far away it closes no faster than it can straighten up again.
CarFloats CorrectionMps2(const DrivingSituation& now, CarFloats frequency_rps) {
  constexpr double kDamping = 0.75;
  const LinePositions& line = now.line;
  const CarFloats drift_mps =
      now.speed_mps * line.heading_sin + now.given.right_mps * line.heading_cos;
  const CarFloats offset_m = line.offset_m + drift_mps * now.given.lag_s;
  const CarFloats most_mps = Min(0.4 * now.speed_mps, Root(0.2 * now.grip_mps2 * Abs(offset_m)));
  const CarFloats closing_mps =
      WithinPlusMinus(offset_m * (0.5 / kDamping) * frequency_rps, most_mps);
  return WithinPlusMinus(-2 * kDamping * frequency_rps * (drift_mps + closing_mps), now.grip_mps2);
}

// More yaw or more slip at the rear than these would be a spin, and less so for a quick car.
inline SteadyCornering CorneringFor(const DrivingSituation& now, CarFloats lateral_mps2,
                                    CarFloats push_mps2) {
  const CarFloats force_mps2 =
      WithinPlusMinus(lateral_mps2, (1.03 + 0.2 * now.car.quickness) * now.grip_mps2);
  return {force_mps2,
          WithinPlusMinus(SlipForRad(now, now.rear, -now.car.balance, force_mps2, push_mps2),
                          (0.25 + 1.4 * now.car.quickness) * now.rear.linear_slip_rad)};
}

// The force that the front gives up while the rear slides, so that the car straightens. A deep
// slide counts for no more than a moderate one, or the car would swing back too fast to be caught.
CarFloats SlideReliefMps2(const DrivingSituation& now) {
  constexpr double kSlidingSlip = 2.1;
  const CarFloats linear_rad = now.rear.linear_slip_rad;
  const CarFloats coming_rad = WithinPlusMinus(now.rear_slip_rad, 3.5 * linear_rad) +
                               (0.02 + 0.85 * now.given.lag_s) * now.sliding_rps;
  const CarFloats slide_rad = coming_rad - WithinPlusMinus(coming_rad, kSlidingSlip * linear_rad);
  const CarFloats share = Min(0.6 * now.car.quickness, 0.27) * slide_rad / linear_rad;
  return Select(slide_rad * now.rear_slip_rad > 0, now.grip_mps2 * WithinPlusMinus(share, 0.8), 0);
}

// How far the wheels turn to follow a rear that slips otherwise than it should. While the tyres are
// stiff a car straightens by itself, and with delay, following would only make it weave.
CarFloats FollowingRad(const DrivingSituation& now, CarFloats aim_rad, CarFloats yaw_error_rps,
                       CarFloats response_s, CarFloats wheelbase_s) {
  const CarFloats lag_s = now.given.lag_s;
  const CarFloats share =
      0.5 * response_s / (response_s + 0.5 * wheelbase_s + 0.6 * lag_s + now.given.sideways_lag_s);
  const CarFloats stiff_rad = Max(Abs(aim_rad), Max(0.8 * now.rear.linear_slip_rad, 0.025));
  const CarFloats coming_rad = now.rear_slip_rad + 0.35 * lag_s * now.sliding_rps;
  return share * (now.rear_slip_rad - aim_rad + 0.22 * lag_s * yaw_error_rps) +
         (1 - share) * (coming_rad - WithinPlusMinus(coming_rad, stiff_rad));
}

// Keeps the front wheels near to the way that they travel, as more slip would give no more grip.
CarFloats WithinUsefulSlip(const DrivingSituation& now, CarFloats wheel_tan) {
  const CarNumbers<CarFloats>& car = now.car;
  const ControlInputs<CarFloats>& given = now.given;
  const CarFloats travel_tan =
      (given.right_mps + car.front.arm_m * given.yaw_rate_rps) * now.per_speed -
      0.7 * given.lag_s * now.sliding_rps;
  // At a low speed, the way that they travel changes much within the delay.
  const CarFloats changing_rad = (car.front.arm_m + car.rear.arm_m) * now.grip_mps2 *
                                 Square(now.per_speed) * Min(4 * given.lag_s, 1);
  const CarFloats rolling_rad =
      (3.65 - 1.1 * car.quickness) * Max(now.front.linear_slip_rad, 0.025) + changing_rad;
  // Wheels that land nearly straight push the car alike at both ends, and so do not spin it. They
  // may be turned a little in time for the landing, lest a late car lose its line.
  const CarFloats middle_tan = Select(now.airborne, 0.4 * travel_tan, travel_tan);
  const CarFloats most_rad =
      Select(now.airborne, Select(now.flies, 0, now.front.linear_slip_rad), rolling_rad);
  return middle_tan + WithinPlusMinus(wheel_tan - middle_tan, most_rad);
}

// The trim makes up for what the estimate of the tyres has wrong.
void TrimSteering(const DrivingSituation& now, CarFloats line_mps2, CarFloats correction_mps2,
                  CarFloats response_s, CarFloats frequency_rps, ControlMemory<CarFloats>& memory) {
  const ControlInputs<CarFloats>& given = now.given;
  Approach(memory.correction_mps2, correction_mps2,
           LagGain(given.tick_s, given.lag_s + 0.5 * response_s));
  const CarFloats gain = LagGain(given.tick_s, 0.5 * given.smoothing_s);
  Approach(memory.expected_mps2[0], line_mps2 + memory.correction_mps2, gain);
  Approach(memory.expected_mps2[1], memory.expected_mps2[0], gain);
  const CarFloats shortfall_mps2 =
      Select(now.rolls && !now.airborne,
             WithinPlusMinus(memory.expected_mps2[1], 1.1 * now.grip_mps2) - given.lateral_mps2, 0);
  // It settles at three times the shortfall, and dies away when there is none.
  Approach(memory.trim_mps2, 3 * shortfall_mps2, Min(0.09 * frequency_rps * given.tick_s, 1));
  memory.trim_mps2 = WithinPlusMinus(memory.trim_mps2, 0.3 * now.grip_mps2);
}

}  // namespace

Steered SteerCars(const DrivingSituation& now, ControlMemory<CarFloats>& memory) {
  const CarNumbers<CarFloats>& car = now.car;
  const ControlInputs<CarFloats>& given = now.given;
  const CarFloats per_v = now.per_speed;
  const CarFloats wheelbase_m = car.front.arm_m + car.rear.arm_m;

  // The line is read here, where these controls take effect, and a moment after that.
  const CarFloats moment_s =
      0.1 * car.pace + 0.3 * now.speed_mps * now.per_load * now.rear.compliance;
  const CarFloats per_moment = 1 / moment_s;
  const LineDemand here = DemandOfLine(now, memory.acceleration_mps2, 0);
  const LineDemand then = DemandOfLine(now, memory.acceleration_mps2, given.lag_s);
  const LineDemand next = DemandOfLine(now, memory.acceleration_mps2, given.lag_s + moment_s);

  // A car answers the more slowly, the faster it goes and the more its tyres slip.
  const CarFloats response_s = 0.5 * now.speed_mps * now.per_load *
                               (now.front.compliance + now.rear.compliance) *
                               now.rear.Growth(Square(then.lateral_mps2 * now.per_grip));
  const CarFloats frequency_rps =
      1 / Max(0.26 * car.pace + 2.3 * given.lag_s + given.sideways_lag_s + 0.95 * response_s,
              2 * given.wheelbase_m * per_v);
  const CarFloats correction_mps2 = CorrectionMps2(now, frequency_rps);
  // The last tick's trim serves, so that the processor need not wait for this one's.
  const CarFloats extra_mps2 = correction_mps2 + memory.trim_mps2;
  TrimSteering(now, here.lateral_mps2, correction_mps2, response_s, frequency_rps, memory);
  const SteadyCornering aim_here =
      CorneringFor(now, here.lateral_mps2 + extra_mps2, memory.push_mps2);
  const SteadyCornering aim = CorneringFor(now, then.lateral_mps2 + extra_mps2, memory.push_mps2);
  const SteadyCornering aim_next =
      CorneringFor(now, next.lateral_mps2 + extra_mps2, memory.push_mps2);

  // The car must turn faster than its path for the rear's slip to grow.
  const CarFloats growing_rps =
      WithinPlusMinus(0.8 * per_moment * (aim_next.rear_rad - aim.rear_rad), now.grip_mps2 * per_v);
  const auto yaw_rps = [&](const SteadyCornering& cornering) {
    return (cornering.force_mps2 - now.banking_mps2) * per_v + growing_rps;
  };

  // The front's force also turns the car into the bend, and damps its yaw.
  const CarMask grips = now.rolls && !now.flies;
  const CarFloats loop_s = given.lag_s + given.yaw_lag_s + 0.013;
  const CarFloats yaw_error_rps = Select(grips, given.yaw_rate_rps - yaw_rps(aim_here), 0);
  const CarFloats damping_mps2 =
      -0.43 * wheelbase_m / loop_s * yaw_error_rps - 0.33 * memory.damping_mps2;
  Approach(memory.damping_mps2, damping_mps2, LagGain(given.tick_s, 0.5 * loop_s));
  const CarFloats turning_in_mps2 =
      1.2 * wheelbase_m * per_moment * (next.turn_rps - then.turn_rps);
  const CarFloats front_mps2 =
      aim.force_mps2 + turning_in_mps2 - Select(grips, SlideReliefMps2(now), 0) + damping_mps2;

  const CarFloats following_rad =
      FollowingRad(now, aim_here.rear_rad, yaw_error_rps, response_s, wheelbase_m * per_v);
  const CarFloats wheel_tan =
      wheelbase_m * per_v * (yaw_rps(aim) - 0.07 * yaw_error_rps) - aim.rear_rad -
      Select(grips, following_rad, 0) +
      SlipForRad(now, now.front, car.balance, WithinPlusMinus(front_mps2, 1.33 * now.grip_mps2),
                 memory.push_mps2);
  return {WithinUsefulSlip(now, wheel_tan), then.lateral_mps2 + correction_mps2};
}

}  // namespace trackd
