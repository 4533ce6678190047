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

#include "core/driver/estimate/car_floats.h"
#include "core/geometry/scalar.h"
#include "core/vehicle/road_patch.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// The formulas here serve one car in doubles, and four in CarFloats.

// u^2, for x^2.
template <typename Real = double>
Real SquaredGripUseAt(std::type_identity_t<Real> squared_slip) {
  return squared_slip / (1 + 0.75 * squared_slip);
}

// The share of its braking that a car has left while it uses `lateral` of its cornering, if
//
//   braking^2 + lateral^2 + 2 overlap braking lateral = squared_whole
template <typename Real = double>
Real BrakingLeft(std::type_identity_t<Real> lateral, std::type_identity_t<Real> overlap,
                 std::type_identity_t<Real> squared_whole = 1) {
  const Real squared = squared_whole - lateral * lateral * (1 - overlap * overlap);
  return Max(Root(Max(squared, 0)) - overlap * lateral, 0);
}

template <typename Number>
struct AxleEstimate {
  RealFor<Number> ComplianceAt(RealFor<Number> fastness) const {
    return slow_compliance + fastness * (fast_compliance - slow_compliance);
  }

  Number arm_m = 0;  // From the point that the game reports.
  // Its slip angle for each m/s^2 of gentle cornering, at rest and at a very high speed.
  Number slow_compliance = 0;
  Number fast_compliance = 0;
  Number boldness = 1;  // Multiplies the slip at which the driver works it.
};

// An axle at one speed.
template <typename Real>
struct AxleFeel {
  // Its slip over that of a linear tyre, for u^2. It levels off a little beyond the usable grip.
  Real Growth(Real squared_use) const {
    return 1 / Root(Max(1 - (1 - stiffness_left) * squared_use, 0.5 * stiffness_left));
  }

  Real compliance = 0;
  Real linear_slip_rad = 0;  // Half the slip at which it is worked.
  Real stiffness_left = 0;   // 1 / Growth(1)^2.
};

// The slip of the treads along the road that matches the axles' linear slip angles.
template <typename Real>
Real LinearWheelSlip(const AxleFeel<Real>& front, const AxleFeel<Real>& rear) {
  return Min(Max(0.52 * (front.linear_slip_rad + rear.linear_slip_rad), 0.028), 0.056);
}

template <typename Number>
struct CarNumbers {
  using Real = RealFor<Number>;

  // The usable grip on dry road. Downforce counts only up to the speed at which it has been tried.
  Real GripMps2(Real load_mps2, Real squared_speed) const {
    return grip_mps2 * (1 / kGravityMps2) * load_mps2 +
           air * aero_per_m * TriedSquared(squared_speed);
  }
  Real TriedSquared(Real squared_speed) const { return Min(squared_speed, tried_mps * tried_mps); }

  // From a closed throttle to an open one.
  Real EngineMps2(Real speed_mps) const {
    return coasting_mps2 + Min(power_w_per_kg / Max(speed_mps, 1e-3), drive_mps2);
  }

  // With the throttle closed.
  Real ResistanceMps2(Real squared_speed) const {
    return drag_per_m * squared_speed + coasting_mps2;
  }

  // From 0 at rest towards 1.
  Real Fastness(Real squared_speed) const {
    return squared_speed / (squared_speed + middle_mps * middle_mps);
  }

  AxleFeel<Real> FeelOf(const AxleEstimate<Number>& axle, Real fastness) const {
    constexpr double kUsualLinearSlipRad = 0.044;
    // Quick steering hides the front's compliance, which is never far below the rear's.
    const Real compliance = Max(axle.ComplianceAt(fastness), 0.7 * rear.ComplianceAt(fastness));
    const Real measured_rad = compliance * grip_mps2;
    // Tyres that are stiff at first still tend to peak at a usual angle. The last term keeps noise
    // from counting as a slide on tyres that hardly slip.
    const Real linear_rad =
        axle.boldness * Max(Max(measured_rad, Min(1.6 * measured_rad, kUsualLinearSlipRad)),
                            0.024 - 0.013 * fastness);
    return {compliance, linear_rad, Min(Max(Square(0.5 * measured_rad / linear_rad), 0.13), 0.6)};
  }

  Number grip_mps2 = 0;
  Number aero_per_m = 0;  // The grip that downforce adds, over the speed squared.
  Number tried_mps = 0;
  Number braking_share = 0;   // Of the grip, what the tyres have for braking,
  Number traction_share = 0;  // and for driving.
  Number overlap = 0;         // See BrakingLeft(). It is 0 for the friction ellipse.
  Number balance = 0;  // How much more of its grip the rear uses than the front, at the limit.

  // What is left of the downforce behind another car, and of the grip away from the racing line.
  Number wake_air = 0.85F;
  Number off_line_grip = 1;
  Number air = 1;  // `wake_air` while it is in a wake.

  Number top_speed_mps = 0;
  Number drive_mps2 = 0;
  Number power_w_per_kg = 0;
  Number brakes_mps2 = 0;      // At full pedal, if the tyres could take it.
  Number brakes_doubt = 0.7F;  // The share by which that may be wrong.
  Number drag_per_m = 0;
  Number coasting_mps2 = 0;  // Engine braking and rolling resistance.

  AxleEstimate<Number> front;
  AxleEstimate<Number> rear;
  Number middle_mps = 0;  // Where Fastness() is a half.
  Number delay_s = 0;

  Number caution = 0;       // The share of the grip that the driver dares to use so far.
  Number most_caution = 1;  // Less for a car that has never been measured.
  Number pace = 1;          // How long things take, compared with a GT car.
  Number quickness = 0;  // 1 for a car that answers at once, and near 0 for one that answers late.
  Number nerve = 0;      // 0 to 1. It grows while the car holds its line at the limit.
};

struct CarEstimate : CarNumbers<float> {
  // A first guess. A driver that `learns` starts well below the stated grip.
  static CarEstimate Of(const Vehicle& stated, bool learns);

  // `stated`, with its numbers as they are estimated.
  Vehicle AsVehicle(const Vehicle& stated) const;

  bool IsSound() const;

  // Sets `pace`, `quickness` and each axle's boldness. `lag_s` is all that delays the controls.
  void SetBoldness(double lag_s, double wheelbase_m);

  // The share of the grip that a driver plans on, if its skill and its pace call for `share`. One
  // that is asked for less than it has tried has no need of caution as well. Tyres that are
  // worked hard but short of their limit seem to have 4% more grip, which is taken off again.
  double Dared(double share) const {
    if (share > 1) return caution * share;
    const double seeming =
        std::clamp(std::min(0.4 * (1 - share), 0.25 * (share - 0.55)), 0.0, 0.04);
    return std::min<double>(caution, most_caution * share * (1 - seeming));
  }

  // The same for braking on a dry, level straight, at a low speed.
  double DaredBrakingMps2(double share = 1) const {
    return Dared(share) * std::min(braking_share * grip_mps2, brakes_mps2);
  }
};

// The road under the car, as its plan has it.
struct Footing {
  float load_mps2 = kGravityMps2;  // Without downforce.
  float surface = 1;               // The grip of its zone and the weather.
  float cornering = 1;             // The corrections that were learnt for this place.
  float braking = 1;
};

}  // namespace trackd
