// A car in the Bullet physics engine, as a small game would set one up: btRaycastVehicle on a
// triangle mesh. It turns the controls into Bullet's forces, and has no driving logic.
//
// It works in the wire's own coordinates. Bullet's formulas hold in a mirror too, so a positive
// turn about +Y is to the right, as the API has it.
#pragma once

#include <memory>
#include <vector>

#include "core/geometry/pose.h"

namespace trackd {

struct BulletCarSetup {
  double mass_kg = 1200;
  double length_m = 4.2;
  double width_m = 1.8;
  double wheelbase_m = 2.6;
  double friction = 1.2;  // Bullet's frictionSlip.
  double engine_n = 6000;
  double power_w = 220'000;
  double brakes_n = 13'000;
  double drag_kg_per_m = 0.7;
  double lock_rad = 0.6;
};

class BulletCar {
 public:
  // Each list has three corners for each triangle. The car can drive on both.
  BulletCar(const std::vector<Vec3>& road, const std::vector<Vec3>& surroundings,
            const BulletCarSetup& setup, const Pose& start);
  BulletCar(const BulletCar&) = delete;
  BulletCar& operator=(const BulletCar&) = delete;
  ~BulletCar();

  void Advance(double wheel_angle_rad, double throttle, double brake, bool reverse, double seconds);

  Vec3 Position() const;  // Of its centre of mass.
  Vec3 Forward() const;
  Vec3 Up() const;
  Vec3 Velocity() const;
  double YawRateRps() const;

  // Whether a triangle of the road is just under its centre.
  bool OnRoad() const;

 private:
  struct Engine;

  BulletCarSetup setup_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace trackd
