#include "core/driver/car_control.h"
#include "core/driver/filters.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// The lateral acceleration that brings the car back to its line, as a damped spring of this
// frequency would. From far away it closes no faster than it can straighten up again.
double CorrectionMps2(const DrivingSituation& now, double frequency_rps) {
  const double damping = 0.868;
  const LinePosition& line = now.line;
  const double drift_mps =
      now.speed_mps * line.heading_sin + now.motion.right_mps * line.heading_cos;
  const double offset_m = line.offset_m + drift_mps * now.lag_s;
  double closing_mps =
      std::min(std::abs(offset_m) * frequency_rps / (2 * damping), 0.4 * now.speed_mps);
  const double most_squared = 0.2 * now.grip_mps2 * std::abs(offset_m);
  if (Square(closing_mps) > most_squared) closing_mps = std::sqrt(most_squared);
  return WithinPlusMinus(
      -2 * damping * frequency_rps * (drift_mps + std::copysign(closing_mps, offset_m)),
      now.grip_mps2);
}

}  // namespace

SteeringControl::Result SteeringControl::Steer(const DrivingSituation& now, double push_mps2,
                                               double acceleration_mps2) {
  const CarEstimate& car = now.car;
  const CarMotion& motion = now.motion;
  const double v = now.speed_mps;
  const double per_v = 1 / v;
  const double wheelbase_m = car.front.arm_m + car.rear.arm_m;
  const double per_grip = 1 / now.grip_mps2;
  const double per_load = 1 / now.load_share;
  const double gravity_mps2 = kGravityMps2 * motion.right.y;
  const double pedal_use = Square(0.678 * push_mps2 * per_grip);

  // The line now, when these controls take effect, and a moment after that.
  const double moment_s = 0.114 + 0.26 * v * per_load * now.rear.compliance;
  const std::array<double, 3> times_s = {0, now.lag_s, now.lag_s + moment_s};
  std::array<double, 3> turn_rps{};
  std::array<double, 3> lateral_mps2{};
  for (size_t i = 0; i < times_s.size(); ++i) {
    const double speed_mps = std::max(v + acceleration_mps2 * times_s[i], v / 2);
    turn_rps[i] = speed_mps * now.plan.CurvaturePerM(now.line.along_m + v * times_s[i]);
    lateral_mps2[i] = speed_mps * turn_rps[i] + gravity_mps2;
  }

  // A car answers the more slowly, the faster it goes and the more its tyres slip.
  const double growth = now.rear.Growth(Square(lateral_mps2[1] * per_grip));
  const double response_s =
      v * per_load * growth * (now.front.compliance + now.rear.compliance) / 2;
  const double frequency_rps =
      std::min(1 / (0.234 + 2.51 * now.lag_s + now.sideways_lag_s + 0.356 * response_s),
               v / (2 * now.stated.wheelbase_m));
  const double correction_mps2 = CorrectionMps2(now, frequency_rps);

  // The trim makes up for what the estimate of the tyres has wrong.
  const double tick_s = motion.tick_s;
  Approach(correction_mps2_, correction_mps2, LagGain(tick_s, now.lag_s + response_s / 2));
  const double gain = LagGain(tick_s, now.smoothing_s / 2);
  Approach(expected_mps2_[0], lateral_mps2[0] + correction_mps2_, gain);
  Approach(expected_mps2_[1], expected_mps2_[0], gain);
  const double shortfall_mps2 =
      WithinPlusMinus(expected_mps2_[1], 1.1 * now.grip_mps2) - now.lateral_mps2;
  const bool rolls = motion.forward_mps >= v && !motion.airborne;
  trim_mps2_ =
      WithinPlusMinus(trim_mps2_ + tick_s * frequency_rps *
                                       ((rolls ? 0.321 * shortfall_mps2 : 0) - 0.0818 * trim_mps2_),
                      0.3 * now.grip_mps2);
  const double extra_mps2 = correction_mps2 + trim_mps2_;

  // What the car should be doing, within its grip: more yaw than that would be a spin.
  const auto slip_rad = [&](const AxleFeel& axle, double spare, double force_mps2) {
    return axle.compliance * force_mps2 * per_load *
           axle.Growth(Square(force_mps2 * per_grip * (1 - spare)) + pedal_use);
  };
  std::array<double, 3> force_mps2{};
  std::array<double, 3> rear_rad{};
  for (size_t i = 0; i < times_s.size(); ++i) {
    force_mps2[i] = WithinPlusMinus(lateral_mps2[i] + extra_mps2, 1.19 * now.grip_mps2);
    rear_rad[i] = WithinPlusMinus(slip_rad(now.rear, std::max(0.0F, -car.balance), force_mps2[i]),
                                  1.79 * now.rear.linear_slip_rad);
  }
  const double rear_rate_rps =
      WithinPlusMinus(0.817 * (rear_rad[2] - rear_rad[1]) / moment_s, 1.23 * now.grip_mps2 * per_v);
  const auto yaw_rps = [&](size_t i) {
    return (force_mps2[i] - gravity_mps2) * per_v + rear_rate_rps;
  };

  // The front tyres' force also damps the yaw, and gives way while the rear slides.
  const double loop_s = now.lag_s + now.yaw_lag_s + 0.0074;
  const double yaw_error_rps = rolls ? motion.yaw_rate_rps - yaw_rps(0) : 0;
  const double coming_rad = now.rear_slip_rad + (0.0217 + 0.761 * now.lag_s) * now.sliding_rps;
  const double most_rear_rad = 2.26 * now.rear.linear_slip_rad;
  const double slide_rad = rolls && coming_rad * now.rear_slip_rad > 0
                               ? coming_rad - WithinPlusMinus(coming_rad, most_rear_rad)
                               : 0;
  const double damping_mps2 = -0.636 * wheelbase_m * yaw_error_rps / loop_s - 0.532 * damping_mps2_;
  Approach(damping_mps2_, damping_mps2, LagGain(tick_s, loop_s / 2));
  const double turning_in_mps2 = 0.999 * wheelbase_m * (turn_rps[2] - turn_rps[1]) / moment_s;
  const double front_mps2 =
      force_mps2[1] + turning_in_mps2 + damping_mps2 -
      now.grip_mps2 * WithinPlusMinus(0.215 * slide_rad / now.rear.linear_slip_rad, 0.634);
  const double front_rad = slip_rad(now.front, std::max(0.0F, car.balance),
                                    WithinPlusMinus(front_mps2, 1.29 * now.grip_mps2));

  // The wheels point that far from where the front axle should go, and partly from where it does
  // go.
  const double following = std::min(
      1.0, 1.1 * response_s /
               (response_s + wheelbase_m * per_v / 2 + 0.593 * now.lag_s + now.sideways_lag_s));
  double wheel_tan =
      wheelbase_m * (yaw_rps(1) - 0.143 * yaw_error_rps) * per_v - rear_rad[1] + front_rad;
  if (rolls) {
    wheel_tan -=
        following * (now.rear_slip_rad - rear_rad[0] + 0.178 * now.lag_s * yaw_error_rps) +
        (1 - following) *
            (now.rear_slip_rad - WithinPlusMinus(now.rear_slip_rad, std::max(most_rear_rad, 0.05)));
  }

  // More slip than this gives the front tyres no more grip.
  const double travel_tan = (motion.right_mps + car.front.arm_m * motion.yaw_rate_rps) * per_v -
                            1.19 * now.lag_s * now.sliding_rps;
  const double most_rad =
      3.2 * std::max(now.front.linear_slip_rad, 0.025) +
      2.0 * wheelbase_m * now.grip_mps2 * Square(per_v) * std::min(1.0, 4 * now.lag_s);
  wheel_tan =
      travel_tan + WithinPlusMinus(wheel_tan - travel_tan, motion.airborne ? 0.02 : most_rad);
  return {wheel_tan, lateral_mps2[1] + correction_mps2};
}

}  // namespace trackd
