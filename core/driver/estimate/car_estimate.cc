#include "core/driver/estimate/car_estimate.h"

#include "core/geometry/scalar.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {

CarEstimate CarEstimate::Of(const Vehicle& stated, bool learns) {
  constexpr double kUsableShare = 0.95;
  constexpr double kFirstCaution = 0.48;
  constexpr double kFirstLinearSlipRad = 0.05;
  constexpr double kFirstDelayS = 0.09;  // Too long is safe, and too short is not.
  CarEstimate car;
  // Tables and load sensitivity are read off at two speeds.
  const double slow_squared = Square(0.2 * stated.top_speed_mps);
  const double fast_squared = Square(0.7 * stated.top_speed_mps);
  const double slow_mps2 = LateralLimitMps2(stated, {}, slow_squared);
  const double aero_per_m = std::max(0.0, LateralLimitMps2(stated, {}, fast_squared) - slow_mps2) /
                            (fast_squared - slow_squared);
  const double grip_mps2 = std::max(slow_mps2 - aero_per_m * slow_squared, 0.01);
  car.grip_mps2 = kUsableShare * grip_mps2;
  car.aero_per_m = kUsableShare * aero_per_m;
  car.tried_mps = stated.top_speed_mps * (car.aero_per_m > 0 ? 1 : 0.4);
  car.braking_share =
      std::max(BrakingLimitMps2(stated, {}, slow_squared), 0.01) / std::max(slow_mps2, 0.01);
  car.traction_share = car.braking_share * std::min(stated.driven_share, 0.6);
  car.caution = learns ? kFirstCaution : kUsableShare;
  car.most_caution = learns ? 1 : kUsableShare;
  car.top_speed_mps = stated.top_speed_mps;
  car.drive_mps2 =
      std::max(trackd::EngineMps2(stated, 0.2 * stated.top_speed_mps), stated.drive_mps2 / 4);
  car.power_w_per_kg = stated.power_w_per_kg;
  if (stated.engine_curve || stated.grip_table) {
    // A grip table's drive is net of drag.
    const double fast_mps = std::sqrt(fast_squared);
    const double drag_mps2 = (stated.drag_per_m - DragPerM(stated)) * fast_squared;
    car.power_w_per_kg =
        std::max(trackd::EngineMps2(stated, fast_mps) + drag_mps2, 0.01) * fast_mps;
  }
  car.brakes_mps2 = 1.4 * std::max(BrakingLimitMps2(stated, {}, fast_squared), 0.01);
  car.drag_per_m = stated.drag_per_m;
  car.front.arm_m = car.rear.arm_m = stated.wheelbase_m / 2;
  car.front.slow_compliance = car.front.fast_compliance = kFirstLinearSlipRad / grip_mps2;
  car.rear = car.front;
  car.middle_mps = stated.top_speed_mps / 2;
  car.delay_s = kFirstDelayS;
  car.overlap = 0.06;
  car.SetBoldness(car.delay_s, stated.wheelbase_m);
  return car;
}

// The sooner a car answers, the nearer to the peak its tyres can be held. A slide of the front is
// the safer one, so nerve goes mostly there.
void CarEstimate::SetBoldness(double lag_s, double wheelbase_m) {
  constexpr double kGtSquaredTimeS2 = 2.7 / 12;  // Its wheelbase over its grip.
  constexpr double kHalfQuickLagS = 0.052;
  pace = std::sqrt(std::sqrt(wheelbase_m / grip_mps2 / kGtSquaredTimeS2));
  quickness = 1 / (1 + Square(lag_s / (kHalfQuickLagS * std::min(pace, 1.0F))));
  front.boldness = 0.89 + quickness * (0.13 + 0.38 * nerve);
  rear.boldness = 0.85 + quickness * (0.15 + 0.1 * nerve);
}

bool CarEstimate::IsSound() const {
  return std::min({grip_mps2, tried_mps, braking_share, traction_share, caution, top_speed_mps,
                   drive_mps2, power_w_per_kg, brakes_mps2, middle_mps, front.boldness,
                   rear.boldness, most_caution, wake_air, off_line_grip, air}) > 0 &&
         std::min({aero_per_m, drag_per_m, coasting_mps2, delay_s, overlap, brakes_doubt}) >= 0 &&
         delay_s <= 1;
}

Vehicle CarEstimate::AsVehicle(const Vehicle& stated) const {
  Vehicle vehicle = stated;
  vehicle.engine_curve = {};
  vehicle.tyre_curve = {};
  vehicle.grip_table = {};
  vehicle.top_speed_mps = top_speed_mps;
  vehicle.lateral_grip_mps2 = grip_mps2;
  vehicle.braking_mps2 = std::min(grip_mps2 * braking_share, brakes_mps2);
  vehicle.drive_mps2 = drive_mps2;
  vehicle.power_w_per_kg = power_w_per_kg;
  vehicle.drag_per_m = drag_per_m;
  vehicle.downforce_per_m = aero_per_m * kGravityMps2 / grip_mps2;
  vehicle.load_sensitivity = 0;
  vehicle.driven_share = grip_mps2 * traction_share / vehicle.braking_mps2;
  for (const VehicleField& field : kVehicleFields) {
    double& value = vehicle.*field.value;
    value = std::isfinite(value) ? std::clamp(value, field.low, field.high) : stated.*field.value;
  }
  return vehicle;
}

}  // namespace trackd
