// What slope and banking do to a vehicle.
#pragma once

#include "core/road/locate/route_view.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

inline constexpr double kGravityMps2 = 9.81;

// Where gravity beats its engine or its brakes, a vehicle is taken to crawl on at this speed.
inline constexpr double kCrawlMps = 0.01;

// The road under a vehicle. The tyres' grip grows with the load on them; crests and dips, which a
// mesh gives too roughly, change nothing.
//
// `turn_mps2` is the speed squared times the level curvature, and is positive to the right.
struct Incline {
  // `direction` is a unit vector, or zero. Banking counts only up to nine tenths of that on which
  // `vehicle` could stand still. In a stunt loop there is none, and grip is that of a 45 degree
  // slope.
  static Incline Of(const Vec3& direction, const Vec3& road_up, const Vehicle& vehicle);

  // On the tyres, as a share of the weight.
  template <typename Number>
  Number Load(const Number& turn_mps2) const {
    return turn_mps2 * (bank_sin / kGravityMps2) + slope_cos * bank_cos;
  }

  // What the tyres must push to the right with.
  template <typename Number>
  Number SidewaysMps2(const Number& turn_mps2) const {
    return turn_mps2 * bank_cos - kGravityMps2 * slope_cos * bank_sin;
  }

  // What the tyres have left for braking or driving.
  double TractionMps2(const Vehicle& vehicle, double turn_mps2) const;

  // One over the squared cornering speed. Zero where the banking holds any speed.
  double Bend(const Vehicle& vehicle, double curvature_per_m) const;

  double slope_sin = 0;  // Positive uphill.
  double slope_cos = 1;
  double bank_sin = 0;  // Positive if the right side is the lower.
  double bank_cos = 1;
};

// The incline along one step of a line.
class StepIncline {
 public:
  // `vehicle` must outlive this object.
  StepIncline(const RouteView& route_view, StepIndex step, int line, const Vehicle& vehicle)
      : vehicle_(vehicle),
        direction_(DirectionOr(route_view.road().LinePoint(route_view.Exit(step), line) -
                                   route_view.road().LinePoint(route_view.Entry(step), line),
                               {})),
        entry_up_(route_view.road().sections()[route_view.Entry(step)].up),
        exit_up_(route_view.road().sections()[route_view.Exit(step)].up) {}

  Incline At(double driven) const {
    return Incline::Of(direction_, Lerp(entry_up_, exit_up_, driven), vehicle_);
  }

 private:
  const Vehicle& vehicle_;
  Vec3 direction_;
  Vec3 entry_up_;
  Vec3 exit_up_;
};

}  // namespace trackd
