#include "client/trackbot/tyre_car/tyre_car.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

constexpr double kLongestGroundStepS = 1.0 / 60;
constexpr double kWakeDragLoss = 0.4;
constexpr double kWakeDownforceLoss = 0.15;

double ClampedOrZero(double value, double low, double high) {
  return std::isfinite(value) ? std::clamp(value, low, high) : 0;
}

int StepsIn(double seconds, double longest_s) {
  return std::max(1, static_cast<int>(std::ceil(seconds / longest_s - 1e-6)));
}

Vec3 OnPlane(const Vec3& vector, const Vec3& normal) {
  return vector - normal * Dot(vector, normal);
}

}  // namespace

TyreCar::TyreCar(const Vehicle& vehicle, const Chassis& chassis)
    : chassis_(chassis),
      front_(chassis.front_tyre, chassis.front_weight * std::min(1.0, chassis.yaw_inertia)),
      rear_(chassis.rear_tyre, (1 - chassis.front_weight) * std::min(1.0, chassis.yaw_inertia)) {
  SetVehicle(vehicle);
}

void TyreCar::SetVehicle(const Vehicle& vehicle) {
  vehicle_ = vehicle;
  const double wheelbase_m = std::min(vehicle.wheelbase_m, vehicle.length_m);
  rear_arm_m_ = wheelbase_m * chassis_.front_weight;
  front_arm_m_ = wheelbase_m - rear_arm_m_;
  yaw_inertia_m2_ = chassis_.yaw_inertia * front_arm_m_ * rear_arm_m_;
  quickness_ = std::sqrt(2.7 / wheelbase_m);
  spring_rps_ = std::min(12 * quickness_, 25.0);
  travel_m_ = kTrueGravityMps2 / (spring_rps_ * spring_rps_);
  full_brake_mps2_ = 0;
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const TrueLimits limits =
        TrueLimitsOf(vehicle, share * vehicle.top_speed_mps, kTrueGravityMps2, 1);
    full_brake_mps2_ = std::max(full_brake_mps2_, chassis_.brake_strength * limits.braking_mps2);
  }
}

void TyreCar::Place(const Terrain& terrain, const Vec3& position, const Vec3& forward,
                    double speed_mps) {
  body_ = position;
  ground_ = {};
  load_mps2_ = kTrueGravityMps2;
  forward_ = forward;
  Settle(terrain);
  SetMotion(forward_ * speed_mps, 0);
  pending_.clear();
  acting_ = {};
  wheel_angle_rad_ = 0;
  pitching_mps2_ = 0;
  spinning_ = false;
}

void TyreCar::SetMotion(const Vec3& velocity, double yaw_rate_rps) {
  velocity_ = velocity;
  yaw_rate_rps_ = yaw_rate_rps;
  front_.Release();
  rear_.Release();
}

void TyreCar::Settle(const Terrain& terrain) {
  const double height_m = ground_.height_m;
  ground_ = terrain.Under(body_, GroundPoint::kNoCell, vehicle_.width_m);
  body_ = body_ + ground_.normal * (height_m - ground_.height_m);
  ground_.height_m = height_m;
  if (airborne()) return;
  up_ = ground_.normal;
  forward_ = DirectionOr(OnPlane(forward_, up_), DirectionOr(Cross(kRight, up_), kLook));
  velocity_ = OnPlane(velocity_, up_);
}

void TyreCar::Advance(const Terrain& terrain, const CarControls& controls, double seconds) {
  const double lock_rad = vehicle_.max_steer_rad > 0 ? vehicle_.max_steer_rad : kDefaultLockRad;
  pending_.push_back({now_s_ + chassis_.delay_s,
                      {ClampedOrZero(controls.wheel_angle_rad, -lock_rad, lock_rad),
                       ClampedOrZero(controls.throttle, 0, 1), ClampedOrZero(controls.brake, 0, 1),
                       controls.reverse}});
  const int ground_steps = StepsIn(seconds, kLongestGroundStepS);
  const double ground_step_s = seconds / ground_steps;
  const int tyre_steps = StepsIn(ground_step_s, Axle::kLongestStepS);
  const double tyre_step_s = ground_step_s / tyre_steps;
  for (int i = 0; i < ground_steps; ++i) {
    const Forces forces = ForcesNow();
    for (int j = 0; j < tyre_steps; ++j, now_s_ += tyre_step_s) {
      for (; !pending_.empty() && pending_.front().due_s < now_s_ + tyre_step_s / 2;
           pending_.pop_front())
        acting_ = pending_.front().controls;
      Roll(forces, tyre_step_s);
    }
    FollowGround(terrain, ground_step_s);
    if (chassis_.barriers) HitBarriers(terrain, ground_step_s);
    CountSpin();
  }
}

TyreCar::Forces TyreCar::ForcesNow() const {
  const double speed_mps = Length(velocity_);
  const double downforce_mps2 = TrueDownforceMps2(vehicle_, speed_mps);
  const double load_mps2 = load_mps2_ - downforce_mps2;
  Forces forces{.limits = TrueLimitsOf(vehicle_, speed_mps, load_mps2, ground_.grip)};
  const TrueLimits& limits = forces.limits;
  forces.acceleration = up_ * (load_mps2 + kWakeDownforceLoss * wake_ * downforce_mps2) -
                        kUp * kTrueGravityMps2 -
                        velocity_ * (limits.drag_per_m * (1 - kWakeDragLoss * wake_) * speed_mps);
  if (limits.braking_mps2 <= 0) {
    forces.front_brake = chassis_.front_weight;
    return forces;
  }
  // The load that moves between the axles, as a share of all, when the tyres push their hardest.
  const double transfer = chassis_.centre_height * limits.braking_mps2 / limits.tyre_load_mps2;
  forces.front_brake =
      chassis_.brake_balance.value_or(std::min(0.9, chassis_.front_weight + transfer));

  // The rear wheels drive. The front ones get only what the rear could not take while cornering
  // as hard as the vehicle is said to at full throttle. All here are shares of the whole grip.
  const double rear_weight = 1 - chassis_.front_weight;
  const auto rear_grip = [&](double push) {
    return chassis_.rear_grip * std::min(0.9, rear_weight + transfer * push);
  };
  const double driven = limits.driven_share;
  const double push = std::clamp(limits.engine_mps2 / limits.braking_mps2, 1e-9, driven);
  forces.rear_traction = std::min(1.0, driven / rear_grip(driven));
  const double cornering = rear_weight * rear_weight * (1 - push * push / (driven * driven));
  const double spare = forces.rear_traction *
                       std::sqrt(std::max(0.0, rear_grip(push) * rear_grip(push) - cornering));
  forces.front_drive = std::clamp(1 - spare / push, 0.0, chassis_.front_weight);
  return forces;
}

void TyreCar::Roll(const Forces& forces, double seconds) {
  const double most_turn_rad = chassis_.steer_rate_rps.value_or(1.2 * quickness_) * seconds;
  wheel_angle_rad_ +=
      std::clamp(acting_.wheel_angle_rad - wheel_angle_rad_, -most_turn_rad, most_turn_rad);
  if (StaysParked(forces, seconds)) {
    SetMotion(up_ * Dot(velocity_ + forces.acceleration * seconds, up_), 0);
    body_ = body_ + velocity_ * seconds;
    return;
  }
  const TrueLimits& limits = forces.limits;
  const Vec3 right = Cross(up_, forward_);
  const double along_mps = Dot(velocity_, forward_);
  const double across_mps = Dot(velocity_, right);

  // The engine fades out over the last hundredth of the top speed, and cuts out if a wheel races.
  const double sign = acting_.reverse ? -1 : 1;
  const double top_mps = vehicle_.top_speed_mps * (acting_.reverse ? 0.25 : 1);
  const double revs_mps = std::max({sign * along_mps, sign * rear_.TreadMps(along_mps) / 1.2,
                                    sign * front_.TreadMps(along_mps) / 1.2});
  const double drive_mps2 = sign * acting_.throttle * limits.engine_mps2 *
                            std::clamp((1.005 - revs_mps / top_mps) * 100, 0.0, 1.0);
  const double brake_mps2 = acting_.brake * full_brake_mps2_;

  const double transfer =
      chassis_.centre_height * pitching_mps2_ / std::max(limits.tyre_load_mps2, 1e-9);
  const double front_load = std::clamp(chassis_.front_weight - transfer, 0.1, 0.9);
  const double rear_load = (1 - front_load) * chassis_.rear_grip;
  const double sin = std::sin(wheel_angle_rad_);
  const double cos = std::sqrt(1 - sin * sin);
  const double front_across_mps = across_mps + front_arm_m_ * yaw_rate_rps_;
  const AxleForce front = front_.Step({.along_mps = along_mps * cos + front_across_mps * sin,
                                       .across_mps = front_across_mps * cos - along_mps * sin,
                                       .drive_mps2 = drive_mps2 * forces.front_drive,
                                       .brake_mps2 = brake_mps2 * forces.front_brake,
                                       .most_along_mps2 = limits.braking_mps2 * front_load,
                                       .most_across_mps2 = limits.lateral_mps2 * front_load,
                                       .exponent = limits.exponent},
                                      seconds);
  const double traction = std::abs(drive_mps2) > brake_mps2 ? forces.rear_traction : 1;
  const AxleForce rear = rear_.Step({.along_mps = along_mps,
                                     .across_mps = across_mps - rear_arm_m_ * yaw_rate_rps_,
                                     .drive_mps2 = drive_mps2 * (1 - forces.front_drive),
                                     .brake_mps2 = brake_mps2 * (1 - forces.front_brake),
                                     .most_along_mps2 = limits.braking_mps2 * rear_load * traction,
                                     .most_across_mps2 = limits.lateral_mps2 * rear_load,
                                     .exponent = limits.exponent},
                                    seconds);

  const double push_mps2 = front.along_mps2 * cos - front.across_mps2 * sin + rear.along_mps2;
  const double front_side_mps2 = front.along_mps2 * sin + front.across_mps2 * cos;
  const Vec3 change =
      (forces.acceleration + forward_ * push_mps2 + right * (front_side_mps2 + rear.across_mps2)) *
      seconds;
  body_ = body_ + (velocity_ + change * 0.5) * seconds;
  velocity_ = velocity_ + change;
  yaw_rate_rps_ +=
      (front_arm_m_ * front_side_mps2 - rear_arm_m_ * rear.across_mps2) * seconds / yaw_inertia_m2_;
  const double half_turn = yaw_rate_rps_ * seconds / 2;
  forward_ = (forward_ * (1 - half_turn * half_turn) + right * (2 * half_turn)) /
             (1 + half_turn * half_turn);
  pitching_mps2_ += (push_mps2 - pitching_mps2_) * std::min(1.0, spring_rps_ * 1.5 * seconds);
}

// Tyres that only slip would creep down any slope, so static friction is a case of its own.
bool TyreCar::StaysParked(const Forces& forces, double seconds) const {
  if (acting_.brake == 0) return false;
  const TrueLimits& limits = forces.limits;
  const double holds_mps2 =
      std::min({acting_.brake * full_brake_mps2_, limits.braking_mps2, limits.lateral_mps2}) -
      acting_.throttle * limits.engine_mps2 - Length(OnPlane(forces.acceleration, up_));
  const double moving_mps = Length(OnPlane(velocity_, up_)) + std::abs(yaw_rate_rps_) * rear_arm_m_;
  return holds_mps2 > 0 && moving_mps < 0.05 + holds_mps2 * seconds;
}

void TyreCar::FollowGround(const Terrain& terrain, double seconds) {
  const bool was_airborne = airborne();
  const double expected_m = ground_.height_m + Dot(velocity_, ground_.normal) * seconds;
  ground_ = terrain.Under(body_, ground_.cell, vehicle_.width_m);
  const auto lift_to = [&](double height_m) {
    body_ = body_ + ground_.normal * (height_m - ground_.height_m);
    ground_.height_m = height_m;
  };
  // Where two roads overlap or the ground beside them meets, their heights differ. That is a fault
  // of the description, and no step for the car to hit.
  const double speed_mps = Length(velocity_);
  if (!was_airborne &&
      std::abs(ground_.height_m - expected_m) > travel_m_ / 4 + 0.1 * speed_mps * seconds)
    lift_to(expected_m);
  load_mps2_ = 0;
  if (airborne()) return;
  up_ = ground_.normal;
  forward_ = DirectionOr(OnPlane(forward_, up_), forward_);
  if (const double bottom_m = -10 * travel_m_; ground_.height_m < bottom_m) {
    lift_to(bottom_m);
    if (Dot(velocity_, up_) < 0) velocity_ = OnPlane(velocity_, up_);
  }
  constexpr double kDampingRatio = 0.9;
  load_mps2_ = std::max(0.0, kTrueGravityMps2 - spring_rps_ * spring_rps_ * ground_.height_m -
                                 2 * kDampingRatio * spring_rps_ * Dot(velocity_, up_));
}

void TyreCar::HitBarriers(const Terrain& terrain, double seconds) {
  constexpr double kBounce = 0.2;
  constexpr double kFriction = 0.4;
  // A car that has been put beyond a barrier drives back through it.
  if (ground_.barrier_m > (vehicle_.length_m + vehicle_.width_m) / 2 ||
      ground_.barrier_m < -Length(velocity_) * seconds)
    return;
  for (const double ahead : {-0.5, 0.5}) {
    for (const double side : {-0.5, 0.5}) {
      const Vec3 arm =
          forward_ * (ahead * vehicle_.length_m) + Cross(up_, forward_) * (side * vehicle_.width_m);
      const GroundPoint corner = terrain.Under(body_ + arm, ground_.cell);
      if (corner.barrier_m >= 0) continue;
      body_ = body_ - corner.inward * corner.barrier_m;
      const Vec3 swing = Cross(up_, arm);  // The corner's velocity for a unit of yaw rate.
      // Takes away up to this much of the corner's velocity along `way`, and returns the impulse.
      const auto stop = [&](const Vec3& way, double share, double most) {
        const double lever_m = Dot(swing, way);
        const double impulse = std::clamp(-share * Dot(velocity_ + swing * yaw_rate_rps_, way) /
                                              (1 + lever_m * lever_m / yaw_inertia_m2_),
                                          -most, most);
        velocity_ = velocity_ + way * impulse;
        yaw_rate_rps_ += lever_m * impulse / yaw_inertia_m2_;
        return impulse;
      };
      if (Dot(velocity_ + swing * yaw_rate_rps_, corner.inward) >= 0) continue;
      const double impulse = stop(corner.inward, 1 + kBounce, kInfinity);
      stop(Cross(up_, corner.inward), 1, kFriction * impulse);
      if (now_s_ - last_hit_s_ > 0.5) ++barrier_hits_;
      last_hit_s_ = now_s_;
    }
  }
}

void TyreCar::CountSpin() {
  const double along_mps = Dot(velocity_, forward_);
  const double across_mps =
      std::abs(Dot(velocity_, Cross(up_, forward_)) - rear_arm_m_ * yaw_rate_rps_);
  const double walk_mps = 1.3 / quickness_;
  // The tangents of 30 and of 10 degrees. A car that slides backwards is still in its spin.
  if (across_mps > std::max(walk_mps, 0.577 * std::abs(along_mps))) {
    spins_ += spinning_ ? 0 : 1;
    spinning_ = true;
  } else if (across_mps < 0.176 * along_mps || Length(velocity_) < walk_mps) {
    spinning_ = false;
  }
}

std::array<double, 4> TyreCar::WheelSpeedsMps() const {
  const double along_mps = Dot(velocity_, forward_);
  const double turning_mps = yaw_rate_rps_ * 0.42 * vehicle_.width_m;
  const double sin = std::sin(wheel_angle_rad_);
  const double cos = std::sqrt(1 - sin * sin);
  const double steered_mps =
      (Dot(velocity_, Cross(up_, forward_)) + front_arm_m_ * yaw_rate_rps_) * sin;
  return {front_.TreadMps((along_mps + turning_mps) * cos + steered_mps),
          front_.TreadMps((along_mps - turning_mps) * cos + steered_mps),
          rear_.TreadMps(along_mps + turning_mps), rear_.TreadMps(along_mps - turning_mps)};
}

double TyreCar::SideslipRad() const {
  return std::atan2(Dot(velocity_, Cross(up_, forward_)) - rear_arm_m_ * yaw_rate_rps_,
                    Dot(velocity_, forward_));
}

}  // namespace trackd
