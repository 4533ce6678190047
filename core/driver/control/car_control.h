// The controller: it turns a car's place on its plan into a wheel angle and pedals.
// docs/driver.md derives the formulas.
#pragma once

#include <array>

#include "core/driver/estimate/car_estimate.h"
#include "core/driver/estimate/car_motion.h"
#include "core/driver/plan/line_plan.h"

namespace trackd {

// What one tick's steering and pedals are worked out from.
struct DrivingSituation {
  const Vehicle& stated;
  const CarEstimate& car;
  const CarMotion& motion;
  const LinePlan& plan;
  LinePosition line;
  double speed_mps = 0;  // Never so low that an angle of slip would mean nothing.
  bool rolls = false;    // It goes that fast.
  bool flies = false;    // It will still be in the air when these controls take effect.
  double lag_s = 0;      // The car's delay, and half a tick.
  double yaw_lag_s = 0;  // What the smoothing of noise adds to that.
  double sideways_lag_s = 0;

  double grip_mps2 = 0;   // Usable, where the car will be when these controls take effect.
  double dared_mps2 = 0;  // The same, but less where the car has had trouble.
  double load_share = 1;  // That grip, as a share of the grip on a level, dry road at rest.
  AxleFeel front;
  AxleFeel rear;

  double front_slip_rad = 0;  // Positive if the tyres push to the right.
  double rear_slip_rad = 0;
  double sliding_rps = 0;       // How much faster the car turns than its path does.
  double front_wheel_slip = 0;  // The treads' speed over the car's, less 1. Zero if not known.
  double rear_wheel_slip = 0;
  double lateral_mps2 = 0;  // As measured, and smoothed over `smoothing_s`.
  double smoothing_s = 0;
  double push_error_mps2 = 0;  // By how much the tyres' push exceeds what the pedals should give.
};

class SteeringControl {
 public:
  struct Result {
    double wheel_tan = 0;     // Of the wheel angle.
    double lateral_mps2 = 0;  // What the line asks of the tyres.
  };

  // The last two are what the pedals lately asked for.
  Result Steer(const DrivingSituation& now, double push_mps2, double acceleration_mps2);

 private:
  void Trim(const DrivingSituation& now, double line_mps2, double correction_mps2,
            double response_s, double frequency_rps);

  float correction_mps2_ = 0;             // Delayed as the car delays it.
  std::array<float, 2> expected_mps2_{};  // With the line's, delayed as the measurement is.
  float trim_mps2_ = 0;
  float damping_mps2_ = 0;  // What has been asked for, and has yet to take effect.
};

class PedalControl {
 public:
  // `controls` has the last tick's pedals, and gets this one's. `lateral_mps2` is the steering's.
  // `advised_mps` and `most_mps2` are the DrivingAdvice's, and may be infinite.
  void Press(const DrivingSituation& now, double lateral_mps2, double advised_mps, double most_mps2,
             Controls& controls);

  double push_mps2() const { return push_mps2_; }
  double acceleration_mps2() const { return acceleration_mps2_; }

 private:
  double WantedMps2(const DrivingSituation& now, double lateral_mps2, double advised_mps);
  double AdvisedSoonMps(const DrivingSituation& now, double advised_mps, double soon_s);

  float push_mps2_ = 0;  // These two are what was asked, delayed as the car delays it.
  float acceleration_mps2_ = 0;
  float advised_mps_ = -1;  // Negative if there was no advice.
  float advice_rate_mps2_ = 0;
  float brake_trim_mps2_ = 0;
  float brake_cut_ = 0;  // The share of each pedal that is held back, as the tyres slip.
  float throttle_cut_ = 0;
};

}  // namespace trackd
