#include "core/traffic/racecraft/racing_car.h"

#include "core/geometry/scalar.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {

Pace PaceInRace(const Pace& ordered, const Rival& self, double skill) {
  if (self.behaviour != Behaviour::kRacing) return ordered;
  const auto share = static_cast<float>(
      1 - std::clamp(std::min(1.5 * (1 - skill), 0.3 * (skill - 0.7)), 0.0, 0.05));
  // A pace above 1 is a planted mistake.
  const auto kept = [&](float pace) { return pace > 1 ? pace : pace * share; };
  return {kept(ordered.cornering), kept(ordered.braking)};
}

RacingCar::RacingCar(const DriverQueries& queries, const CarDriver& driver, const Rival& self,
                     const Pace& pace, double advised_mps)
    : estimate(driver.empty() ? CarEstimate::Of(queries.vehicle(), true) : driver.estimate()),
      length_m(std::max(self.length_m, 0.01)),
      width_m(std::max(self.width_m, 0.01)),
      speed_mps(std::max(0.0, Dot(self.velocity_mps, self.forward))) {
  constexpr double kUsualLockRad = 0.6;
  const Vehicle& vehicle = queries.vehicle();
  const Pace driven = PaceInRace(pace, self, vehicle.skill);
  cornering = estimate.Dared(vehicle.skill * driven.cornering);
  braking = estimate.Dared(vehicle.skill * driven.braking);
  const double middle_mps = vehicle.top_speed_mps / 2;
  rating = vehicle.skill * std::min(pace.cornering, 1.0F) *
           LateralLimitMps2(vehicle, {}, Square(middle_mps)) *
           std::sqrt(std::max(EngineMps2(vehicle, middle_mps), 0.0) * middle_mps);
  lock_per_m = 0.75 * std::tan(vehicle.max_steer_rad > 0 ? vehicle.max_steer_rad : kUsualLockRad) /
               vehicle.wheelbase_m;
  // An arc of radius r moves a car sideways by d^2 / 2r in a distance d.
  room_to_turn_m = std::sqrt(4 * width_m / lock_per_m);
  most_mps = std::min(std::max<double>(estimate.top_speed_mps, speed_mps), advised_mps);
  walk_mps = std::min(0.5 * std::sqrt(vehicle.length_m), 0.1 * estimate.top_speed_mps);
  // At its present speed, a plan covers more than the distance that it needs to stop.
  step_s = std::max(0.25 * std::clamp<double>(estimate.pace, 0.6, 1.5),
                    std::min(0.55 * speed_mps / (kPlanSteps * BrakingMps2(speed_mps, 1)), 1.0));
}

double RacingCar::BrakingMps2(double at_mps, double surface) const {
  const double squared = Square(at_mps);
  const double tyres_mps2 =
      surface * estimate.braking_share * estimate.GripMps2(kGravityMps2, squared);
  return 0.88 * (0.5 + 0.5 * estimate.caution) *
             std::min<double>(tyres_mps2, estimate.brakes_mps2) +
         estimate.ResistanceMps2(squared) + 1e-3;
}

}  // namespace trackd
