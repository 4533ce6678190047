// Roads, cars and players for the tests of racecraft.
#pragma once

#include <numbers>

#include "tests/core/racecraft/race_rig.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {

// Two straights and two right-hand bends. Station 0 is a quarter of the way along a straight, which
// runs along +Z at x = 0. Interface i + 1 is at about i * `spacing_m`.
inline Track RaceOval(double straight_m, double radius_m, double width_m, double spacing_m = 5) {
  const double bend_m = std::numbers::pi * radius_m;
  const double half_m = straight_m + bend_m;
  const auto count = static_cast<size_t>(2 * half_m / spacing_m);
  std::vector<Vec3> points(count);
  for (size_t i = 0; i < count; ++i) {
    const double lap_m =
        std::fmod(static_cast<double>(i) * 2 * half_m / static_cast<double>(count) + straight_m / 4,
                  2 * half_m);
    const double at_m = std::fmod(lap_m, half_m);
    const double angle = std::max(0.0, at_m - straight_m) / radius_m;
    const Vec3 point{radius_m * (1 - std::cos(angle)), 0,
                     std::min(at_m, straight_m) + radius_m * std::sin(angle)};
    points[i] = (lap_m < half_m ? point : Vec3{2 * radius_m, 0, straight_m} - point) -
                kLook * (straight_m / 4);
  }
  return ClosedTrack(points, width_m);
}

inline Vehicle RacingVehicle(const std::string& name) {
  if (name != "truck") return Must(FindVehicle(name));
  return {.top_speed_mps = 33,
          .lateral_grip_mps2 = 5,
          .braking_mps2 = 6,
          .drive_mps2 = 2,
          .power_w_per_kg = 35,
          .drag_per_m = 0.0004,
          .length_m = 9,
          .width_m = 2.5,
          .wheelbase_m = 5.5,
          .max_steer_rad = 0.7};
}

inline RaceRigEntry RacerOfSkill(double skill = 1, const std::string& vehicle = "gt") {
  RaceRigEntry entry{.profile = {.vehicle = RacingVehicle(vehicle)}};
  entry.profile.vehicle.skill = skill;
  return entry;
}

// trackd's driver steers it along the line, heeding nobody.
inline RaceRigEntry PlayerEntry(const std::string& vehicle = "gt") {
  RaceRigEntry entry = RacerOfSkill(1, vehicle);
  entry.behaviour = Behaviour::kPlayer;
  return entry;
}

inline void Park(RaceRigCar& car) {
  car.steer = [](CarControls& controls) { controls = {.brake = 1}; };
}

inline void KeepBelow(RaceRigCar& car, double speed_mps) {
  car.steer = [&car, speed_mps](CarControls& controls) {
    controls.throttle =
        std::min(controls.throttle, std::max(0.0, speed_mps - Length(car.car.velocity())));
  };
}

inline double SpeedOf(const RaceRigCar& car) { return Length(car.car.velocity()); }

// On the oval's first straight.
inline double LeadOver(const RaceRigCar& car, const RaceRigCar& other) {
  return car.car.position().z - other.car.position().z;
}

}  // namespace trackd
