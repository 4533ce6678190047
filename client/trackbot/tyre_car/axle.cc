#include "client/trackbot/tyre_car/axle.h"

#include <algorithm>
#include <cmath>

#include "client/trackbot/tyre_car/true_limits.h"

namespace trackd {
namespace {

// An axle's spinning parts, as a share of the car's mass at the tread. A vehicle's stated limits
// have the inertia of rolling wheels in them already, so this resists only a change of slip.
constexpr double kWheelInertia = 0.025;

}  // namespace

AxleForce Axle::Step(const AxleInputs& in, double seconds) {
  // Slip is undefined at rest. Below this speed the tyres act as the stiffest damper that a step
  // can integrate.
  const double stiffness = 3 * std::max(in.most_along_mps2 / tyre_.peak_slip_ratio,
                                        in.most_across_mps2 / tyre_.peak_slip_angle);
  const double speed_mps =
      std::max({std::abs(in.along_mps), stiffness * kLongestStepS / (0.8 * mass_share_), 0.01});
  const double per_along_mps = 1 / (tyre_.peak_slip_ratio * speed_mps);
  const double across = in.across_mps / (tyre_.peak_slip_angle * speed_mps);
  if (locked_) slip_mps_ = -in.along_mps;
  const double s = slip_ = GripUsed(slip_mps_ * per_along_mps, across, in.exponent);
  const double most =
      s <= 1 ? 1 : tyre_.sliding_grip + (1 - tyre_.sliding_grip) / (1 + (s - 1) * (s - 1) / 4);
  const double per_slip = s <= 1 ? 3 - 3 * s + s * s : most / s;

  // The brake is friction: it takes the tread towards rest, and no further.
  const auto turn = [&](double momentum, double inertia) {
    return std::clamp(-in.along_mps, (momentum - seconds * in.brake_mps2) / inertia,
                      (momentum + seconds * in.brake_mps2) / inertia);
  };
  // The wheel is far quicker than the step, so its slip is solved for implicitly.
  const double momentum = kWheelInertia * slip_mps_ + seconds * in.drive_mps2;
  slip_mps_ =
      turn(momentum, kWheelInertia + seconds * in.most_along_mps2 * per_slip * per_along_mps);
  double along_share = per_slip * slip_mps_ * per_along_mps;
  double across_share = -per_slip * across;
  // Only a slip that has just grown can have passed the limit.
  const double used = s * per_slip > 0.9 || std::abs(along_share) > 0.3
                          ? GripUsed(along_share, across_share, in.exponent)
                          : 0;
  if (used > most) {
    along_share *= most / used;
    across_share *= most / used;
    slip_mps_ = turn(momentum - seconds * along_share * in.most_along_mps2, kWheelInertia);
  }
  locked_ = in.brake_mps2 > 0 && slip_mps_ == -in.along_mps;
  return {along_share * in.most_along_mps2, across_share * in.most_across_mps2};
}

}  // namespace trackd
