// Steering is worked out as a force. The line and the correction say what lateral acceleration the
// car needs. The estimate of the tyres turns that into a yaw rate and a slip angle for each axle,
// and so into a wheel angle. Feedback acts on what the car does otherwise.
//
// The feedback's gains keep a linear single-track car well damped at any speed, with up to 0.12 s
// of delay, and with tyres and a delay that are a third off their estimates.
#include "core/driver/control/car_control.h"
#include "core/driver/estimate/filters.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// The moments at which the line is read.
enum SteeringMoment { kThisMoment, kEffectiveMoment, kNextMoment, kSteeringMoments };
using ByMoment = std::array<double, kSteeringMoments>;

// What the line asks now, when these controls take effect, and `moment_s` after that.
struct LineDemand {
  double moment_s = 0;
  ByMoment turn_rps{};
  ByMoment lateral_mps2{};  // Of the tyres, so less what the banking gives.
};

// How the car should move to give that, with the correction, and within its grip.
struct SteadyCornering {
  ByMoment force_mps2{};
  ByMoment rear_rad{};
  ByMoment yaw_rps{};
};

// Turns an axle's force into its slip angle.
class TyreInverse {
 public:
  TyreInverse(const DrivingSituation& now, double push_mps2)
      : per_grip_(1 / now.grip_mps2),
        per_load_(1 / now.load_share),
        pedal_use_(Square(0.9 * push_mps2 * per_grip_)) {}

  // `spare` is the share of its grip that the axle has left when the car is at its limit.
  double SlipRad(const AxleFeel& axle, double spare, double force_mps2) const {
    const double use = force_mps2 * per_grip_ * (1 - std::max(spare, 0.0));
    return axle.compliance * force_mps2 * per_load_ * axle.Growth(Square(use) + pedal_use_);
  }

  double per_grip() const { return per_grip_; }
  double per_load() const { return per_load_; }

 private:
  double per_grip_;
  double per_load_;
  double pedal_use_;
};

LineDemand DemandOfLine(const DrivingSituation& now, double per_load, double acceleration_mps2) {
  const double v = now.speed_mps;
  LineDemand demand{0.1 * now.car.pace + 0.3 * v * per_load * now.rear.compliance};
  const ByMoment times_s = {0, now.lag_s, now.lag_s + demand.moment_s};
  for (size_t i = 0; i < kSteeringMoments; ++i) {
    const double speed_mps = std::max(v + acceleration_mps2 * times_s[i], v / 2);
    demand.turn_rps[i] = speed_mps * now.plan.CurvaturePerM(now.line.along_m + v * times_s[i]);
    demand.lateral_mps2[i] = speed_mps * demand.turn_rps[i] + kGravityMps2 * now.motion.right.y;
  }
  return demand;
}

// The lateral acceleration that brings the car back to its line, as a damped spring of this
// frequency would. From far away it closes no faster than it can straighten up again.
double CorrectionMps2(const DrivingSituation& now, double frequency_rps) {
  constexpr double kDamping = 0.75;
  const LinePosition& line = now.line;
  const double drift_mps =
      now.speed_mps * line.heading_sin + now.motion.right_mps * line.heading_cos;
  const double offset_m = line.offset_m + drift_mps * now.lag_s;
  double closing_mps =
      std::min(std::abs(offset_m) * frequency_rps * (0.5 / kDamping), 0.4 * now.speed_mps);
  const double most_squared = 0.2 * now.grip_mps2 * std::abs(offset_m);
  if (Square(closing_mps) > most_squared) closing_mps = std::sqrt(most_squared);
  return WithinPlusMinus(
      -2 * kDamping * frequency_rps * (drift_mps + std::copysign(closing_mps, offset_m)),
      now.grip_mps2);
}

SteadyCornering CorneringFor(const DrivingSituation& now, const TyreInverse& tyres,
                             const LineDemand& demand, double extra_mps2, double per_v) {
  SteadyCornering aim;
  for (size_t i = 0; i < kSteeringMoments; ++i) {
    // More yaw or more slip at the rear than these would be a spin, and less so for a quick car.
    aim.force_mps2[i] = WithinPlusMinus(demand.lateral_mps2[i] + extra_mps2,
                                        (1.03 + 0.2 * now.car.quickness) * now.grip_mps2);
    aim.rear_rad[i] = WithinPlusMinus(tyres.SlipRad(now.rear, -now.car.balance, aim.force_mps2[i]),
                                      (0.25 + 1.4 * now.car.quickness) * now.rear.linear_slip_rad);
  }
  // The car must turn faster than its path for the rear's slip to grow.
  const double growing_rps = WithinPlusMinus(
      0.8 * (aim.rear_rad[kNextMoment] - aim.rear_rad[kEffectiveMoment]) / demand.moment_s,
      now.grip_mps2 * per_v);
  for (size_t i = 0; i < kSteeringMoments; ++i)
    aim.yaw_rps[i] = (aim.force_mps2[i] - kGravityMps2 * now.motion.right.y) * per_v + growing_rps;
  return aim;
}

// The force that the front gives up while the rear slides, so that the car straightens. A deep
// slide counts for no more than a moderate one, or the car would swing back too fast to be caught.
double SlideReliefMps2(const DrivingSituation& now) {
  constexpr double kSlidingSlip = 2.1;
  const double coming_rad = WithinPlusMinus(now.rear_slip_rad, 3.5 * now.rear.linear_slip_rad) +
                            (0.02 + 0.85 * now.lag_s) * now.sliding_rps;
  const double slide_rad =
      coming_rad - WithinPlusMinus(coming_rad, kSlidingSlip * now.rear.linear_slip_rad);
  if (slide_rad * now.rear_slip_rad <= 0) return 0;
  return now.grip_mps2 *
         WithinPlusMinus(
             std::min(0.27, 0.6 * now.car.quickness) * slide_rad / now.rear.linear_slip_rad, 0.8);
}

// How far the wheels turn to follow a rear that slips otherwise than it should. While the tyres are
// stiff a car straightens by itself, and with delay, following would only make it weave.
double FollowingRad(const DrivingSituation& now, double aim_rad, double yaw_error_rps,
                    double response_s, double wheelbase_s) {
  const double share =
      0.5 * response_s / (response_s + wheelbase_s / 2 + 0.6 * now.lag_s + now.sideways_lag_s);
  const double stiff_rad = std::max({std::abs(aim_rad), 0.8 * now.rear.linear_slip_rad, 0.025});
  const double coming_rad = now.rear_slip_rad + 0.35 * now.lag_s * now.sliding_rps;
  return share * (now.rear_slip_rad - aim_rad + 0.22 * now.lag_s * yaw_error_rps) +
         (1 - share) * (coming_rad - WithinPlusMinus(coming_rad, stiff_rad));
}

// Keeps the front wheels near to the way that they travel, as more slip would give no more grip.
double WithinUsefulSlip(const DrivingSituation& now, double wheel_tan, double per_v) {
  const CarEstimate& car = now.car;
  const double travel_tan =
      (now.motion.right_mps + car.front.arm_m * now.motion.yaw_rate_rps) * per_v -
      0.7 * now.lag_s * now.sliding_rps;
  // Wheels that land nearly straight push the car alike at both ends, and so do not spin it.
  if (now.flies) return 0.4 * travel_tan;
  // They may be turned a little in time for the landing, lest a late car lose its line.
  if (now.motion.airborne)
    return 0.4 * travel_tan +
           WithinPlusMinus(wheel_tan - 0.4 * travel_tan, now.front.linear_slip_rad);
  // At a low speed, the way that they travel changes much within the delay.
  const double changing_rad = (car.front.arm_m + car.rear.arm_m) * now.grip_mps2 * Square(per_v) *
                              std::min(1.0, 4 * now.lag_s);
  const double most_rad =
      (3.65 - 1.1 * car.quickness) * std::max(now.front.linear_slip_rad, 0.025) + changing_rad;
  return travel_tan + WithinPlusMinus(wheel_tan - travel_tan, most_rad);
}

}  // namespace

// The trim makes up for what the estimate of the tyres has wrong.
void SteeringControl::Trim(const DrivingSituation& now, double line_mps2, double correction_mps2,
                           double response_s, double frequency_rps) {
  const double tick_s = now.motion.tick_s;
  Approach(correction_mps2_, correction_mps2, LagGain(tick_s, now.lag_s + response_s / 2));
  const double gain = LagGain(tick_s, now.smoothing_s / 2);
  Approach(expected_mps2_[0], line_mps2 + correction_mps2_, gain);
  Approach(expected_mps2_[1], expected_mps2_[0], gain);
  const double shortfall_mps2 =
      now.rolls && !now.motion.airborne
          ? WithinPlusMinus(expected_mps2_[1], 1.1 * now.grip_mps2) - now.lateral_mps2
          : 0;
  // It settles at three times the shortfall, and dies away when there is none.
  Approach(trim_mps2_, 3 * shortfall_mps2, std::min(0.09 * frequency_rps * tick_s, 1.0));
  trim_mps2_ = WithinPlusMinus(trim_mps2_, 0.3 * now.grip_mps2);
}

SteeringControl::Result SteeringControl::Steer(const DrivingSituation& now, double push_mps2,
                                               double acceleration_mps2) {
  const CarEstimate& car = now.car;
  const double per_v = 1 / now.speed_mps;
  const double wheelbase_m = car.front.arm_m + car.rear.arm_m;
  const TyreInverse tyres(now, push_mps2);
  const LineDemand demand = DemandOfLine(now, tyres.per_load(), acceleration_mps2);

  // A car answers the more slowly, the faster it goes and the more its tyres slip.
  const double growth =
      now.rear.Growth(Square(demand.lateral_mps2[kEffectiveMoment] * tyres.per_grip()));
  const double response_s =
      now.speed_mps * tyres.per_load() * growth * (now.front.compliance + now.rear.compliance) / 2;
  const double frequency_rps =
      1 / std::max(0.26 * car.pace + 2.3 * now.lag_s + now.sideways_lag_s + 0.95 * response_s,
                   2 * now.stated.wheelbase_m * per_v);
  const double correction_mps2 = CorrectionMps2(now, frequency_rps);
  // The last tick's trim serves, so that the processor need not wait for this one's.
  const SteadyCornering aim = CorneringFor(now, tyres, demand, correction_mps2 + trim_mps2_, per_v);
  Trim(now, demand.lateral_mps2[kThisMoment], correction_mps2, response_s, frequency_rps);

  // The front's force also turns the car into the bend, and damps its yaw.
  const bool grips = now.rolls && !now.flies;
  const double loop_s = now.lag_s + now.yaw_lag_s + 0.013;
  const double yaw_error_rps = grips ? now.motion.yaw_rate_rps - aim.yaw_rps[kThisMoment] : 0;
  const double damping_mps2 = -0.43 * wheelbase_m / loop_s * yaw_error_rps - 0.33 * damping_mps2_;
  Approach(damping_mps2_, damping_mps2, LagGain(now.motion.tick_s, loop_s / 2));
  const double turning_in_mps2 = 1.2 * wheelbase_m / demand.moment_s *
                                 (demand.turn_rps[kNextMoment] - demand.turn_rps[kEffectiveMoment]);
  const double front_mps2 = aim.force_mps2[kEffectiveMoment] + turning_in_mps2 + damping_mps2 -
                            (grips ? SlideReliefMps2(now) : 0);

  double wheel_tan =
      wheelbase_m * per_v * (aim.yaw_rps[kEffectiveMoment] - 0.07 * yaw_error_rps) -
      aim.rear_rad[kEffectiveMoment] +
      tyres.SlipRad(now.front, car.balance, WithinPlusMinus(front_mps2, 1.33 * now.grip_mps2));
  if (grips)
    wheel_tan -= FollowingRad(now, aim.rear_rad[kThisMoment], yaw_error_rps, response_s,
                              wheelbase_m * per_v);
  return {WithinUsefulSlip(now, wheel_tan, per_v),
          demand.lateral_mps2[kEffectiveMoment] + correction_mps2};
}

}  // namespace trackd
