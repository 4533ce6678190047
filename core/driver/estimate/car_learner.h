// Learns a car from its driving, by correcting the CarEstimate and the CornerTable after each
// reading of its signals. docs/driver.md has the method.
#pragma once

#include "core/driver/estimate/car_signals.h"
#include "core/driver/estimate/corner_table.h"
#include "core/driver/estimate/filters.h"

namespace trackd {

// Learns how the car answers its controls while its tyres are far from their limit.
class ResponseLearner {
 public:
  void Learn(const SignalReading& now, const Vehicle& stated, bool learns_delay, bool learns_pedals,
             bool in_wake, CarEstimate& car);

  // By how much the tyres' push last exceeded what the pedals should give. Zero if not known.
  double push_error_mps2() const { return push_error_mps2_; }

 private:
  static constexpr RunningFit<1>::Numbers kArmDoubt = {0.25};  // In wheelbases.
  // An axle's linear slip, how much that grows from rest to a high speed, and the delay.
  static constexpr RunningFit<3>::Numbers kFrontDoubt = {0.04, 0.03, 0.05};
  static constexpr RunningFit<2>::Numbers kRearDoubt = {0.04, 0.03};
  // Shares of the drive, the power and the brakes; drag at half the top speed and coasting, as
  // shares of the stated braking; and the delay.
  static constexpr RunningFit<6>::Numbers kPedalDoubt = {0.5, 0.5, 0.7, 0.04, 0.02, 0.04};

  void LearnSteering(const SignalReading& now, const Vehicle& stated, bool learns_delay,
                     CarEstimate& car);
  void LearnPedals(const SignalReading& now, const Vehicle& stated, bool learns_delay, bool in_wake,
                   CarEstimate& car);

  RunningFit<1> arm_fit_{kArmDoubt};
  RunningFit<3> front_fit_{kFrontDoubt};
  RunningFit<2> rear_fit_{kRearDoubt};
  RunningFit<6> pedal_fit_{kPedalDoubt};
  float gripping_s_ = 1;     // Since the tyres last slid, up to 1.
  float lasting_error_ = 0;  // Of the pedals' fit.
  float push_error_mps2_ = 0;
};

// Where the car is on its lap, and how well it keeps to its plan there.
struct LapPlace {
  Footing footing;
  double table_position = 0;
  double straying = 0;       // How far it is off its line, where 1 is all that it may be.
  double offset_widths = 0;  // The same, to the right, in widths of the car.
  double speed_mps = 0;      // Not delayed.
  double planned_mps = 0;
  double share = 1;       // Of the grip, what its skill and its pace call for.
  bool errs = false;      // Its pace is a planted mistake.
  bool off_line = false;  // It has been told to leave the racing line.
  bool in_wake = false;
};

// Learns how much grip there is, for the car as a whole and place by place.
class GripLearner {
 public:
  void Learn(const SignalReading& now, const Vehicle& stated, const LapPlace& place,
             CarEstimate& car, CornerTable& corners);

  // The car has needed recovery. If it was near its limit, it will be slower there next time.
  void NoteMishap(double table_position, bool learns, CarEstimate& car, CornerTable& corners);
  void NoteTeleport() { recent_use_ = settled_ = 0; }

  bool has_learnt() const { return driven_m_ > 0; }

 private:
  // Shares of the grip, for itself and for downforce at a high speed; a share of the braking; and
  // the overlap.
  static constexpr RunningFit<4>::Numbers kGripDoubt = {0.3, 0.27, 0.25, 0.38};
  static constexpr RunningFit<1>::Numbers kTractionDoubt = {0.3};

  struct Evidence;

  void Weigh(const SignalReading& now, const CarEstimate& car, Evidence& evidence);
  void FitGrip(const SignalReading& now, const Evidence& evidence, const Vehicle& stated,
               const Footing& footing, CarEstimate& car);
  bool IsExcused(const SignalReading& now, const LapPlace& place);
  static bool BlamesTraffic(const SignalReading& now, const Evidence& evidence,
                            const LapPlace& place, CarEstimate& car);
  void LearnFromStraying(const SignalReading& now, const LapPlace& place, CornerTable& corners);
  static void Dare(const SignalReading& now, const Evidence& evidence, const LapPlace& place,
                   double lap_m, CarEstimate& car);
  static void CorrectPlace(const SignalReading& now, const Evidence& evidence,
                           const LapPlace& place, const CarEstimate& car, CornerTable& corners);

  RunningFit<4> grip_fit_{kGripDoubt};
  RunningFit<1> traction_fit_{kTractionDoubt};
  float lasting_error_ = 0;  // Of the grip's fit.
  float driven_m_ = 0;
  float warned_ = 0;      // 1 once the tyres have let go. It fades over minutes.
  float recent_use_ = 0;  // The most that it has lately used of the grip that it dares,
  float recent_mps_ = 0;  // and the highest speed.
  float excused_s_ = 0;   // For how long it has yet to get over a mistake or a knock.
  float settled_ = 0;     // 1 once it has reached its line.
};

}  // namespace trackd
