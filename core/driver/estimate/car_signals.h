// The car's motion and its controls, delayed and smoothed alike so that they can be compared. The
// driver learns from a reading of them about a dozen times a second.
#pragma once

#include <array>

#include "core/driver/estimate/car_estimate.h"
#include "core/driver/estimate/filters.h"
#include "core/driver/estimate/motion_filter.h"

namespace trackd {

// At a crawl, a little slip would be a large share of the speed, so it is measured against this.
inline double LeastSlipSpeedMps(const CarEstimate& car) { return 0.13 * car.top_speed_mps; }

// The signals at one time, and what follows from them by the present estimate of the car.
struct SignalReading {
  double elapsed_s = 0;  // Since the last reading.
  double speed_mps = 0;
  bool rolls = false;    // It is fast enough for its slip to mean something.
  bool knocked = false;  // Something has hit it since the last reading.
  bool steady = false;   // It has not lately spun, flown or hit anything. Else the rest is unset.
  double lag_s = 0;      // By how much the signals are late,
  double noise_s = 0;    // and how much of that is for the noise in its reports.

  double wheel_tan = 0;
  double wheel_rate_rps = 0;
  double wheel_doubt_rad = 0;  // How far the wheels may be from where they should be.
  double throttle = 0;
  double throttle_rate_per_s = 0;
  double brake = 0;
  double brake_rate_per_s = 0;

  double curvature_per_m = 0;
  double drift = 0;  // The sideways speed over the forward speed.
  double lateral_mps2 = 0;
  double front_mps2 = 0;  // That force at each axle.
  double rear_mps2 = 0;
  double push_mps2 = 0;   // The tyres' force along the car,
  double asked_mps2 = 0;  // and what the pedals should have made it.

  double load_mps2 = 0;  // As measured, without downforce,
  double planned_load_mps2 = 0;
  double unevenness = 0;  // and how far it is or has lately been from level ground's, in g.
  double load_share = 0;  // The grip here, as a share of the grip on a level, dry road at rest.
  double fastness = 0;
  AxleFeel<double> front;
  AxleFeel<double> rear;

  // Shares of the usable grip, by the forces.
  double lateral_use = 0;
  double pedal_use = 0;
  double asked_use = 0;  // What the pedals have surely asked for.

  // In linear slips, sideways and along together.
  bool has_wheels = false;
  double squared_front_slip = 0;
  double squared_rear_slip = 0;
};

class CarSignals {
 public:
  // The controls that the car has just been given.
  void NoteControls(double wheel_tan, double throttle, double brake) {
    given_ = {static_cast<float>(wheel_tan), static_cast<float>(throttle),
              static_cast<float>(brake)};
  }

  // Call it on every tick that is not a repeat.
  void NoteMotion(const CarMotion& motion, const MotionSample& sample, const CarEstimate& car,
                  const Footing& footing, double noise_lag_s);

  // The next few readings are not steady.
  void Disturb() { calm_s_ = 0; }

  // Whether it is time to Read().
  bool due() const { return unread_s_ >= 0.075F; }
  SignalReading Read(const CarEstimate& car, const Vehicle& stated, const Footing& footing);

  // These are for the controller, and are smoothed less.
  double wheel_tan() const { return applied_[kAppliedWheel]; }
  double lateral_mps2() const { return signals_.stages[1][kLateral]; }
  double lateral_smoothing_s() const { return 2 * lag_s_; }
  double front_wheel_slip() const { return signals_.stages[0][kFrontWheelSlip]; }
  double rear_wheel_slip() const { return signals_.stages[0][kRearWheelSlip]; }

 private:
  static constexpr float kLeastLagS = 0.035;

  enum Applied { kAppliedWheel, kAppliedThrottle, kAppliedBrake };
  enum Signal {
    kSpeed,
    kSideways,
    kYawRate,
    kPush,
    kLateral,
    kWheel,
    kThrottle,
    kBrake,
    kFrontWheelSlip,
    kRearWheelSlip,
    kLoad,
    kPlannedLoad,
    kSignals,
  };

  void CheckWheels(const MotionSample& sample, const CarEstimate& car, double tick_s);
  void ReadForces(const CarEstimate& car, const Vehicle& stated, const Footing& footing,
                  SignalReading& now) const;
  void ReadSlips(const CarEstimate& car, SignalReading& now) const;

  std::array<float, 4> given_{};  // By Applied, and one more to fill a processor's vector.
  LagChain<4> applied_;           // The same, after the car's delay.
  LagChain<kSignals> signals_;
  float lag_s_ = kLeastLagS;  // Of each stage of `signals_`.
  float unread_s_ = 0;
  float calm_s_ = 0;  // Since the car was last disturbed.
  float knocked_ = 0;
  float jolt_ = 0;  // The most that the load has lately changed in a moment, in g.

  float has_wheels_ = 0;                     // 1 if their speeds are reported, and are believed.
  std::array<float, 2> wheel_scales_{1, 1};  // Of the front's and the rear's speeds.
  float wheel_error_ = 0;                    // The share by which those are still wrong.
  float wheels_right_s_ = 0;                 // For how long they have been right.
};

}  // namespace trackd
