// A simulated car with tyres, which is driven by its wheel angle and pedals alone. It has no
// driving aids, so it spins, locks its wheels and leaves the ground as a game's car does.
//
// It is a single-track model on a sprung mass: two axles (axle.h), with load transfer between them
// and yaw inertia. It is built from a Vehicle so that the vehicle's limits are its own: the front
// tyres give out at the stated cornering grip, and lock at the stated braking.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "client/trackbot/tyre_car/axle.h"
#include "client/trackbot/tyre_car/terrain.h"
#include "client/trackbot/tyre_car/true_limits.h"

namespace trackd {

struct CarControls {
  double wheel_angle_rad = 0;  // Positive is right.
  double throttle = 0;         // 0 to 1.
  double brake = 0;            // 0 to 1.
  bool reverse = false;
};

// What a Vehicle does not say about a car.
struct Chassis {
  double delay_s = 0.05;  // From controls being given until they act.
  // Of the front wheels. Unset means 1.2 for a wheelbase of 2.7 m, and more for a shorter one.
  std::optional<double> steer_rate_rps;
  double yaw_inertia = 1;       // Over mass times the two axles' distances from the centre of mass.
  double centre_height = 0.12;  // Of the centre of mass, in wheelbases.
  double front_weight = 0.5;    // The front axle's share of it.
  double rear_grip = 1.1;       // As a share of the front tyres'. Below 1 the car oversteers.
  double brake_strength = 1.25;  // Full brake, over what the tyres can take at top speed.
  // The front's share of the brakes. Unset means the one that suits the surface under the car.
  std::optional<double> brake_balance;
  Tyre front_tyre;
  Tyre rear_tyre{.peak_slip_angle = 0.11};
  bool barriers = false;  // The road's outer edges are solid.
};

// In track space, where gravity is along -Y. The same calls give the same bits.
class TyreCar {
 public:
  // The steering lock of a vehicle that states none.
  static constexpr double kDefaultLockRad = 0.7;

  explicit TyreCar(const Vehicle& vehicle, const Chassis& chassis = {});

  // Changes its limits, and keeps its motion.
  void SetVehicle(const Vehicle& vehicle);

  // Puts it on the ground under `position`, with its wheels straight and no controls pending.
  void Place(const Terrain& terrain, const Vec3& position, const Vec3& forward,
             double speed_mps = 0);

  // Sets its motion, as a collision would.
  void SetMotion(const Vec3& velocity, double yaw_rate_rps);

  // How deep it is in another car's slipstream, from 0 to 1 (slipstream.h). At 1 it has 60% of its
  // drag and 85% of its downforce.
  void SetWake(double wake) { wake_ = wake; }

  // Puts it back on a road that has been edited under it.
  void Settle(const Terrain& terrain);

  // Gives it controls, which act after the delay, and moves it on. Controls out of range are
  // clamped, and those that are not finite count as zero.
  void Advance(const Terrain& terrain, const CarControls& controls, double seconds);

  const Vehicle& vehicle() const { return vehicle_; }
  Vec3 position() const { return airborne() ? body_ : body_ - up_ * ground_.height_m; }
  const Vec3& forward() const { return forward_; }
  const Vec3& up() const { return up_; }
  const Vec3& velocity() const { return velocity_; }
  double yaw_rate_rps() const { return yaw_rate_rps_; }  // Positive turns right.
  double wheel_angle_rad() const { return wheel_angle_rad_; }
  const GroundPoint& ground() const { return ground_; }  // Under its middle.
  bool airborne() const { return ground_.height_m > travel_m_; }
  double load_mps2() const { return load_mps2_; }  // On the tyres, with downforce.
  const Axle& front_axle() const { return front_; }
  const Axle& rear_axle() const { return rear_; }

  // The treads' speeds: front left, front right, rear left and rear right.
  std::array<double, 4> WheelSpeedsMps() const;

  // The angle from where it points to where its rear axle goes. Positive if that is to the right.
  double SideslipRad() const;

  // How often its rear axle has slid at over 30 degrees, faster than at a walk.
  int spins() const { return spins_; }
  int barrier_hits() const { return barrier_hits_; }

 private:
  struct Pending {
    double due_s;
    CarControls controls;
  };

  // What stays the same from one look at the ground to the next.
  struct Forces {
    TrueLimits limits;
    Vec3 acceleration;       // From all but the tyres.
    double front_drive = 0;  // The front's shares of the engine and of the brakes.
    double front_brake = 0;
    double rear_traction = 1;  // What the rear tyres have for driving, as a share of their grip.
  };

  Forces ForcesNow() const;
  void Roll(const Forces& forces, double seconds);
  bool StaysParked(const Forces& forces, double seconds) const;
  void FollowGround(const Terrain& terrain, double seconds);
  void HitBarriers(const Terrain& terrain, double seconds);
  void CountSpin();

  Vehicle vehicle_;
  Chassis chassis_;
  double front_arm_m_ = 0;  // From the centre of mass to each axle.
  double rear_arm_m_ = 0;
  double yaw_inertia_m2_ = 0;
  double quickness_ = 1;  // How much sooner things happen than in a car of 2.7 m.
  double spring_rps_ = 0;
  double travel_m_ = 0;  // How far the body rises before the wheels leave the ground.
  double full_brake_mps2_ = 0;

  double now_s_ = 0;
  std::deque<Pending> pending_;
  CarControls acting_;
  Vec3 body_;  // At ground level when the springs carry just its weight.
  Vec3 forward_ = kLook;
  Vec3 up_ = kUp;
  Vec3 velocity_;
  double yaw_rate_rps_ = 0;
  double wheel_angle_rad_ = 0;
  double load_mps2_ = kTrueGravityMps2;
  double wake_ = 0;
  double pitching_mps2_ = 0;  // The tyres' push, as the springs have taken it up so far.
  Axle front_;
  Axle rear_;
  GroundPoint ground_;
  bool spinning_ = false;
  double last_hit_s_ = -kInfinity;
  int spins_ = 0;
  int barrier_hits_ = 0;
};

}  // namespace trackd
