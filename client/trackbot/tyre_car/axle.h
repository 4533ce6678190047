// One axle of the tyre car: how its wheels spin, and the force that its tyres get from slipping.
//
// Slip along and across the wheel are each divided by the slip at which they peak, and combined:
//
//   s    = hypot((tread - along) / (peak_ratio |along|), across / (peak_angle |along|))
//   f(s) = 1 - (1 - s)^3                                    up to the peak, as in the brush model
//   f(s) = sliding + (1 - sliding) / (1 + ((s - 1) / 2)^2)  beyond it
//
// The force is f(s) of the tyres' limit, in the direction of the slip. So a wheel that spins or
// locks has little left for cornering. Forces are per kilogram of the whole car.
#pragma once

namespace trackd {

struct Tyre {
  double peak_slip_ratio = 0.1;
  double peak_slip_angle = 0.12;  // Its tangent.
  double sliding_grip = 0.8;      // What is left of the peak in a full slide.
};

// What acts on an axle for one step.
struct AxleInputs {
  double along_mps = 0;   // The hub's velocity, the way that the wheels point,
  double across_mps = 0;  // and to their right.
  double drive_mps2 = 0;  // Torques, as forces at the tread. The drive is negative in reverse.
  double brake_mps2 = 0;
  double most_along_mps2 = 0;  // The tyres' limits under their present load.
  double most_across_mps2 = 0;
  double exponent = 2;  // Of the curve between those: 2 for an ellipse.
};

struct AxleForce {
  double along_mps2 = 0;
  double across_mps2 = 0;
};

class Axle {
 public:
  static constexpr double kLongestStepS = 1.0 / 240;

  // `mass_share` is how much of the car's mass a sideways force at this axle has to move.
  Axle(const Tyre& tyre, double mass_share) : tyre_(tyre), mass_share_(mass_share) {}

  // Turns the wheels on by `seconds`, which is at most kLongestStepS.
  AxleForce Step(const AxleInputs& inputs, double seconds);

  // The wheels roll freely again.
  void Release() {
    slip_mps_ = 0;
    slip_ = 0;
    locked_ = false;
  }

  // How fast the tread moves on a wheel whose hub moves at `along_mps`.
  double TreadMps(double along_mps) const { return locked_ ? 0 : along_mps + slip_mps_; }

  double slip() const { return slip_; }  // The combined slip, s. The grip peaks at 1.

 private:
  Tyre tyre_;
  double mass_share_;
  double slip_mps_ = 0;  // The tread's speed less the hub's.
  double slip_ = 0;
  bool locked_ = false;
};

}  // namespace trackd
