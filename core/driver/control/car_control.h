// The controller: it turns a car's motion and its plan into a wheel angle and pedals, for four cars
// at once (see car_floats.h). docs/driver.md derives the formulas.
#pragma once

#include <array>
#include <span>

#include "core/driver/plan/line_plans.h"

namespace trackd {

// An advised speed or acceleration that asks for nothing.
inline constexpr float kNoAdvisedLimit = 1e6F;

// What the controller is told about a car on one tick.
template <typename Number>
struct ControlInputs {
  PoseByPlan<Number> pose;
  Number tick_s;  // These four are as in CarMotion.
  Number forward_mps;
  Number right_mps;
  Number yaw_rate_rps;
  Number lands_s;    // For how much longer it flies. Negative on the ground.
  Number lag_s;      // The car's delay, and half a tick.
  Number yaw_lag_s;  // What the smoothing of noise adds to that.
  Number sideways_lag_s;

  Number wheel_tan;  // Where the wheels should be by now.
  Number last_brake;
  Number front_wheel_slip;  // The treads' speed over the car's, less 1. Zero if not known.
  Number rear_wheel_slip;
  Number lateral_mps2;  // As measured, and smoothed over `smoothing_s`.
  Number smoothing_s;
  Number push_error_mps2;  // By how much the tyres' push exceeds what the pedals should give.

  Number advised_mps;
  Number advised_mps2;

  Number length_m;  // As stated.
  Number width_m;
  Number wheelbase_m;
};

// What it remembers from tick to tick.
template <typename Number>
struct ControlMemory {
  Number correction_mps2 = 0;                    // Delayed as the car delays it.
  std::array<Number, 2> expected_mps2 = {0, 0};  // With the line's, delayed as the measurement is.
  Number trim_mps2 = 0;
  Number damping_mps2 = 0;  // What has been asked for, and has yet to take effect.

  Number push_mps2 = 0;  // These two are what the pedals asked for, delayed as the car delays it.
  Number acceleration_mps2 = 0;
  Number advised_mps = -1;  // Negative if there was no advice.
  Number advice_rate_mps2 = 0;
  Number brake_trim_mps2 = 0;
  Number brake_cut = 0;  // The share of each pedal that is held back, as the tyres slip.
  Number throttle_cut = 0;
};

template <typename Number>
struct ControlResult {
  Number along_m;  // As in LinePositions.
  Number offset_m;
  Number load_mps2;  // These four are a Footing.
  Number surface;
  Number cornering;
  Number braking;

  Number wheel_tan;
  Number wheel_angle_rad;  // It may be beyond the lock.
  Number throttle;
  Number brake;
  Number sum;  // Of all of this and of the memory, so it is finite only if they are.
};

struct ControlledCar {
  const CarEstimate* estimate;
  const LinePlan* plan;
  ControlMemory<float>* memory;
  ControlInputs<float> inputs;
  ControlResult<float> result;
};

// Sets the cars' results, and moves their memories on.
void ControlCars(std::span<ControlledCar> cars);

}  // namespace trackd
