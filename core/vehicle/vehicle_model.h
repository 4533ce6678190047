// What a car can do: how hard it can corner, brake and accelerate at a given speed, on a given
// piece of road. Target speeds, lap times, the optimiser and traffic all ask here, so a new effect
// that is added here reaches them all. Only trackbot's car, which judges this model, has its own.
//
// The car is a point mass, and forces are per kilogram, so they are in m/s^2. The formulas use:
//
//   v      its speed. Most functions take v^2, which changes linearly with distance under a force
//   k      the curvature of its path seen from above, positive to the right
//   s, b   the angles of the road's slope and banking (see RoadPatch)
//   push   the tyres' force along the road, positive when driving and negative when braking
//   grip, braking, drive, power, drag   the fields of Vehicle
//
// Nothing here applies the driver's skill: pass Vehicle::AsDriven() for that.
//
// `Number` is double, or the optimiser's Jet, which carries derivatives. Functions of Number must
// be smooth, so min and max appear only in the functions of double that are built on them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "core/geometry/scalar.h"
#include "core/geometry/vec3.h"
#include "core/vehicle/road_patch.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// Where gravity beats its engine or its brakes, a vehicle is taken to crawl on at this speed.
inline constexpr double kCrawlMps = 0.01;

// Tyres.

// The tyres' grip is in proportion to their load, and cornering shares it with braking and driving
// by the friction ellipse:
//
//   (push / braking)^2 + lateral^2 <= load^2
template <typename Number>
struct Tyres {
  // What the ellipse leaves for (push / braking)^2. Negative if the car is sliding.
  Number SquaredSpareGrip() const { return Square(load) - Square(lateral); }

  Number load;     // As a share of the car's weight, so 1 on level ground.
  Number lateral;  // The force to the right, as a share of the grip on level ground.
};

//   load    = cos s cos b + v^2 k sin b / g
//   lateral = (v^2 k cos b - g cos s sin b) / grip
template <typename Number>
Tyres<Number> TyresOn(const Vehicle& vehicle, const RoadPatch& road, const Number& squared_speed,
                      const Number& curvature_per_m) {
  const Number turn_mps2 = squared_speed * curvature_per_m;
  return {.load = turn_mps2 * (road.bank_sin / kGravityMps2) + road.slope_cos * road.bank_cos,
          .lateral = (turn_mps2 * road.bank_cos - kGravityMps2 * road.slope_cos * road.bank_sin) /
                     vehicle.lateral_grip_mps2};
}

// What the tyres have left for braking or driving. Zero if the car is sliding or has no load.
//
//   traction = braking * sqrt(load^2 - lateral^2)
inline double TractionMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                           double curvature_per_m) {
  const Tyres<double> tyres = TyresOn(vehicle, road, squared_speed, curvature_per_m);
  if (tyres.load <= 0) return 0;
  return vehicle.braking_mps2 * std::sqrt(std::max(0.0, tyres.SquaredSpareGrip()));
}

// 1 / v^2 at the highest cornering speed, where |lateral| = load. The inverse stays finite: it is
// zero on a straight, and where the banking holds any speed. With b positive into the turn,
//
//   1 / v^2 = |k| (cos b - (grip / g) sin b) / (cos s (grip cos b + g sin b))
//
// which on level ground is v = sqrt(grip / |k|).
inline double InverseSquaredCorneringSpeed(const Vehicle& vehicle, const RoadPatch& road,
                                           double curvature_per_m) {
  const double grip_mps2 = vehicle.lateral_grip_mps2;
  const double inward = curvature_per_m > 0 ? road.bank_sin : -road.bank_sin;
  return std::abs(curvature_per_m) *
         std::max(0.0, road.bank_cos - grip_mps2 / kGravityMps2 * inward) /
         (road.slope_cos * (grip_mps2 * road.bank_cos + kGravityMps2 * inward));
}

// The sideways grip that is left, in the worst direction, after staying put on a road that is
// tilted by an angle a. Negative if the car would slide off.
//
//   grip cos a - g sin a
inline double GripOnTiltMps2(const Vehicle& vehicle, const Vec3& road_up) {
  return vehicle.lateral_grip_mps2 * road_up.y - kGravityMps2 * Length(Horizontal(road_up));
}

// Engine and drag.

// The most that the engine can push, whatever the tyres allow.
//
//   engine = min(drive, power / max(v, 0.1 m/s))
inline double EngineMps2(const Vehicle& vehicle, double speed_mps) {
  return std::min(vehicle.drive_mps2, vehicle.power_w_per_kg / std::max(speed_mps, 0.1));
}

template <typename Number>
Number DragMps2(const Vehicle& vehicle, const Number& squared_speed) {
  return squared_speed * vehicle.drag_per_m;
}

// Motion along the road: dv/dt = push - drag v^2 - g sin s.

// How fast the car slows down while its tyres brake with `tyres_mps2`. Downhill it may be negative.
inline double DecelerationMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                               double tyres_mps2) {
  return tyres_mps2 + DragMps2(vehicle, squared_speed) + kGravityMps2 * road.slope_sin;
}

// The hardest deceleration with which the car holds its line. Target speeds rest on this.
inline double BrakingOnLineMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                                double curvature_per_m) {
  return DecelerationMps2(vehicle, road, squared_speed,
                          TractionMps2(vehicle, road, squared_speed, curvature_per_m));
}

// The same for a car that has to stop for something, even from a speed at which it is sliding. Its
// tyres are taken to give at least braking / 5, as the least slowing frees some grip. The result is
// at least braking / 20 on any slope, so that every stopping distance is finite.
inline double BrakingToStopMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                                double curvature_per_m) {
  const double tyres_mps2 = std::max(TractionMps2(vehicle, road, squared_speed, curvature_per_m),
                                     vehicle.braking_mps2 / 5);
  return std::max(DecelerationMps2(vehicle, road, squared_speed, tyres_mps2),
                  vehicle.braking_mps2 / 20);
}

// The stopping distance on a level straight, without drag: v^2 / (2 braking).
inline double StraightStopM(const Vehicle& vehicle, double speed_mps) {
  return Square(speed_mps) / (2 * vehicle.braking_mps2);
}

// The speed after a short distance d at full throttle, and at least kCrawlMps. Drag is taken at the
// end of that distance, so that no step is long enough to overshoot the speed where drag wins.
//
//   v1^2 = (v0^2 + 2 d (min(engine, traction) - g sin s)) / (1 + 2 d drag)
inline double SpeedAtFullThrottleMps(const Vehicle& vehicle, const RoadPatch& road,
                                     double speed_mps, double curvature_per_m, double distance_m) {
  const double squared = Square(speed_mps);
  const double push_mps2 = std::min(EngineMps2(vehicle, speed_mps),
                                    TractionMps2(vehicle, road, squared, curvature_per_m));
  const double reached = (squared + 2 * distance_m * (push_mps2 - kGravityMps2 * road.slope_sin)) /
                         (1 + 2 * distance_m * vehicle.drag_per_m);
  return std::sqrt(std::max(reached, Square(kCrawlMps)));
}

// The same limits as smooth constraints, for a solver that chooses the speeds.

// The push that takes the car from v0 to v1 over a distance d that rises by h.
//
//   push = ((v1^2 - v0^2) / 2 + g h) / d + drag (v0^2 + v1^2) / 2
template <typename Number>
Number PushNeededMps2(const Vehicle& vehicle, const Number& entry_squared_speed,
                      const Number& exit_squared_speed, const Number& distance_m,
                      const Number& rise_m) {
  return ((exit_squared_speed - entry_squared_speed) * 0.5 + rise_m * kGravityMps2) *
             Reciprocal(distance_m) +
         DragMps2(vehicle, (entry_squared_speed + exit_squared_speed) * 0.5);
}

// The car can drive a short stretch with this push and mean speed if none of these is above zero.
// They are the friction ellipse, averaged over the stretch's ends; the cornering limit at its
// entry, to the right and to the left; and the two limits of EngineMps2(), multiplied out.
template <typename Number>
std::array<Number, 5> DrivingConstraints(const Vehicle& vehicle, const Tyres<Number>& entry,
                                         const Tyres<Number>& exit, const Number& push_mps2,
                                         const Number& speed_mps) {
  return {Square(push_mps2 * (1 / vehicle.braking_mps2)) -
              (entry.SquaredSpareGrip() + exit.SquaredSpareGrip()) * 0.5,
          entry.lateral - entry.load, (entry.lateral + entry.load) * -1,
          push_mps2 * (1 / vehicle.drive_mps2) - 1,
          push_mps2 * speed_mps * (1 / vehicle.power_w_per_kg) - 1};
}

}  // namespace trackd
