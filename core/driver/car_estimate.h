// What a driver believes about its car. It starts from the stated vehicle, and car_learner.h
// corrects it. Forces are per kilogram, so they are in m/s^2.
//
// A tyre that is asked for the share u of its usable grip slips by x times its linear slip, which
// is the slip that all of that grip would take if the tyre were as stiff as it is at first:
//
//   x = u / sqrt(1 - 3/4 u^2)        u = x / sqrt(1 + 3/4 x^2)
//
// So the usable grip is where the tyre slips twice as far as a linear one would. For the common
// tyre models that is 90% to 96% of the peak, and it can be found without going over the peak.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/vehicle/road_patch.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// u, for x^2.
inline double GripUseAt(double squared_slip) {
  return std::sqrt(squared_slip / (1 + 0.75 * squared_slip));
}

struct AxleEstimate {
  float arm_m = 0;  // From the point that the game reports.
  // Its slip angle for each m/s^2 of gentle cornering, at rest and at a very high speed.
  float slow_compliance = 0;
  float fast_compliance = 0;
  float boldness = 1;
};

// An axle at one speed.
struct AxleFeel {
  // The slip over that of a linear tyre, for the square of the share of the usable grip that is in
  // use. It levels off a little beyond all of it.
  double Growth(double squared_use) const {
    return 1 / std::sqrt(std::max(1 - (1 - stiffness_left) * squared_use, 0.568 * stiffness_left));
  }

  double compliance = 0;
  double linear_slip_rad = 0;
  double stiffness_left = 0;  // 1 / Growth(1)^2.
};

struct CarEstimate {
  // A first guess. A driver that `learns` starts well below the stated grip.
  static CarEstimate Of(const Vehicle& stated, bool learns);

  // `stated`, with its numbers as they are estimated.
  Vehicle AsVehicle(const Vehicle& stated) const;

  bool IsSound() const;

  // The usable grip on dry road. Downforce counts only up to the speed at which it has been tried.
  double GripMps2(double load_mps2, double squared_speed) const {
    return grip_mps2 * (1 / kGravityMps2) * load_mps2 + aero_per_m * TriedSquared(squared_speed);
  }
  double TriedSquared(double squared_speed) const {
    return std::min<double>(squared_speed, tried_mps * tried_mps);
  }

  // From a closed throttle to an open one.
  double EngineMps2(double speed_mps) const {
    return rolling_mps2 +
           (speed_mps * drive_mps2 > power_w_per_kg ? power_w_per_kg / speed_mps : drive_mps2);
  }
  double ResistanceMps2(double squared_speed) const {
    return drag_per_m * squared_speed + rolling_mps2;
  }

  // From 0 at rest towards 1.
  double Fastness(double squared_speed) const {
    return squared_speed / (squared_speed + middle_mps * middle_mps);
  }

  // Tyres that are stiff at first still tend to peak at a usual angle, so theirs counts for more.
  // The least keeps noise from counting as a slide, on tyres that hardly slip.
  AxleFeel FeelOf(const AxleEstimate& axle, double fastness) const {
    const double compliance =
        axle.slow_compliance + fastness * (axle.fast_compliance - axle.slow_compliance);
    const double slip_rad = compliance * grip_mps2;
    const double working_rad =
        axle.boldness * std::max({slip_rad, std::min(1.6 * slip_rad, 0.045), 0.015});
    return {compliance, working_rad,
            std::clamp(slip_rad * slip_rad / (4 * working_rad * working_rad), 0.1, 0.6)};
  }

  // The sooner a car answers, the nearer to the peak it can be held.
  void SetBoldness(double lag_s, double wheelbase_m) {
    const double slowness = lag_s * std::sqrt(grip_mps2 / wheelbase_m);
    const double share = quickness = 1 / (1 + slowness * slowness * (1 / (0.12 * 0.12)));
    front.boldness = 0.738 + share * (1.5 - 0.738);
    rear.boldness = 0.731 + share * (1.4 - 0.731);
  }

  float grip_mps2 = 0;
  float aero_per_m = 0;  // The grip that downforce adds, over the speed squared.
  float tried_mps = 0;
  float braking_share = 0;   // Of the grip, what the tyres have for braking,
  float traction_share = 0;  // and for driving.
  float overlap = 0;  // How much less than the friction ellipse they give when braking in a bend.
  float caution = 0;  // The share of the grip that the driver dares to use so far.

  float top_speed_mps = 0;
  float drive_mps2 = 0;
  float power_w_per_kg = 0;
  float brakes_mps2 = 0;  // At full pedal, if the tyres could take it.
  float drag_per_m = 0;
  float rolling_mps2 = 0;

  AxleEstimate front;
  AxleEstimate rear;
  float quickness = 0;
  float middle_mps = 0;
  float balance = 0;  // How much more of its grip the rear uses than the front, at the limit.
  float delay_s = 0;
};

// The slip of a tyre along the road that matches its linear slip angle.
inline double LinearWheelSlip(const AxleFeel& front, const AxleFeel& rear) {
  return std::clamp((front.linear_slip_rad + rear.linear_slip_rad) / 2, 0.03, 0.06) * 1.0;
}

// The share of its braking that a car has left while it uses `lateral` of its cornering, if
//
//   braking^2 + lateral^2 + 2 overlap braking lateral = whole^2
inline double BrakingLeft(double lateral, double overlap, double squared_whole = 1) {
  return std::max(
      0.0, std::sqrt(std::max(0.0, squared_whole - lateral * lateral * (1 - overlap * overlap))) -
               overlap * lateral);
}

// The road under the car, as its plan has it.
struct Footing {
  float load_mps2 = kGravityMps2;  // Without downforce.
  float surface = 1;               // The grip of its zone and the weather.
  float cornering = 1;             // The corrections that were learnt for this place.
  float braking = 1;
};

}  // namespace trackd
