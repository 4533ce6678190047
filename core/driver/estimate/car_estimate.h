// What a driver believes about its car. It starts from the stated vehicle, and car_learner.h
// corrects it. Forces are per kilogram, so they are in m/s^2.
//
// A tyre that gives the share u of its usable grip slips by x times its linear slip, which is the
// slip that all of that grip would take if the tyre stayed as stiff as it is at first:
//
//   u = x / sqrt(1 + 3/4 x^2)
//
// So the usable grip is where a tyre slips twice as far as a linear one would. For the common tyre
// models that is 90% to 96% of the peak, and it can be found without going over the peak.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/vehicle/road_patch.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// u^2, for x^2.
inline double SquaredGripUseAt(double squared_slip) {
  return squared_slip / (1 + 0.75 * squared_slip);
}

// The share of its braking that a car has left while it uses `lateral` of its cornering, if
//
//   braking^2 + lateral^2 + 2 overlap braking lateral = squared_whole
inline double BrakingLeft(double lateral, double overlap, double squared_whole = 1) {
  const double squared = squared_whole - lateral * lateral * (1 - overlap * overlap);
  return std::max(0.0, std::sqrt(std::max(0.0, squared)) - overlap * lateral);
}

struct AxleEstimate {
  double ComplianceAt(double fastness) const {
    return slow_compliance + fastness * (fast_compliance - slow_compliance);
  }

  float arm_m = 0;  // From the point that the game reports.
  // Its slip angle for each m/s^2 of gentle cornering, at rest and at a very high speed.
  float slow_compliance = 0;
  float fast_compliance = 0;
  float boldness = 1;  // Multiplies the slip at which the driver works it.
};

// An axle at one speed.
struct AxleFeel {
  // Its slip over that of a linear tyre, for u^2. It levels off a little beyond the usable grip.
  double Growth(double squared_use) const {
    return 1 / std::sqrt(std::max(1 - (1 - stiffness_left) * squared_use, stiffness_left / 2));
  }

  double compliance = 0;
  double linear_slip_rad = 0;  // Half the slip at which it is worked.
  double stiffness_left = 0;   // 1 / Growth(1)^2.
};

// The slip of the treads along the road that matches the axles' linear slip angles.
inline double LinearWheelSlip(const AxleFeel& front, const AxleFeel& rear) {
  return std::clamp(0.52 * (front.linear_slip_rad + rear.linear_slip_rad), 0.028, 0.056);
}

struct CarEstimate {
  // A first guess. A driver that `learns` starts well below the stated grip.
  static CarEstimate Of(const Vehicle& stated, bool learns);

  // `stated`, with its numbers as they are estimated.
  Vehicle AsVehicle(const Vehicle& stated) const;

  bool IsSound() const;

  // Sets `pace`, `quickness` and each axle's boldness. `lag_s` is all that delays the controls.
  void SetBoldness(double lag_s, double wheelbase_m);

  // The usable grip on dry road. Downforce counts only up to the speed at which it has been tried.
  double GripMps2(double load_mps2, double squared_speed) const {
    return grip_mps2 * (1 / kGravityMps2) * load_mps2 +
           air * aero_per_m * TriedSquared(squared_speed);
  }
  double TriedSquared(double squared_speed) const {
    return std::min<double>(squared_speed, tried_mps * tried_mps);
  }

  // The share of the grip that a driver plans on, if its skill and its pace call for `share`. One
  // that is asked for less than it has tried has no need of caution as well.
  double Dared(double share) const {
    return share > 1 ? caution * share : std::min<double>(caution, most_caution * share);
  }

  // The same for braking on a dry, level straight, at a low speed.
  double DaredBrakingMps2(double share = 1) const {
    return Dared(share) * std::min(braking_share * grip_mps2, brakes_mps2);
  }

  // From a closed throttle to an open one.
  double EngineMps2(double speed_mps) const {
    return coasting_mps2 +
           (speed_mps * drive_mps2 > power_w_per_kg ? power_w_per_kg / speed_mps : drive_mps2);
  }

  // With the throttle closed.
  double ResistanceMps2(double squared_speed) const {
    return drag_per_m * squared_speed + coasting_mps2;
  }

  // From 0 at rest towards 1.
  double Fastness(double squared_speed) const {
    return squared_speed / (squared_speed + middle_mps * middle_mps);
  }

  AxleFeel FeelOf(const AxleEstimate& axle, double fastness) const {
    constexpr double kUsualLinearSlipRad = 0.044;
    // Quick steering hides the front's compliance, which is never far below the rear's.
    const double compliance =
        std::max(axle.ComplianceAt(fastness), 0.7 * rear.ComplianceAt(fastness));
    const double measured_rad = compliance * grip_mps2;
    // Tyres that are stiff at first still tend to peak at a usual angle. The last term keeps noise
    // from counting as a slide on tyres that hardly slip.
    const double linear_rad =
        axle.boldness * std::max({measured_rad, std::min(1.6 * measured_rad, kUsualLinearSlipRad),
                                  0.024 - 0.013 * fastness});
    const double left = measured_rad * measured_rad / (4 * linear_rad * linear_rad);
    return {compliance, linear_rad, std::clamp(left, 0.13, 0.6)};
  }

  float grip_mps2 = 0;
  float aero_per_m = 0;  // The grip that downforce adds, over the speed squared.
  float tried_mps = 0;
  float braking_share = 0;   // Of the grip, what the tyres have for braking,
  float traction_share = 0;  // and for driving.
  float overlap = 0;         // See BrakingLeft(). It is 0 for the friction ellipse.
  float balance = 0;  // How much more of its grip the rear uses than the front, at the limit.

  // What is left of the downforce behind another car, and of the grip away from the racing line.
  float wake_air = 0.85F;
  float off_line_grip = 1;
  float air = 1;  // `wake_air` while it is in a wake.

  float top_speed_mps = 0;
  float drive_mps2 = 0;
  float power_w_per_kg = 0;
  float brakes_mps2 = 0;  // At full pedal, if the tyres could take it.
  float drag_per_m = 0;
  float coasting_mps2 = 0;  // Engine braking and rolling resistance.

  AxleEstimate front;
  AxleEstimate rear;
  float middle_mps = 0;  // Where Fastness() is a half.
  float delay_s = 0;

  float caution = 0;       // The share of the grip that the driver dares to use so far.
  float most_caution = 1;  // Less for a car that has never been measured.
  float pace = 1;          // How long things take, compared with a GT car.
  float quickness = 0;  // 1 for a car that answers at once, and near 0 for one that answers late.
  float nerve = 0;      // 0 to 1. It grows while the car holds its line at the limit.
};

// The road under the car, as its plan has it.
struct Footing {
  float load_mps2 = kGravityMps2;  // Without downforce.
  float surface = 1;               // The grip of its zone and the weather.
  float cornering = 1;             // The corrections that were learnt for this place.
  float braking = 1;
};

}  // namespace trackd
