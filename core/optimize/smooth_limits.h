// The vehicle model's limits as smooth functions of speed and load. A measured table has a kink at
// each of its rows, and an engine has one where its power takes over, and Newton's method stalls on
// kinks. So the model is sampled on a fine grid, and read through a quadratic B-spline, which keeps
// whatever is linear as it is.
#pragma once

#include <vector>

#include "core/optimize/solver/jet.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

class SmoothLimits {
 public:
  // For a vehicle as it is driven. Beyond `fastest_mps`, the limits carry on as they were going.
  // With a greater `fineness`, less of a table's detail is lost.
  SmoothLimits(const Vehicle& vehicle, double fastest_mps, int fineness);

  // On dry road, as functions of the speed and then the load. The lateral limit is negative where
  // the car has left the ground.
  Jet<3> LateralMps2(double speed_mps, double load_mps2) const {
    return Read(lateral_mps2_, speed_mps, load_mps2);
  }
  Jet<3> EngineMps2(double speed_mps, double load_mps2) const {
    return Read(engine_mps2_, speed_mps, load_mps2);
  }

  // The shape of the tyres' rule: the lateral limit over that of braking, and the exponent. Only a
  // vehicle that has a grip table has these.
  Jet<3> PerBraking(double speed_mps, double load_mps2) const {
    return Read(per_braking_, speed_mps, load_mps2);
  }
  Jet<3> Exponent(double speed_mps, double load_mps2) const {
    return Read(exponents_, speed_mps, load_mps2);
  }

 private:
  static constexpr double kLeastLoadMps2 = -24;
  static constexpr double kLoadRangeMps2 = 96;

  // The weights of the three samples around a place, which is counted in samples.
  struct Weights {
    Weights(double place, int count) {
      const double inside = place > 0.5 ? (place < count - 1.51 ? place : count - 1.51) : 0.5;
      first = static_cast<int>(inside - 0.5);
      const double b = inside - 0.5 - first;
      const double a = 1 - b;
      slopes = {-a, a - b, b};
      values = {a * a / 2, 0.5 + a * b, b * b / 2};
      for (int i = 0; i < 3; ++i) values[i] += slopes[i] * (place - inside);
    }

    int first;
    std::array<double, 3> values;
    std::array<double, 3> slopes;
  };

  Jet<3> Read(const std::vector<double>& grid, double speed_mps, double load_mps2) const {
    const Weights speed(speed_mps * per_mps_, speeds_);
    const Weights load((load_mps2 - kLeastLoadMps2) * per_mps2_, loads_);
    const auto sum = [](const std::array<double, 3>& weights, const double* of) {
      return weights[0] * of[0] + weights[1] * of[1] + weights[2] * of[2];
    };
    const auto bend = [](const double* of) { return of[0] - 2 * of[1] + of[2]; };
    std::array<double, 3> values;
    std::array<double, 3> slopes;
    std::array<double, 3> bends;
    for (int i = 0; i < 3; ++i) {
      const double* row = &grid[(speed.first + i) * loads_ + load.first];
      values[i] = sum(load.values, row);
      slopes[i] = sum(load.slopes, row);
      bends[i] = bend(row);
    }
    return {
        sum(speed.values, values.data()),
        {sum(speed.slopes, values.data()) * per_mps_, sum(speed.values, slopes.data()) * per_mps2_},
        {bend(values.data()) * Square(per_mps_),
         sum(speed.slopes, slopes.data()) * (per_mps_ * per_mps2_),
         sum(speed.values, bends.data()) * Square(per_mps2_)}};
  }

  int speeds_;
  int loads_;
  double per_mps_;
  double per_mps2_;
  std::vector<double> lateral_mps2_;  // By speed, and then by load.
  std::vector<double> engine_mps2_;
  std::vector<double> per_braking_;
  std::vector<double> exponents_;
};

}  // namespace trackd
