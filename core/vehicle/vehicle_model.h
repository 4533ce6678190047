// What a car can do: how hard it can corner, brake and accelerate at a given speed, on a given
// piece of road. Target speeds, lap times, the optimiser and traffic all ask here, so a new effect
// that is added here reaches them all. Only trackbot's car, which judges this model, has its own.
//
// The car is a point mass, and forces are per kilogram, so they are in m/s^2. The formulas use:
//
//   v      its speed. Most functions take v^2, which changes linearly with distance under a force
//   k      the curvature of its path seen from above, positive to the right
//   dip    the curvature of its path in the upright plane, negative on a crest
//   s, b   the angles of the road's slope and banking (see RoadPatch)
//   push   the tyres' force along the road, positive when driving and negative when braking
//
// Nothing here applies the driver's skill: pass Vehicle::AsDriven() for that.
//
// `Number` is double, or one of the optimiser's numbers, which carry derivatives.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "core/geometry/scalar.h"
#include "core/geometry/vec3.h"
#include "core/vehicle/road_patch.h"
#include "core/vehicle/table_lookup.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// Where gravity beats its engine or its brakes, a vehicle is taken to crawl on at this speed.
inline constexpr double kCrawlMps = 0.01;

// Over a crest, a car keeps this share of its standing load, as with none it could not be steered.
inline constexpr double kLeastLoadShare = 0.07;

// What the road asks of the tyres: the car's acceleration less gravity, in the road's own frame.

// Along the road's normal. It leaves out downforce.
//
//   load = v^2 (k sin b + dip cos b) + g cos s cos b
template <typename SquaredSpeed, typename Curvature, typename Dip>
auto LoadMps2(const RoadPatch& road, const SquaredSpeed& squared_speed,
              const Curvature& curvature_per_m, const Dip& dip_per_m) {
  return squared_speed * (curvature_per_m * road.bank_sin + dip_per_m * road.bank_cos) +
         kGravityMps2 * road.slope_cos * road.bank_cos;
}

// Across the road, to the right.
//
//   side = v^2 (k cos b - dip sin b) - g cos s sin b
template <typename SquaredSpeed, typename Curvature, typename Dip>
auto SideMps2(const RoadPatch& road, const SquaredSpeed& squared_speed,
              const Curvature& curvature_per_m, const Dip& dip_per_m) {
  return squared_speed * (curvature_per_m * road.bank_cos + dip_per_m * -road.bank_sin) -
         kGravityMps2 * road.slope_cos * road.bank_sin;
}

inline double LoadMps2(const RoadPatch& road, double squared_speed, double curvature_per_m) {
  return LoadMps2(road, squared_speed, curvature_per_m, road.dip_per_m);
}

inline double SideMps2(const RoadPatch& road, double squared_speed, double curvature_per_m) {
  return SideMps2(road, squared_speed, curvature_per_m, road.dip_per_m);
}

// What the tyres can give.

// Cornering shares the tyres with braking and driving by this rule, where p is the exponent:
//
//   (|push| / braking)^p + (|side| / lateral)^p <= share^p
//
// So the limits are share * lateral and share * braking. Those two are always positive, and `share`
// falls smoothly through zero as the car leaves the ground.
template <typename Number>
struct TyreLimits {
  Number share;
  Number lateral_mps2;
  Number braking_mps2;
  Number exponent;
};

// A tyre's grip under `load` times its usual load: load^(1 - sensitivity). That is infinitely steep
// at zero, so below a twentieth it gives way to the parabola that meets it there, then to a line.
template <typename Number>
Number GripUnderLoad(const Vehicle& vehicle, const Number& load) {
  constexpr double kLight = 0.05;
  const double sensitivity = vehicle.load_sensitivity;
  if (sensitivity == 0) return load;
  if (ValueOf(load) >= kLight) return Power(load, 1 - sensitivity);
  const double mean_slope = std::pow(kLight, -sensitivity);
  const Number line = load * (mean_slope * (1 + sensitivity));
  return ValueOf(load) <= 0 ? line : line - Square(load) * (mean_slope * sensitivity / kLight);
}

// What the air adds to the load. A tyre curve's is read off the growth of its lateral grip, and a
// grip table's is hidden in its limits.
template <typename Number>
Number DownforceMps2(const Vehicle& vehicle, const Number& squared_speed) {
  if (vehicle.grip_table) return Number{0};
  if (!vehicle.tyre_curve) return squared_speed * vehicle.downforce_per_m;
  const TyreCurve& curve = *vehicle.tyre_curve;
  const Number growth = AxisPlace(curve.speed_mps, Root(squared_speed)).Read(curve.lateral_mps2) -
                        curve.lateral_mps2.front();
  return ValueOf(growth) > 0 ? growth * (kGravityMps2 / curve.lateral_mps2.front()) : Number{0};
}

// A grip table is read at no less than this load. Below it, its limits fall linearly to nothing.
inline double LeastLoadMps2(const GripTable& table) {
  return table.load_mps2.front() > 0 ? table.load_mps2.front() : 0.1;
}

template <typename Number>
TablePlace<Number> PlaceInTable(const GripTable& table, const Number& speed_mps,
                                const Number& load_mps2) {
  const double least_mps2 = LeastLoadMps2(table);
  return {{table.speed_mps, speed_mps},
          {table.load_mps2, ValueOf(load_mps2) < least_mps2 ? Number{least_mps2} : load_mps2},
          table.load_mps2.size()};
}

template <typename Number>
Number ShareOfTable(const GripTable& table, const Number& load_mps2) {
  const double least_mps2 = LeastLoadMps2(table);
  return ValueOf(load_mps2) < least_mps2 ? load_mps2 / least_mps2 : Number{1};
}

// TyreLimitsAt() for a vehicle that has a grip table or a tyre curve.
template <typename Number>
TyreLimits<Number> MeasuredTyreLimits(const Vehicle& vehicle, const Number& squared_speed,
                                      const Number& load_mps2) {
  const double scale = vehicle.table_scale;
  if (vehicle.grip_table) {
    const GripTable& table = *vehicle.grip_table;
    const TablePlace<Number> place = PlaceInTable(table, Root(squared_speed), load_mps2);
    return {ShareOfTable(table, load_mps2), place.Read(table.lateral_mps2) * scale,
            place.Read(table.braking_mps2) * scale, place.Read(table.exponent)};
  }
  const TyreCurve& curve = *vehicle.tyre_curve;
  const AxisPlace<Number> place(curve.speed_mps, Root(squared_speed));
  const Number downforce_mps2 = DownforceMps2(vehicle, squared_speed);
  const Number load = (load_mps2 - kGravityMps2) * Reciprocal(downforce_mps2 + kGravityMps2) + 1.0;
  return {GripUnderLoad(vehicle, load), place.Read(curve.lateral_mps2) * scale,
          place.Read(curve.braking_mps2) * scale, Number{2}};
}

// On dry road, under LoadMps2(). Another surface's grip multiplies `share`, which is
//
//   ((load + downforce v^2) / g)^(1 - sensitivity)                  from a vehicle's numbers
//   ((load + downforce) / (g + downforce))^(1 - sensitivity)        with a tyre curve
//   min(1, load / the table's least load)                           with a grip table
template <typename Number>
TyreLimits<Number> TyreLimitsAt(const Vehicle& vehicle, const Number& squared_speed,
                                const Number& load_mps2) {
  if (vehicle.grip_table || vehicle.tyre_curve)
    return MeasuredTyreLimits(vehicle, squared_speed, load_mps2);
  const Number load = (load_mps2 + squared_speed * vehicle.downforce_per_m) / kGravityMps2;
  return {GripUnderLoad(vehicle, load), Number{vehicle.lateral_grip_mps2},
          Number{vehicle.braking_mps2}, Number{2}};
}

// The same on a patch of road, with its surface's grip.
inline TyreLimits<double> TyreLimitsOn(const Vehicle& vehicle, const RoadPatch& road,
                                       double squared_speed, double curvature_per_m) {
  TyreLimits<double> limits =
      TyreLimitsAt(vehicle, squared_speed, LoadMps2(road, squared_speed, curvature_per_m));
  limits.share *= road.grip;
  return limits;
}

// The most that the tyres can push sideways, if they do nothing else. Zero in the air.
inline double LateralLimitMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                               double curvature_per_m = 0) {
  const TyreLimits<double> limits = TyreLimitsOn(vehicle, road, squared_speed, curvature_per_m);
  return limits.lateral_mps2 * std::max(0.0, limits.share);
}

// The same for braking.
inline double BrakingLimitMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                               double curvature_per_m = 0) {
  const TyreLimits<double> limits = TyreLimitsOn(vehicle, road, squared_speed, curvature_per_m);
  return limits.braking_mps2 * std::max(0.0, limits.share);
}

// What the tyres have left for braking while they push sideways. Zero if the car is sliding or has
// no load.
//
//   traction = braking * (share^p - (|side| / lateral)^p)^(1 / p)
inline double TractionMps2(const TyreLimits<double>& limits, double side_mps2) {
  const double used = std::abs(side_mps2) / limits.lateral_mps2;
  if (used >= limits.share) return 0;
  const double p = limits.exponent;
  if (p == 2) return limits.braking_mps2 * std::sqrt(Square(limits.share) - Square(used));
  return limits.braking_mps2 * limits.share * std::pow(1 - std::pow(used / limits.share, p), 1 / p);
}

inline double TractionMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                           double curvature_per_m) {
  return TractionMps2(TyreLimitsOn(vehicle, road, squared_speed, curvature_per_m),
                      SideMps2(road, squared_speed, curvature_per_m));
}

// The share of that traction with which the car can drive. A grip table has allowed for it.
inline double DrivenShare(const Vehicle& vehicle) {
  return vehicle.grip_table ? 1 : vehicle.driven_share;
}

// 1 / v^2 at the speed above which the air and the road no longer keep kLeastLoadShare of the car's
// standing load on it. Zero if there is none. A tyre curve's downforce is not counted.
//
//   1 / v^2 = -(k sin b + dip cos b + downforce) / ((1 - least) g cos s cos b)
inline double InverseSquaredCrestSpeed(const Vehicle& vehicle, const RoadPatch& road,
                                       double curvature_per_m) {
  const double downforce_per_m =
      vehicle.grip_table || vehicle.tyre_curve ? 0 : vehicle.downforce_per_m;
  const double lift_per_m =
      -(curvature_per_m * road.bank_sin + road.dip_per_m * road.bank_cos + downforce_per_m);
  if (lift_per_m <= 0) return 0;
  return lift_per_m / ((1 - kLeastLoadShare) * kGravityMps2 * road.slope_cos * road.bank_cos);
}

// Whether the car has no load left, even with its downforce.
inline bool TakesOff(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                     double curvature_per_m) {
  return LoadMps2(road, squared_speed, curvature_per_m) + DownforceMps2(vehicle, squared_speed) < 0;
}

// InverseSquaredCorneringSpeed() for any vehicle, by a search upwards from rest.
double SearchInverseSquaredCorneringSpeed(const Vehicle& vehicle, const RoadPatch& road,
                                          double curvature_per_m);

// 1 / v^2 at the cornering speed, up to which the car stays on the ground and holds its line at
// every speed. The inverse stays finite: it is zero where any speed will do. Above the vehicle's
// top speed it may be only an estimate.
//
// If grip is in proportion to load, with mu = the surface's grip * lateral / g, it is where
// |side| = mu (load + downforce v^2), which is linear in v^2. On level ground,
//
//   v^2 = mu g / (|k| - mu downforce)
inline double InverseSquaredCorneringSpeed(const Vehicle& vehicle, const RoadPatch& road,
                                           double curvature_per_m) {
  if (vehicle.grip_table || vehicle.tyre_curve || vehicle.load_sensitivity != 0)
    return SearchInverseSquaredCorneringSpeed(vehicle, road, curvature_per_m);
  const double grip_mps2 = vehicle.lateral_grip_mps2 * road.grip;
  // What each unit of v^2 adds to the force to the right, and to the grip.
  const double side_per_m = curvature_per_m * road.bank_cos - road.dip_per_m * road.bank_sin;
  const double grip_per_m =
      grip_mps2 / kGravityMps2 *
      (curvature_per_m * road.bank_sin + road.dip_per_m * road.bank_cos + vehicle.downforce_per_m);
  double inverse = InverseSquaredCrestSpeed(vehicle, road, curvature_per_m);
  for (const double way : {1.0, -1.0}) {
    const double loss_per_m = way * side_per_m - grip_per_m;
    if (loss_per_m <= 0) continue;
    const double spare_mps2 = grip_mps2 * road.bank_cos + way * kGravityMps2 * road.bank_sin;
    if (spare_mps2 <= 0) return 1 / Square(kCrawlMps);
    inverse = std::max(inverse, loss_per_m / (road.slope_cos * spare_mps2));
  }
  return inverse;
}

// The sideways grip that is left, in the worst direction, after staying put on a road that is
// tilted by an angle a. Negative if the car would slide off.
//
//   grip cos a - g sin a
inline double GripOnTiltMps2(const Vehicle& vehicle, const Vec3& road_up, double surface_grip = 1) {
  return vehicle.lateral_grip_mps2 * surface_grip * road_up.y -
         kGravityMps2 * Length(Horizontal(road_up));
}

// Steering.

// The curvature at full lock: tan(lock) / wheelbase. Infinite for a vehicle that has no lock. A
// wheelbase counts only up to the vehicle's length.
double MostCurvaturePerM(const Vehicle& vehicle);

// Engine and drag.

// The most that the engine can push, whatever the tyres allow: its curve's value, or else
//
//   engine = min(drive, power / max(v, 0.1 m/s))
//
// A grip table's drive depends on the load, is net of drag, and so may be negative. Where it is
// limited by wheelspin, it must fall on a slippery surface. The table does not say where that is,
// so there it is held to surface grip * max(itself, the vehicle's drive * load / g).
template <typename Number>
Number EngineMps2(const Vehicle& vehicle, const Number& speed_mps, const Number& load_mps2,
                  double surface_grip) {
  const auto lesser = [](const Number& a, const Number& b) {
    return ValueOf(b) < ValueOf(a) ? b : a;
  };
  if (vehicle.grip_table) {
    const GripTable& table = *vehicle.grip_table;
    const Number dry_mps2 = PlaceInTable(table, speed_mps, load_mps2).Read(table.drive_mps2) *
                            ShareOfTable(table, load_mps2);
    if (surface_grip >= 1) return dry_mps2;
    const Number spin_mps2 = load_mps2 * (vehicle.drive_mps2 / kGravityMps2);
    return lesser(dry_mps2,
                  (ValueOf(spin_mps2) > ValueOf(dry_mps2) ? spin_mps2 : dry_mps2) * surface_grip);
  }
  if (vehicle.engine_curve) {
    const EngineCurve& curve = *vehicle.engine_curve;
    return AxisPlace(curve.speed_mps, speed_mps).Read(curve.drive_mps2);
  }
  const Number drive_mps2{vehicle.drive_mps2};
  if constexpr (std::is_same_v<Number, double>) {
    return lesser(drive_mps2, vehicle.power_w_per_kg / std::max(speed_mps, 0.1));
  } else {
    const Number at_mps = ValueOf(speed_mps) < 0.1 ? Number{0.1} : speed_mps;
    return lesser(drive_mps2, Reciprocal(at_mps) * vehicle.power_w_per_kg);
  }
}

// On dry, level ground.
inline double EngineMps2(const Vehicle& vehicle, double speed_mps) {
  return EngineMps2(vehicle, speed_mps, kGravityMps2, 1.0);
}

// The most that the car can push while it holds its line: min(engine, driven share * traction).
inline double DriveLimitMps2(const Vehicle& vehicle, const RoadPatch& road, double speed_mps,
                             double curvature_per_m) {
  const double squared = Square(speed_mps);
  const double load_mps2 = LoadMps2(road, squared, curvature_per_m);
  return std::min(EngineMps2(vehicle, speed_mps, std::max(0.0, load_mps2), road.grip),
                  DrivenShare(vehicle) * TractionMps2(vehicle, road, squared, curvature_per_m));
}

// A grip table has its drag in its limits.
inline double DragPerM(const Vehicle& vehicle) {
  return vehicle.grip_table ? 0 : vehicle.drag_per_m;
}

template <typename Number>
Number DragMps2(const Vehicle& vehicle, const Number& squared_speed) {
  return squared_speed * DragPerM(vehicle);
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
// tyres are taken to give at least a fifth of their braking, as the least slowing frees some grip.
// The result is at least braking / 20 times the surface's grip, on any slope and in the air, so
// that every stopping distance is finite.
inline double BrakingToStopMps2(const Vehicle& vehicle, const RoadPatch& road, double squared_speed,
                                double curvature_per_m) {
  const TyreLimits<double> limits = TyreLimitsOn(vehicle, road, squared_speed, curvature_per_m);
  const double tyres_mps2 =
      std::max(TractionMps2(limits, SideMps2(road, squared_speed, curvature_per_m)),
               limits.braking_mps2 * limits.share / 5);
  return std::max(DecelerationMps2(vehicle, road, squared_speed, tyres_mps2),
                  vehicle.braking_mps2 * road.grip / 20);
}

// The stopping distance on a dry, level straight, without drag or downforce: v^2 / (2 braking).
inline double StraightStopM(const Vehicle& vehicle, double speed_mps) {
  return Square(speed_mps) / (2 * vehicle.braking_mps2);
}

// The speed after a short distance d with this push, and at least kCrawlMps. Drag is taken at the
// end of that distance, so that no step is long enough to overshoot the speed where drag wins.
//
//   v1^2 = (v0^2 + 2 d (push - g sin s)) / (1 + 2 d drag)
inline double SpeedAfterMps(const Vehicle& vehicle, const RoadPatch& road, double speed_mps,
                            double push_mps2, double distance_m) {
  const double reached =
      (Square(speed_mps) + 2 * distance_m * (push_mps2 - kGravityMps2 * road.slope_sin)) /
      (1 + 2 * distance_m * DragPerM(vehicle));
  return std::sqrt(std::max(reached, Square(kCrawlMps)));
}

inline double SpeedAtFullThrottleMps(const Vehicle& vehicle, const RoadPatch& road,
                                     double speed_mps, double curvature_per_m, double distance_m) {
  return SpeedAfterMps(vehicle, road, speed_mps,
                       DriveLimitMps2(vehicle, road, speed_mps, curvature_per_m), distance_m);
}

// The push that takes the car from v0 to v1 over a distance d that rises by h.
//
//   push = ((v1^2 - v0^2) / 2 + g h) / d + drag (v0^2 + v1^2) / 2
template <typename SquaredSpeed, typename Distance, typename Rise>
auto PushNeededMps2(const Vehicle& vehicle, const SquaredSpeed& entry_squared_speed,
                    const SquaredSpeed& exit_squared_speed, const Distance& distance_m,
                    const Rise& rise_m) {
  return ((exit_squared_speed - entry_squared_speed) * 0.5 + rise_m * kGravityMps2) *
             Reciprocal(distance_m) +
         DragMps2(vehicle, (entry_squared_speed + exit_squared_speed) * 0.5);
}

}  // namespace trackd
