#include "core/driver/estimate/car_learner.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// Readings share their errors for about this long, so together they count as one.
constexpr double kIndependentReadingS = 0.2;

void ChangeDelayBy(CarEstimate& car, double change_s) { ChangeBy(car.delay_s, change_s, 0, 0.4); }

// Adds to an axle's linear slip, and to how much that grows from rest to a high speed.
void Soften(AxleEstimate<float>& axle, double grip_mps2, double mean_rad, double growth_rad) {
  constexpr double kMostLinearSlipRad = 0.25;
  ChangeBy(axle.slow_compliance, (mean_rad - growth_rad / 2) / grip_mps2, 0,
           kMostLinearSlipRad / grip_mps2);
  ChangeBy(axle.fast_compliance, (mean_rad + growth_rad / 2) / grip_mps2, 0,
           kMostLinearSlipRad / grip_mps2);
}

}  // namespace

//   wheel angle - drift = front arm * curvature + front compliance * force + delay * steering rate
//                 drift = rear arm * curvature - rear compliance * force
void ResponseLearner::LearnSteering(const SignalReading& now, const Vehicle& stated,
                                    bool learns_delay, CarEstimate& car) {
  const double squared_slip = std::max(now.squared_front_slip, now.squared_rear_slip);
  gripping_s_ = squared_slip > 6 ? 0 : std::min(gripping_s_ + now.elapsed_s, 1.0);
  const double squared_use = Square(now.lateral_use) + Square(now.pedal_use);
  if (gripping_s_ < 0.6 || squared_use > 0.8) return;

  // Each axle's slip should be this many linear slips.
  const double growth = now.front.Growth(squared_use) / (now.load_share * car.grip_mps2);
  const double front = now.front_mps2 * growth;
  const double rear = now.rear_mps2 * growth;
  const double front_rad = now.front.compliance * car.grip_mps2 * front;
  const double rear_rad = now.rear.compliance * car.grip_mps2 * rear;
  const double front_error =
      now.wheel_tan - now.drift - car.front.arm_m * now.curvature_per_m - front_rad;
  const double rear_error = now.drift - car.rear.arm_m * now.curvature_per_m + rear_rad;
  const double wheelbase_m = stated.wheelbase_m;
  const double turn_rad = now.curvature_per_m * wheelbase_m;
  const double noise_rad = 0.002 + 0.1 * now.noise_s;
  const double readings = kIndependentReadingS / now.elapsed_s;

  // At speed, a wrong arm looks just like a wrong compliance. So the arms are fitted only where the
  // geometry counts for more than the slip.
  const double slip_rad = std::max(std::abs(front_rad), std::abs(rear_rad));
  if (Square(now.speed_mps) * std::max(now.front.compliance, now.rear.compliance) <
          wheelbase_m / 2 &&
      std::abs(turn_rad) > 2 * slip_rad) {
    // A large error may be a slide, as under wheelspin at the launch, so it proves little by
    // itself.
    arm_fit_.Loosen(kArmDoubt, 1e-3 * now.elapsed_s);
    const double gain_m =
        wheelbase_m *
        arm_fit_.Gains({turn_rad}, readings * Square(noise_rad + slip_rad * (0.3 + squared_use)) +
                                       2 * Square(rear_error))[0];
    ChangeBy(car.rear.arm_m, gain_m * rear_error, -0.4 * wheelbase_m, 1.4 * wheelbase_m);
    ChangeBy(car.front.arm_m, gain_m * front_error, wheelbase_m / 2 - car.rear.arm_m,
             2 * wheelbase_m - car.rear.arm_m);
  }

  const double squared_dared_use = squared_use / Square(car.caution);
  if (squared_dared_use > 0.6 || squared_slip > 3) return;
  const double arm_doubt = 0.03 + std::sqrt(std::max(arm_fit_.covariance[0][0], 0.0F));
  const double variance =
      readings * Square(noise_rad + 0.04 * Square(squared_dared_use) +
                        arm_doubt * std::abs(turn_rad) + 0.03 * std::abs(front - rear));
  const double faster = now.fastness - 0.5;
  front_fit_.Loosen(kFrontDoubt, 1e-4 * now.elapsed_s);
  const auto front_gains = front_fit_.Gains(
      {front, front * faster, learns_delay ? now.wheel_rate_rps : 0},
      variance + readings * Square(now.wheel_doubt_rad / 2) + Square(front_error) / 2);
  Soften(car.front, car.grip_mps2, front_gains[0] * front_error, front_gains[1] * front_error);
  if (learns_delay) ChangeDelayBy(car, front_gains[2] * front_error);
  rear_fit_.Loosen(kRearDoubt, 1e-4 * now.elapsed_s);
  const auto rear_gains =
      rear_fit_.Gains({-rear, -rear * faster}, variance + Square(rear_error) / 2);
  Soften(car.rear, car.grip_mps2, rear_gains[0] * rear_error, rear_gains[1] * rear_error);
}

//   acceleration = throttle * min(drive, power / v) - (1 - throttle) * coasting - brake * brakes
//                  - drag * v^2
void ResponseLearner::LearnPedals(const SignalReading& now, const Vehicle& stated,
                                  bool learns_delay, bool in_wake, CarEstimate& car) {
  const double v = now.speed_mps;
  const double strain = now.has_wheels ? std::max(now.squared_front_slip, now.squared_rear_slip) / 6
                                       : (Square(now.asked_use) + Square(now.lateral_use)) / 0.8;
  // Near its top speed, a limiter may be holding the car back.
  if (strain > 1 || v > 0.94 * car.top_speed_mps) return;
  push_error_mps2_ = now.push_mps2 - now.asked_mps2;
  // A slipstream takes away some of the drag, so it teaches only while the drag hardly counts.
  if (in_wake && car.drag_per_m * v * v > 0.08 * std::abs(now.asked_mps2)) return;

  // Forces here are shares of the stated braking.
  const double per_unit = 1 / stated.braking_mps2;
  const double error = push_error_mps2_ * per_unit;
  const double engine = (car.EngineMps2(v) - car.coasting_mps2) * per_unit;
  const double brakes = car.brakes_mps2 * per_unit;
  const double by_power = RampBetween(v * car.drive_mps2 / car.power_w_per_kg, 0.8, 1.2);
  const double per_squared_speed = 4 / Square(stated.top_speed_mps);
  const double changing_per_s =
      std::abs(now.brake_rate_per_s) * brakes + std::abs(now.throttle_rate_per_s) * engine;
  const double deviation =
      0.03 + now.noise_s + 0.05 * (changing_per_s / 2 + Square(now.lateral_use) + strain);

  // An error that lasts shows that the fit is surer than it should be.
  Approach(lasting_error_, WithinPlusMinus(error, 0.15), now.elapsed_s / 2);
  pedal_fit_.Loosen(kPedalDoubt, now.elapsed_s * (1e-5 + 0.2 * Square(lasting_error_)));
  // An engine may lag for reasons of its own, so only the brake tells of the delay.
  const auto gains =
      pedal_fit_.Gains({now.throttle * engine * (1 - by_power), now.throttle * engine * by_power,
                        -now.brake * brakes, -v * v * per_squared_speed, now.throttle - 1,
                        learns_delay ? now.brake_rate_per_s * brakes : 0},
                       Square(deviation) * kIndependentReadingS / now.elapsed_s + Square(error));
  const auto scale = [&](float& value, double gain, double stated_value) {
    ChangeBy(value, value * WithinPlusMinus(gain * error, 0.3), stated_value / 20,
             stated_value * 20);
  };
  scale(car.drive_mps2, gains[0], stated.drive_mps2);
  scale(car.power_w_per_kg, gains[1], stated.power_w_per_kg);
  scale(car.brakes_mps2, gains[2], stated.braking_mps2);
  car.brakes_doubt = std::sqrt(std::max(pedal_fit_.covariance[2][2], 0.0F));
  ChangeBy(car.drag_per_m, gains[3] * push_error_mps2_ * per_squared_speed, 0, 1);
  ChangeBy(car.coasting_mps2, gains[4] * push_error_mps2_, 0, 0.2 * stated.braking_mps2);
  if (learns_delay) ChangeDelayBy(car, WithinPlusMinus(gains[5] * error, 0.01));
}

void ResponseLearner::Learn(const SignalReading& now, const Vehicle& stated, bool learns_delay,
                            bool learns_pedals, bool in_wake, CarEstimate& car) {
  push_error_mps2_ = 0;
  if (!now.steady) return;
  LearnSteering(now, stated, learns_delay, car);
  if (learns_pedals) LearnPedals(now, stated, learns_delay, in_wake, car);
}

}  // namespace trackd
