// What the steering and the pedals of four cars are both worked out from, and those two steps.
#pragma once

#include "core/driver/control/car_control.h"

namespace trackd {

struct DrivingSituation {
  explicit DrivingSituation(const ByCar<ControlledCar*>& cars);

  // On a car at its present speed, without downforce.
  CarFloats LoadMps2(CarFloats dip_per_m) const;

  ControlInputs<CarFloats> given;
  CarNumbers<CarFloats> car;
  LinePlans plan;
  LinePositions line;

  CarFloats speed_mps;  // Never so low that an angle of slip would mean nothing,
  CarFloats per_speed;  // and its reciprocal.
  CarMask rolls;        // It goes that fast.
  CarMask airborne;
  CarMask flies;           // It will still be in the air when these controls take effect.
  CarFloats banking_mps2;  // Gravity's pull to its left.

  CarFloats grip_mps2;   // Usable, where the car will be when these controls take effect,
  CarFloats per_grip;    // and its reciprocal.
  CarFloats dared_mps2;  // The same, but less where the car has had trouble.
  CarFloats per_load;    // The grip on a level, dry road at rest, over the grip there.
  AxleFeel<CarFloats> front;
  AxleFeel<CarFloats> rear;

  CarFloats front_slip_rad;  // Positive if the tyres push to the right.
  CarFloats rear_slip_rad;
  CarFloats sliding_rps;  // How much faster the car turns than its path does.
};

struct Steered {
  CarFloats wheel_tan;     // Of the wheel angle.
  CarFloats lateral_mps2;  // What the line asks of the tyres.
};

Steered SteerCars(const DrivingSituation& now, ControlMemory<CarFloats>& memory);

// Sets the throttle and the brake. `lateral_mps2` is the steering's.
void PressPedals(const DrivingSituation& now, CarFloats lateral_mps2,
                 ControlMemory<CarFloats>& memory, ControlResult<CarFloats>& result);

// As in filters.h.
inline CarFloats WithinPlusMinus(CarFloats value, CarFloats most) {
  return Clamp(value, -most, most);
}
inline CarFloats LagGain(CarFloats tick_s, CarFloats lag_s) { return tick_s / (tick_s + lag_s); }
inline void Approach(CarFloats& value, CarFloats target, CarFloats gain) {
  const CarFloats next = value + gain * (target - value);
  value = Select(Abs(next) < 1e-15, 0, next);
}

}  // namespace trackd
