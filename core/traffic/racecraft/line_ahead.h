// A racer's line for the next few seconds, as the frame in which it plans. A point has a distance
// along the line from the car, and an offset to the right of it. The line is sampled at knots,
// which are about one step of the plan's time apart, so they are closer together in a slow bend.
#pragma once

#include "core/traffic/racecraft/racing_car.h"

namespace trackd {

inline constexpr size_t kKnots = 22;
using ByKnot = std::array<double, kKnots>;

// The index, with a fraction, at which the rising `values` reach `value`. It is not clamped. The
// search starts from `hint`.
template <typename Number>
double IndexAt(const std::array<Number, kKnots>& values, double value, double hint = 0) {
  auto index = static_cast<size_t>(std::min(std::max(0.0, hint), kKnots - 2.0));
  while (index + 2 < kKnots && values[index + 1] <= value) ++index;
  while (index > 0 && values[index] > value) --index;
  return static_cast<double>(index) + (value - values[index]) / (values[index + 1] - values[index]);
}

// As ValueAt(), but going straight on beyond the ends.
inline double ExtendedAt(const ByKnot& values, double index) {
  const int first = static_cast<int>(std::min(std::max(0.0, index), kKnots - 2.0));
  return values[first] + (index - first) * (values[first + 1] - values[first]);
}

struct LineCoordinates {
  double along_m = 0;
  double offset_m = 0;
  double knot = 0;  // With a fraction.
};

// In track space. The first knot is beside the car.
struct LineAhead {
  // The car is expected to stop within `halt_m`, which may be infinite.
  LineAhead(const DriverQueries& queries, const CarDriver& driver, const RacingCar& car,
            const Rival& self, double halt_m);

  // Onto the stretch of the line round the knot `hint`.
  LineCoordinates Project(const Vec3& at, double hint) const;

  Vec3 PointAt(double knot, double offset_m) const;
  Vec3 ForwardAt(double knot) const { return Blended(forward, knot); }
  Vec3 RightAt(double knot) const { return Blended(right, knot); }

  // What the tyres have for cornering, as far as the driver dares.
  double GripMps2(size_t knot, double squared_speed) const {
    return grip_mps2[knot] + grip_per_m[knot] * squared_speed;
  }

  std::array<Vec3, kKnots> point;
  std::array<Vec3, kKnots> forward;
  std::array<Vec3, kKnots> right;
  ByKnot along_m;
  ByKnot curvature_per_m;  // Of the circle through the knot and its neighbours.
  ByKnot sharpest_per_m;   // Of the line itself, near the knot.

  ByKnot left_wall_m;  // These four are offsets.
  ByKnot right_wall_m;
  ByKnot least_m;  // The car's middle keeps between these, clear of walls and holes.
  ByKnot most_m;

  ByKnot grip_mps2;
  ByKnot grip_per_m;     // What downforce and dips add, over the speed squared.
  ByKnot braking_share;  // Of that grip, what the driver plans to brake with.
  ByKnot bank_mps2;      // Gravity's pull to the right,
  ByKnot slope_mps2;     // and backwards.
  ByKnot surface;
  ByKnot squared_limit;  // Of speed zones, the road's end, and what lies beyond the last knot.

 private:
  static Vec3 Blended(const std::array<Vec3, kKnots>& vectors, double knot);

  using Places = std::array<Place, kKnots>;
  void LayKnots(const DriverQueries& queries, const RacingCar& car, const Rival& self,
                double halt_m, Places& places);
  void FindAxes(const Road& road, const Places& places, const Vec3& before);
  void ReadSurface(const DriverQueries& queries, const CarDriver& driver, const RacingCar& car,
                   const Places& places);
  void FindRoom(const DriverQueries& queries, const RacingCar& car, const Places& places);
  void AvoidZones(const RouteView& route_view, const RacingCar& car, const Places& places);
};

}  // namespace trackd
