#include "core/driver/estimate/car_signals.h"

#include "core/geometry/scalar.h"

namespace trackd {

// While the car drives straight on, its slower wheels keep pace with the road, or slip a little if
// all are driven. If they do not, their radius is wrong, and they are ignored until it is put
// right.
void CarSignals::CheckWheels(const MotionSample& sample, const CarEstimate& car, double tick_s) {
  const double v = sample.forward_mps;
  if (applied_[kAppliedBrake] > 0.01 || calm_s_ < 0.1 || std::abs(wheel_tan()) > 0.15 ||
      v < 0.005 * car.top_speed_mps)
    return;
  const double tread_mps =
      std::min(sample.front_mps * wheel_scales_[0], sample.rear_mps * wheel_scales_[1]);
  // Once they have proved right, only wheels that seem to have stopped are doubted.
  if (wheels_right_s_ > 3) {
    if (v - tread_mps < std::max(v, LeastSlipSpeedMps(car)) / 2) return;
    wheels_right_s_ = 0;
  }
  const double slip = (tread_mps - v) / std::max(v, LeastSlipSpeedMps(car));
  if (std::abs(slip) < 0.025 && v > LeastSlipSpeedMps(car)) wheels_right_s_ += tick_s;
  const double most = 0.02 + 0.12 * std::max(0.0, signals_[kPush]) / car.grip_mps2;
  Approach(wheel_error_, WithinPlusMinus(slip - std::clamp(slip, -0.015, most), 0.5),
           LagGain(tick_s, 0.15));
  for (float& scale : wheel_scales_) ChangeBy(scale, -1.5 * tick_s * wheel_error_ * scale, 0.1, 10);
}

void CarSignals::NoteMotion(const CarMotion& motion, const MotionSample& sample,
                            const CarEstimate& car, const Footing& footing, double noise_lag_s) {
  const double tick_s = motion.tick_s;
  if (motion.restarted) {
    given_ = {};
    applied_.Reset(given_);
  } else {
    applied_.Add(given_, LagGain(tick_s, car.delay_s / 3));
  }
  if (sample.has_wheels && !sample.disturbed) CheckWheels(sample, car, tick_s);
  has_wheels_ = sample.has_wheels && std::abs(wheel_error_) < 0.03 ? 1 : 0;

  // A blow or a teleport gives accelerations that no tyre made.
  const bool jumped = sample.disturbed && !motion.airborne;
  if (jumped && !motion.restarted && calm_s_ > 0) knocked_ = 1;
  LagChain<kSignals>::Signals signals{};
  signals[kSpeed] = sample.forward_mps;
  signals[kSideways] = sample.right_mps;
  signals[kYawRate] = sample.yaw_rate_rps;
  signals[kPush] = jumped ? 0 : sample.push_mps2;
  signals[kLateral] = jumped ? 0 : sample.lateral_mps2;
  signals[kWheel] = applied_[kAppliedWheel];
  signals[kThrottle] = applied_[kAppliedThrottle];
  signals[kBrake] = applied_[kAppliedBrake];
  signals[kLoad] = jumped || noise_lag_s >= 0.02 ? footing.load_mps2 : sample.load_mps2;
  signals[kPlannedLoad] = footing.load_mps2;
  if (has_wheels_ != 0) {
    const double per_v = 1 / std::max(sample.forward_mps, LeastSlipSpeedMps(car));
    // Front wheels that are turned roll further than the car moves along its own axis.
    const double front_road_mps = sample.forward_mps * (1 + std::min(Square(wheel_tan()), 1.0) / 2);
    signals[kFrontWheelSlip] =
        WithinPlusMinus((sample.front_mps * wheel_scales_[0] - front_road_mps) * per_v, 1);
    signals[kRearWheelSlip] =
        WithinPlusMinus((sample.rear_mps * wheel_scales_[1] - sample.forward_mps) * per_v, 1);
  }
  lag_s_ = kLeastLagS + 0.6 * noise_lag_s;
  if (jumped) {
    signals_.Reset(signals);
  } else {
    signals_.Add(signals, LagGain(tick_s, lag_s_));
  }
  calm_s_ = sample.disturbed ? 0 : std::min(calm_s_ + tick_s, 10.0);
  unread_s_ = std::min(unread_s_ + tick_s, 0.2);
}

void CarSignals::ReadForces(const CarEstimate& car, const Vehicle& stated, const Footing& footing,
                            SignalReading& now) const {
  const double v = now.speed_mps;
  now.lateral_mps2 = signals_[kLateral];
  // A usual car's yaw inertia is 0.2 of its mass times its wheelbase squared.
  const double yawing_mps2 = 0.4 * stated.wheelbase_m * signals_.RateOf(kYawRate, lag_s_);
  now.front_mps2 = now.lateral_mps2 + yawing_mps2;
  now.rear_mps2 = now.lateral_mps2 - yawing_mps2;
  now.push_mps2 = signals_[kPush] + car.ResistanceMps2(v * v) + now.front_mps2 * now.wheel_tan / 2;
  now.asked_mps2 = now.throttle * car.EngineMps2(v) - now.brake * car.brakes_mps2;

  now.load_mps2 = signals_[kLoad];
  now.planned_load_mps2 = signals_[kPlannedLoad];
  now.unevenness = std::abs(now.load_mps2 * (1 / kGravityMps2) - 1) + 2 * jolt_;
  const double grip_mps2 =
      footing.surface * std::max(car.GripMps2(now.load_mps2, v * v), 0.1 * car.grip_mps2);
  now.load_share = grip_mps2 / car.grip_mps2;
  const double per_along =
      1 / (grip_mps2 * (now.push_mps2 < 0 ? car.braking_share * footing.braking
                                          : car.traction_share * footing.cornering));
  now.lateral_use = std::abs(now.lateral_mps2) / (grip_mps2 * footing.cornering);
  now.pedal_use = std::abs(now.push_mps2) * per_along;
  // Brakes that are weaker than was guessed must not be taken for wheels that lock.
  const double surely = now.asked_mps2 < 0 ? 1 / (1 + 2 * car.brakes_doubt) : 1;
  now.asked_use = std::max(std::abs(now.asked_mps2) * surely * per_along, now.pedal_use);
}

void CarSignals::ReadSlips(const CarEstimate& car, SignalReading& now) const {
  now.fastness = car.Fastness(Square(now.speed_mps));
  now.front = car.FeelOf(car.front, now.fastness);
  now.rear = car.FeelOf(car.rear, now.fastness);
  const double travel_tan = now.drift + car.front.arm_m * now.curvature_per_m;
  const double front_rad =
      std::abs(now.wheel_tan - travel_tan) / (1 + std::abs(now.wheel_tan * travel_tan));
  const double rear_rad = std::abs(car.rear.arm_m * now.curvature_per_m - now.drift);
  now.has_wheels = has_wheels_ != 0;
  const auto with_wheel_slip = [&](double sideways, Signal wheel_slip) {
    if (now.has_wheels)
      return Square(sideways) + Square(signals_[wheel_slip] / LinearWheelSlip(now.front, now.rear));
    // A tyre slips the way that it pushes. On a straight, only a pedal that gives too little tells.
    const double shortfall = std::max(0.0, now.asked_use - 1.08 * now.pedal_use - 0.03);
    const double growth = (now.lateral_use * sideways + 0.1 * (1.55 + 8 * shortfall)) /
                          (Square(now.lateral_use) + 0.1);
    return Square(sideways) + Square(now.pedal_use * growth);
  };
  now.squared_front_slip = with_wheel_slip(
      std::max(0.0, front_rad - now.wheel_doubt_rad) / now.front.linear_slip_rad, kFrontWheelSlip);
  now.squared_rear_slip = with_wheel_slip(rear_rad / now.rear.linear_slip_rad, kRearWheelSlip);
}

SignalReading CarSignals::Read(const CarEstimate& car, const Vehicle& stated,
                               const Footing& footing) {
  SignalReading now;
  now.elapsed_s = unread_s_;
  unread_s_ = 0;
  now.knocked = knocked_ != 0;
  knocked_ = 0;
  Approach(jolt_, 0, 1.5 * now.elapsed_s);
  jolt_ = std::max<double>(
      jolt_, std::abs(signals_.stages[0][kLoad] - signals_[kLoad]) * (1 / kGravityMps2));
  const double v = now.speed_mps = signals_[kSpeed];
  now.rolls = v * std::abs(v) > 0.5 * car.grip_mps2 * stated.wheelbase_m;
  now.steady = now.rolls && calm_s_ > 8 * lag_s_ && std::abs(signals_[kSideways]) < 0.6 * v;
  if (!now.steady) return now;

  now.lag_s = 3 * lag_s_;
  now.noise_s = lag_s_ - kLeastLagS;
  now.wheel_tan = signals_[kWheel];
  now.wheel_rate_rps = signals_.RateOf(kWheel, lag_s_);
  now.wheel_doubt_rad = 0.05 * std::abs(now.wheel_rate_rps) + 0.03 * std::abs(now.wheel_tan);
  now.throttle = signals_[kThrottle];
  now.throttle_rate_per_s = signals_.RateOf(kThrottle, lag_s_);
  now.brake = signals_[kBrake];
  now.brake_rate_per_s = signals_.RateOf(kBrake, lag_s_);
  now.curvature_per_m = signals_[kYawRate] / v;
  now.drift = signals_[kSideways] / v;
  ReadForces(car, stated, footing, now);
  ReadSlips(car, now);

  // Wheels that roll freely do not slip, which gives their scale exactly.
  if (now.has_wheels && std::max({now.pedal_use, now.asked_use, now.unevenness}) < 0.2 &&
      now.lateral_use < 0.3) {
    for (const int axle : {0, 1})
      wheel_scales_[axle] *=
          1 - 0.3 * now.elapsed_s * WithinPlusMinus(signals_[kFrontWheelSlip + axle], 0.03);
  }
  return now;
}

}  // namespace trackd
