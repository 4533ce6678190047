#include "core/driver/car_learner.h"

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// How far the first guesses may be out. All but the arms, the delay and the rolling resistance are
// shares of the present value, or of the grip.
constexpr RunningFit<1>::Numbers kArmDoubt = {0.25};
constexpr RunningFit<3>::Numbers kFrontDoubt = {0.04, 0.03, 0.05};
constexpr RunningFit<2>::Numbers kRearDoubt = {0.04, 0.03};
constexpr RunningFit<5>::Numbers kPedalDoubt = {0.5, 0.5, 0.7, 0.04, 0.02};
constexpr RunningFit<4>::Numbers kGripDoubt = {0.3, 0.45, 0.2, 0.5};
constexpr RunningFit<1>::Numbers kShareDoubt = {0.3};

void ChangeBy(float& value, double change, double least, double most) {
  value = std::min(std::max(value + change, least), most);
}

// Once the limit has been found, the estimate of the grip is what guards it.
void EndCaution(CarEstimate& car) {
  car.grip_mps2 *= car.caution;
  car.aero_per_m *= car.caution;
  car.caution = 1;
}

}  // namespace

// The smoothed signals, and what follows from them by the present estimate.
struct CarLearner::Reading {
  double elapsed_s;
  double speed_mps;
  double curvature_per_m;
  double drift;       // The sideways speed over the forward speed.
  double load_share;  // See DrivingSituation.
  double grip_mps2;   // With the correction for the place.
  double wheel_doubt_rad;
  double fastness;
  AxleFeel front;
  AxleFeel rear;
  double front_mps2;  // The sideways force on each axle.
  double rear_mps2;
  double push_mps2;    // The tyres' force along the car.
  double asked_mps2;   // What the pedals should have made that.
  double lateral_use;  // Shares of the usable grip, by the forces.
  double pedal_use;
  double asked_use;
  double front_slip;  // Squared, and in linear slips.
  double rear_slip;
};

void CarLearner::Start() {
  *this = {};
  arm_fit_.Reset(kArmDoubt);
  front_fit_.Reset(kFrontDoubt);
  rear_fit_.Reset(kRearDoubt);
  pedal_fit_.Reset(kPedalDoubt);
  grip_fit_.Reset(kGripDoubt);

  traction_fit_.Reset(kShareDoubt);
}

void CarLearner::NoteMotion(const CarMotion& motion, const MotionSample& sample,
                            const CarEstimate& car, const Footing& footing, double noise_lag_s) {
  const double tick_s = motion.tick_s;
  if (motion.restarted) {
    given_ = {};
    applied_.Reset(given_);
    recent_use_ = settled_ = 0;
  } else {
    applied_.Add(given_, LagGain(tick_s, car.delay_s / 3));
  }
  has_wheels_ = sample.has_wheels ? 1 : 0;
  // At a crawl, a little slip would be a large share of the speed.
  const double per_v = 1 / std::max<double>(sample.forward_mps, 0.13 * car.top_speed_mps);
  const auto wheel_slip = [&](double tread_mps, double road_mps) {
    return sample.has_wheels ? WithinPlusMinus((tread_mps - road_mps) * per_v, 1) : 0;
  };
  // Front wheels that are turned roll further than the car moves along its own axis.
  const double front_road_mps = sample.forward_mps * (1 + std::min(Square(wheel_tan()), 1.0) / 2);
  const std::array<double, kSignals> values = {
      sample.forward_mps,
      sample.right_mps,
      sample.yaw_rate_rps,
      sample.push_mps2,
      sample.lateral_mps2,
      applied_[kAppliedWheel],
      applied_[kAppliedThrottle],
      applied_[kAppliedBrake],
      wheel_slip(sample.front_mps * wheel_scales_[0], front_road_mps),
      wheel_slip(sample.rear_mps * wheel_scales_[1], sample.forward_mps),
      footing.load_mps2,
      footing.surface};
  LagChain<kSignals>::Signals signals;
  std::ranges::copy(values, signals.begin());
  lag_s_ = 0.035 + 0.6 * noise_lag_s;
  if (sample.disturbed && !motion.airborne) {
    signals[kPush] = signals[kLateral] = 0;
    signals_.Reset(signals);
  } else {
    signals_.Add(signals, LagGain(tick_s, lag_s_));
  }
  calm_s_ = sample.disturbed ? 0 : std::min(calm_s_ + tick_s, 10.0);
  unlearnt_s_ = std::min(unlearnt_s_ + tick_s, 0.2);
}

CarLearner::Reading CarLearner::Read(const LessonInputs& inputs, const CarEstimate& car) const {
  Reading now{};
  const double v = now.speed_mps = signals_[kSpeed];
  now.elapsed_s = unlearnt_s_;
  now.curvature_per_m = signals_[kYawRate] / v;
  now.drift = signals_[kSideways] / v;
  const double grip_mps2 =
      signals_[kSurface] * std::max(car.GripMps2(signals_[kLoad], v * v), 0.1 * car.grip_mps2);
  now.load_share = grip_mps2 / car.grip_mps2;
  now.grip_mps2 = grip_mps2 * inputs.footing.cornering;
  now.fastness = car.Fastness(v * v);
  now.front = car.FeelOf(car.front, now.fastness);
  now.rear = car.FeelOf(car.rear, now.fastness);
  const double lateral_mps2 = signals_[kLateral];
  const double yawing_mps2 = 0.4 * inputs.stated.wheelbase_m * signals_.RateOf(kYawRate, lag_s_);
  now.front_mps2 = lateral_mps2 + yawing_mps2;
  now.rear_mps2 = lateral_mps2 - yawing_mps2;
  now.push_mps2 =
      signals_[kPush] + car.ResistanceMps2(v * v) + now.front_mps2 * signals_[kWheel] / 2;
  now.asked_mps2 = signals_[kThrottle] * car.EngineMps2(v) - signals_[kBrake] * car.brakes_mps2;
  const double along_mps2 = now.push_mps2 < 0
                                ? car.braking_share * grip_mps2 * inputs.footing.braking
                                : car.traction_share * now.grip_mps2;
  now.lateral_use = std::abs(lateral_mps2) / now.grip_mps2;
  now.pedal_use = std::abs(now.push_mps2) / along_mps2;
  now.asked_use = std::abs(now.asked_mps2) / along_mps2;

  const double travel_tan = now.drift + car.front.arm_m * now.curvature_per_m;
  const double front_rad =
      (signals_[kWheel] - travel_tan) / (1 + std::abs(signals_[kWheel] * travel_tan));
  // While the wheels turn quickly, it is not known just where they are.
  now.wheel_doubt_rad =
      0.03 * std::abs(signals_.RateOf(kWheel, lag_s_)) + 0.03 * std::abs(signals_[kWheel]);
  const double front =
      std::max(0.0, std::abs(front_rad) - now.wheel_doubt_rad) / now.front.linear_slip_rad;
  const double rear =
      std::abs(car.rear.arm_m * now.curvature_per_m - now.drift) / now.rear.linear_slip_rad;
  const auto with_wheel_slip = [&](double sideways, Signal wheel_slip) {
    if (has_wheels_ != 0)
      return Square(sideways) + Square(signals_[wheel_slip] / LinearWheelSlip(now.front, now.rear));
    // A tyre slips the way that it pushes. On a straight, only a pedal that gives too little tells.
    const double shortfall = std::max(0.0, now.asked_use - 1.08 * now.pedal_use - 0.03);
    const double growth = (now.lateral_use * sideways + 0.1 * (1.8 + 8 * shortfall)) /
                          (Square(now.lateral_use) + 0.1);
    return Square(sideways) + Square(now.pedal_use * growth);
  };
  now.front_slip = with_wheel_slip(front, kFrontWheelSlip);
  now.rear_slip = with_wheel_slip(rear, kRearWheelSlip);
  return now;
}

// While the tyres are far from their limit,
//
//   wheel angle - drift = front arm * curvature + front compliance * force + delay * steering rate
//                 drift = rear arm * curvature - rear compliance * force
void CarLearner::LearnSteering(const Reading& now, const LessonInputs& inputs, CarEstimate& car) {
  const double use = Square(now.lateral_use) + Square(now.pedal_use);
  const double dared = use / Square(car.caution);
  const double growth = now.front.Growth(use) / (now.load_share * car.grip_mps2);
  const double front = now.front_mps2 * growth;
  const double rear = now.rear_mps2 * growth;
  const double front_rad = now.front.compliance * car.grip_mps2 * front;
  const double rear_rad = now.rear.compliance * car.grip_mps2 * rear;
  const double front_error =
      signals_[kWheel] - now.drift - car.front.arm_m * now.curvature_per_m - front_rad;
  const double rear_error = now.drift - car.rear.arm_m * now.curvature_per_m + rear_rad;
  const double wheelbase_m = inputs.stated.wheelbase_m;
  const double turn = now.curvature_per_m * wheelbase_m;
  const double noise_rad = 0.002 + 0.1 * (lag_s_ - 0.035);
  const double samples = 0.2 / now.elapsed_s;

  // At speed, a wrong arm looks just like a wrong compliance. So the arms are fitted only where the
  // geometry counts for more than the slip.
  const double slip_rad = std::max(std::abs(front_rad), std::abs(rear_rad));
  if (std::abs(turn) > 2.0 * slip_rad && use < 0.8) {
    const double gain =
        wheelbase_m *
        arm_fit_.Gains({turn}, samples * Square(noise_rad + slip_rad * (0.3 + use)))[0];
    ChangeBy(car.rear.arm_m, gain * rear_error, -0.4 * wheelbase_m, 1.4 * wheelbase_m);
    ChangeBy(car.front.arm_m, gain * front_error, 0.5 * wheelbase_m - car.rear.arm_m,
             2 * wheelbase_m - car.rear.arm_m);
  }
  if (dared > 0.6) return;

  const double deviation_rad = noise_rad + 0.04 * Square(dared) +
                               (0.03 + std::sqrt(arm_fit_.covariance[0][0])) * std::abs(turn) +
                               0.03 * std::abs(front - rear);
  const double variance = samples * Square(deviation_rad);
  const double drift_share = now.elapsed_s * 1e-4;
  const double tilt = now.fastness - 0.5;
  const auto soften = [&](AxleEstimate& axle, double mean_rad, double tilt_rad) {
    const double most = 0.25 / car.grip_mps2;
    ChangeBy(axle.slow_compliance, (mean_rad - tilt_rad / 2) / car.grip_mps2, 0, most);
    ChangeBy(axle.fast_compliance, (mean_rad + tilt_rad / 2) / car.grip_mps2, 0, most);
  };
  front_fit_.Loosen(kFrontDoubt, drift_share);
  const auto front_gains = front_fit_.Gains(
      {front, front * tilt, inputs.learns ? signals_.RateOf(kWheel, lag_s_) : 0},
      variance + samples * Square(0.5 * now.wheel_doubt_rad) + Square(front_error) / 2);
  soften(car.front, front_gains[0] * front_error, front_gains[1] * front_error);
  if (inputs.learns) ChangeBy(car.delay_s, front_gains[2] * front_error, 0, 0.4);
  rear_fit_.Loosen(kRearDoubt, drift_share);
  const auto rear_gains = rear_fit_.Gains({-rear, -rear * tilt}, variance + Square(rear_error) / 2);
  soften(car.rear, rear_gains[0] * rear_error, rear_gains[1] * rear_error);
}

// While the tyres give what is asked of them,
//
//   acceleration = throttle * min(drive, power / v) - brake * brakes - drag * v^2 - rolling
void CarLearner::LearnPedals(const Reading& now, const LessonInputs& inputs, CarEstimate& car) {
  const double v = now.speed_mps;
  if (has_wheels_ != 0 && now.pedal_use < 0.15 && now.lateral_use < 0.3) {
    for (const int axle : {0, 1})
      ChangeBy(wheel_scales_[axle], -0.3 * now.elapsed_s * signals_[kFrontWheelSlip + axle], 0.7,
               1.4);
  }
  const double strain = has_wheels_ != 0 ? std::max(now.front_slip, now.rear_slip) / 6
                                         : (Square(now.asked_use) + Square(now.lateral_use)) / 0.8;
  if (strain > 1 || v > 0.94 * car.top_speed_mps) return;
  push_error_mps2_ = now.push_mps2 - now.asked_mps2;
  const double scale_mps2 = inputs.stated.braking_mps2;
  const double engine = signals_[kThrottle] * (car.EngineMps2(v) - car.rolling_mps2) / scale_mps2;
  const double by_power = RampBetween(v * car.drive_mps2 / car.power_w_per_kg, 0.8, 1.2);
  const double per_top = 1 / Square(inputs.stated.top_speed_mps);
  const double error = (now.push_mps2 - now.asked_mps2) / scale_mps2;
  const double changing = std::abs(signals_.RateOf(kBrake, lag_s_)) * car.brakes_mps2 +
                          std::abs(signals_.RateOf(kThrottle, lag_s_)) * car.EngineMps2(v);
  const double deviation =
      0.03 + (lag_s_ - 0.035) + 0.05 * (changing / scale_mps2 + Square(now.lateral_use) + strain);
  // An error that lasts shows that the fit is surer than it should be.
  Approach(pedal_error_, error, now.elapsed_s);
  pedal_fit_.Loosen(kPedalDoubt, now.elapsed_s * (1e-5 + 0.2 * Square(pedal_error_)));
  const auto gains = pedal_fit_.Gains(
      {engine * (1 - by_power), engine * by_power, -signals_[kBrake] * car.brakes_mps2 / scale_mps2,
       -v * v * per_top * 4, signals_[kThrottle] - 1},
      Square(deviation) * 0.2 / now.elapsed_s + Square(error) / 4);
  const auto scale = [&](float& value, double gain, double stated) {
    ChangeBy(value, value * WithinPlusMinus(gain * error, 0.3), stated / 10, stated * 20);
  };
  scale(car.drive_mps2, gains[0], inputs.stated.drive_mps2);
  scale(car.power_w_per_kg, gains[1], inputs.stated.power_w_per_kg);
  scale(car.brakes_mps2, gains[2], scale_mps2);
  ChangeBy(car.drag_per_m, gains[3] * error * scale_mps2 * per_top * 4, 0, 1);
  ChangeBy(car.rolling_mps2, gains[4] * error * scale_mps2, 0, 0.2 * scale_mps2);
}

// The forces say what share of the estimated grip is in use, and the slip what share of the real
// grip. If the first is the greater, there is more grip than estimated.
void CarLearner::LearnGrip(const Reading& now, const LessonInputs& inputs, CarEstimate& car,
                           CornerTable& corners) {
  const double squared_use = Square(now.lateral_use) + Square(now.pedal_use);
  const double both = now.push_mps2 < 0 ? now.lateral_use * now.pedal_use : 0;
  const double use = std::sqrt(squared_use + 2 * car.overlap * both);
  const double v = now.speed_mps;
  const double dared = car.caution * inputs.stated.skill;
  recent_use_ = std::max<double>(use / dared, recent_use_ - 0.2 * now.elapsed_s);
  recent_mps_ = std::max<double>(v, recent_mps_ * (1 - 0.3 * now.elapsed_s));
  if (use < 0.5 * dared) return;
  const double slip = std::max(now.front_slip, now.rear_slip * 1.0) * 1.0;
  const double felt = GripUseAt(slip);
  const double error = std::max(use - felt - 0.1 * std::max(0.0, std::sqrt(slip) - 3), -0.3);
  const double sideways = Square(now.lateral_use) / squared_use;
  const bool brakes = now.push_mps2 < 0;
  const double driving = brakes ? 0 : 1 - sideways;
  if (felt > 1 && driving < 0.5) EndCaution(car);
  if (error > -0.03 && use > 0.8 * dared && driving < 0.5) {
    // A short lap must be enough too.
    ChangeBy(car.caution, std::clamp(1.5 * v / corners.length_m(), 0.03, 0.15) * now.elapsed_s, 0,
             1);
    if (v > car.tried_mps) car.tried_mps *= 1 + 0.05 * now.elapsed_s;
  }
  if (sideways > 0.8 && felt > 0.75) {
    Approach(car.balance,
             WithinPlusMinus(GripUseAt(now.rear_slip) - GripUseAt(now.front_slip), 0.4),
             0.2 * now.elapsed_s);
  }

  const double weight = Square(RampBetween(std::max(use, felt), 0.6, 1));
  if (weight == 0) return;
  const double most_rise = 0.08;
  const double step = std::clamp(error, -0.25, most_rise);
  const bool narrows = error < most_rise;
  // A crest or a dip says more about the place than about the car.
  const double uneven = 1 + Square(3.0 * (signals_[kLoad] / kGravityMps2 - 1));
  const double variance = 0.2 * uneven / (now.elapsed_s * weight);
  Approach(grip_error_, step * (1 - driving), now.elapsed_s * weight * 0.2);
  const double drift_share = now.elapsed_s * weight * (0.002 + 20.0 * Square(grip_error_));
  const double per_top = 1 / Square(0.8 * inputs.stated.top_speed_mps);
  const double share = signals_[kSurface] / now.load_share;
  grip_fit_.Loosen(kGripDoubt, drift_share);
  const auto gains = grip_fit_.Gains(
      {share * signals_[kLoad] / kGravityMps2, share * car.TriedSquared(v * v) * per_top,
       1 - sideways - driving, -both / squared_use},
      variance / std::max(Square(1 - driving), 1e-6), narrows);
  const double stated_mps2 = inputs.stated.lateral_grip_mps2;
  ChangeBy(car.aero_per_m, gains[1] * step * car.grip_mps2 * per_top, 0, 1);
  ChangeBy(car.grip_mps2, gains[0] * step * car.grip_mps2, stated_mps2 / 8, stated_mps2 * 5);
  ChangeBy(car.braking_share, gains[2] * step * car.braking_share, 0.15, 1.5);
  ChangeBy(car.overlap, gains[3] * step, 0, 0.75);
  traction_fit_.Loosen(kShareDoubt, drift_share * driving);
  const double gain =
      traction_fit_.Gains({1}, variance / std::max(Square(driving), 1e-6), narrows)[0];
  ChangeBy(car.traction_share, gain * step * car.traction_share, 0.15, 1.5);

  // A place gets more grip only once the car's own is known, and less of it lap by lap.
  const double laps = driven_m_ / std::max(corners.length_m(), 1.0);
  const double local =
      error < 0 ? (0.3 + 0.4 * std::min(Square(inputs.straying), 1.0)) * std::max(error, -0.15)
                : 0.5 * std::min(error, 0.08) * RampBetween(laps, 0.8, 1.5) / (1 + 0.1 * laps);
  const double passed = weight * local * v * now.elapsed_s * corners.entries_per_m();
  corners.Add(inputs.table_position - v * (3 * lag_s_ + 0.1) * corners.entries_per_m(),
              passed * sideways, brakes ? passed * (1 - sideways) : 0);
}

// Whatever the tyres say, a car that cannot hold its line or its braking went too fast.
void CarLearner::LearnFromStraying(const LessonInputs& inputs, CornerTable& corners) {
  const double v = signals_[kSpeed];
  if (inputs.straying < 0.3) settled_ = 1;
  if (settled_ == 0 || recent_use_ < 0.7) return;
  if (inputs.straying > 1) {
    const double change = -0.04 * unlearnt_s_ * std::min(inputs.straying - 0.5, 2.5);
    corners.AddBefore(inputs.table_position, 1.5 * v, change, change);
  }
  const double excess = inputs.motion.forward_mps / std::max(inputs.planned_mps, v / 2) - 1 - 0.03;
  if (excess > 0)
    corners.AddBefore(inputs.table_position, 1.5 * v, 0,
                      -1.0 * unlearnt_s_ * std::min(excess, 0.15));
}

void CarLearner::Learn(const LessonInputs& inputs, CarEstimate& car, CornerTable& corners) {
  const double v = signals_[kSpeed];
  push_error_mps2_ = 0;
  const bool rolls = v * v > 0.5 * car.grip_mps2 * inputs.stated.wheelbase_m;
  if (rolls && calm_s_ > 8 * lag_s_ && std::abs(signals_[kSideways]) < 0.6 * v) {
    const Reading now = Read(inputs, car);
    LearnSteering(now, inputs, car);
    LearnPedals(now, inputs, car);
    if (inputs.learns) {
      driven_m_ = std::min(driven_m_ + v * now.elapsed_s, 1e7);
      LearnGrip(now, inputs, car, corners);

      // The stated top speed is a guess too. It gives way while the car has throttle to spare.
      if (v > 0.97 * car.top_speed_mps)
        ChangeBy(car.top_speed_mps, 0.03 * v * now.elapsed_s, 0, 1e4);
    }
  }
  if (rolls && inputs.learns) LearnFromStraying(inputs, corners);
  unlearnt_s_ = 0;
}

void CarLearner::NoteMishap(double table_position, bool learns, CarEstimate& car,
                            CornerTable& corners) {
  if (learns && recent_use_ > 0.8 && settled_ != 0) {
    corners.AddBefore(table_position, 3 * recent_mps_, -0.08, -0.08);
    EndCaution(car);
  }
  recent_use_ = settled_ = calm_s_ = 0;
}

}  // namespace trackd
