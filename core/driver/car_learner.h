// Learns a car from its driving. It compares what the controls asked with what the car did, a dozen
// times a second, and corrects the CarEstimate and the CornerTable. docs/driver.md has the method.
#pragma once

#include "core/driver/car_control.h"
#include "core/driver/corner_table.h"
#include "core/driver/filters.h"
#include "core/driver/motion_filter.h"

namespace trackd {

// What a lesson is drawn from, besides the car's own motion.
struct LessonInputs {
  const Vehicle& stated;
  const CarMotion& motion;
  Footing footing;
  double table_position = 0;
  double straying = 0;  // How far the car is off its line, where 1 is all that it may be.
  double planned_mps = 0;
  bool learns = true;  // If not, only the feel of the wheel and pedals adapts.
};

class CarLearner {
 public:
  void Start();

  // The controls that the car has just been given.
  void NoteControls(double wheel_tan, double throttle, double brake) {
    given_ = {static_cast<float>(wheel_tan), static_cast<float>(throttle),
              static_cast<float>(brake)};
  }

  // Call it on every tick that is not a repeat.
  void NoteMotion(const CarMotion& motion, const MotionSample& sample, const CarEstimate& car,
                  const Footing& footing, double noise_lag_s);

  // Whether it is time for Learn().
  bool due() const { return unlearnt_s_ >= 0.075F; }
  void Learn(const LessonInputs& inputs, CarEstimate& car, CornerTable& corners);

  // The car has needed recovery. If it was near its limit, it will be slower there next time.
  void NoteMishap(double table_position, bool learns, CarEstimate& car, CornerTable& corners);

  bool has_learnt() const { return driven_m_ > 0; }

  // What the front wheels are at now, as far as the delay tells.
  double wheel_tan() const { return applied_[kAppliedWheel]; }
  double lateral_mps2() const { return signals_.stages[1][kLateral]; }
  double push_error_mps2() const { return push_error_mps2_; }
  double lateral_smoothing_s() const { return 2 * lag_s_; }
  double front_wheel_slip() const { return signals_.stages[0][kFrontWheelSlip]; }
  double rear_wheel_slip() const { return signals_.stages[0][kRearWheelSlip]; }
  double wheel_scale(int axle) const { return wheel_scales_[axle]; }

 private:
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
    kSurface,
    kSignals,
  };

  struct Reading;

  Reading Read(const LessonInputs& inputs, const CarEstimate& car) const;
  void LearnSteering(const Reading& reading, const LessonInputs& inputs, CarEstimate& car);
  void LearnPedals(const Reading& reading, const LessonInputs& inputs, CarEstimate& car);
  void LearnGrip(const Reading& reading, const LessonInputs& inputs, CarEstimate& car,
                 CornerTable& corners);
  void LearnFromStraying(const LessonInputs& inputs, CornerTable& corners);

  std::array<float, 4> given_{};
  LagChain<4> applied_;
  LagChain<kSignals> signals_;
  float lag_s_ = 0.04;  // Of each stage of `signals_`.
  float unlearnt_s_ = 0;
  float calm_s_ = 0;  // Since the car was last disturbed.
  float has_wheels_ = 0;
  std::array<float, 2> wheel_scales_{1, 1};

  float driven_m_ = 0;
  float recent_use_ = 0;  // The most of its grip that it has used in the last few seconds.
  float recent_mps_ = 0;
  float pedal_error_ = 0;
  float grip_error_ = 0;
  float push_error_mps2_ = 0;
  float settled_ = 0;  // 1 once it has reached its line.
  RunningFit<1> arm_fit_;
  RunningFit<3> front_fit_;
  RunningFit<2> rear_fit_;
  RunningFit<5> pedal_fit_;
  RunningFit<4> grip_fit_;
  RunningFit<1> traction_fit_;
};

}  // namespace trackd
