#include "core/driver/car_control.h"
#include "core/driver/filters.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// Holds back more of a pedal while `excess` is positive, and gives it back while it is negative.
// Returns the share of the pedal that is left.
double EasePedal(float& cut, double excess, const DrivingSituation& now) {
  excess = std::clamp(excess, -1.0, 2.0);
  const double rate_per_s = 0.189 / (now.lag_s + 0.04);
  cut = std::clamp(cut + now.motion.tick_s * rate_per_s * excess, 0.0, 0.8);
  return std::max(0.0, 1 - cut - 0.182 * std::max(0.0, excess));
}

}  // namespace

// The acceleration that reaches the plan's speed a moment after these controls take effect.
double PedalControl::WantedMps2(const DrivingSituation& now, double lateral_mps2,
                                double advised_mps) {
  const double v = now.motion.forward_mps;
  const double then_mps = v + acceleration_mps2_ * now.lag_s;
  const double moment_s = 0.249 + 0.668 * now.lag_s;
  // If the steering asks for more grip than there is, only a lower speed will hold the line.
  const double most_mps2 = 1.09 * now.grip_mps2;
  const auto toward = [&](double time_s) {
    const double ahead_m = std::max(v, 0.0) * (now.lag_s + time_s);
    return (std::sqrt(now.plan.SquaredSpeed(now.line.along_m + ahead_m)) - then_mps) / time_s;
  };
  double wanted_mps2 = toward(moment_s);
  wanted_mps2 =
      std::min(wanted_mps2, (wanted_mps2 + toward(moment_s / 2)) / 2 + 0.05 * now.grip_mps2);
  if (std::abs(lateral_mps2) > most_mps2 && v >= now.speed_mps)
    wanted_mps2 = std::min(wanted_mps2, 1.72 * (most_mps2 - std::abs(lateral_mps2)));
  if (!(advised_mps < 1e6)) {
    advised_mps_ = -1;
    advice_rate_mps2_ = 0;
    return wanted_mps2;
  }

  // Traffic's advice is a braking curve, which the car would lag behind without its slope.
  const double tick_s = now.motion.tick_s;
  if (advised_mps_ >= 0 && tick_s > 0) {
    const double rate_mps2 =
        WithinPlusMinus((advised_mps - advised_mps_) / tick_s, 2 * now.grip_mps2);
    Approach(advice_rate_mps2_, rate_mps2, LagGain(tick_s, 0.1));
  }
  advised_mps_ = advised_mps;
  const double soon_mps = advised_mps + std::min(0.0F, advice_rate_mps2_) * (now.lag_s + moment_s);
  return std::min(wanted_mps2, (soon_mps - then_mps) / moment_s);
}

void PedalControl::Press(const DrivingSituation& now, double lateral_mps2, double advised_mps,
                         Controls& controls) {
  const CarEstimate& car = now.car;
  const double v = now.motion.forward_mps;
  const double resistance_mps2 =
      car.ResistanceMps2(v * v) + kGravityMps2 * now.motion.forward.y +
      std::min(std::abs(now.lateral_mps2 * (now.front_slip_rad + now.rear_slip_rad)) / 2,
               0.15 * now.grip_mps2);
  const double braking_error_mps2 = controls.brake > 0 && brake_cut_ == 0 ? now.push_error_mps2 : 0;
  Approach(trim_mps2_, WithinPlusMinus(braking_error_mps2, 0.3 * now.grip_mps2),
           LagGain(now.motion.tick_s, 0.4));
  double push_mps2 = WantedMps2(now, lateral_mps2, advised_mps) + resistance_mps2;

  // Steering has the first call on the grip, and the pedals get what the friction ellipse leaves.

  const double per_wheel_slip = 1 / LinearWheelSlip(now.front, now.rear);
  const bool rolls = v >= now.speed_mps;
  const double rear_slip = rolls ? Square(now.rear_slip_rad / now.rear.linear_slip_rad) : 0;
  const double use = std::max({Square(lateral_mps2 / now.grip_mps2),
                               1.0 * Square(now.lateral_mps2 / now.grip_mps2),
                               0.858 * rear_slip / (1 + 0.75 * rear_slip)});
  const double locking =
      std::max(0.0, -std::min(now.front_wheel_slip, now.rear_wheel_slip)) * per_wheel_slip;
  const double spinning =
      std::max(0.0, std::max(now.front_wheel_slip, now.rear_wheel_slip)) * per_wheel_slip;
  const double rear_excess =
      std::sqrt(rear_slip + Square(now.rear_wheel_slip * per_wheel_slip)) - 2.38;
  const double brake_left = EasePedal(
      brake_cut_,
      push_mps2 < 0
          ? std::max(std::sqrt(Square(locking) + 0.15 * (rolls ? Square(now.front_slip_rad /
                                                                        now.front.linear_slip_rad)
                                                               : 0)) -
                         2.5,
                     rear_excess - 0.271)
          : -1,
      now);
  const double throttle_left =
      EasePedal(throttle_cut_, push_mps2 > 0 ? std::max(spinning - 2.46, rear_excess) : -1, now);
  controls.throttle = controls.brake = 0;
  if (push_mps2 > 0) {
    const double engine_mps2 = car.EngineMps2(v);
    const double traction_mps2 =
        car.traction_share * now.dared_mps2 * std::sqrt(std::max(1.28 - use, 0.0));
    push_mps2 = std::min({push_mps2, engine_mps2, std::max(traction_mps2, resistance_mps2)}) *
                throttle_left;
    controls.throttle = push_mps2 / engine_mps2;
  } else {
    // A car that is far too fast must slow down, even if that takes it off its line.
    const double lateness =
        std::max(0.0, v * v / std::max(now.plan.SquaredSpeed(now.line.along_m), 1e-6) - 1.1) / 2;
    const double tyres_mps2 = car.braking_share * now.line.footing.braking /
                              now.line.footing.cornering * now.dared_mps2 *
                              std::max(BrakingLeft(std::sqrt(use), car.overlap, 1.17),
                                       std::min(0.3 + 1.5 * lateness, 0.75));
    push_mps2 = -std::min<double>({-push_mps2, tyres_mps2, car.brakes_mps2}) * brake_left;
    controls.brake = std::clamp(
        (std::min<double>(trim_mps2_, -push_mps2) - push_mps2) / car.brakes_mps2, 0.0, 1.0);
  }
  if (now.motion.airborne) {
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
