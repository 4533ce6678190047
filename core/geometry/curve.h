// The spline that race lines and resampled roads follow between their points.
#pragma once

#include <array>

#include "core/geometry/vec3.h"

namespace trackd {

// A point of a smooth curve through a row of values (a Catmull-Rom spline), as weights on the two
// values either side of it and their outer neighbours.
class CurveWeights {
 public:
  // The three lengths are between those four; an outer one is zero where the curve ends, or has a
  // corner. `share` runs from 0 to 1 between the middle two.
  CurveWeights(double before_m, double own_m, double after_m, double share) {
    const double u = share;
    const double v = 1 - share;
    const double leaving = u * v * v * (before_m > 0 ? own_m / (before_m + own_m) : 1);
    const double arriving = u * u * v * (after_m > 0 ? own_m / (own_m + after_m) : 1);
    weights_ = {0, v * v * (1 + 2 * u) + arriving, u * u * (1 + 2 * v) + leaving, 0};
    weights_[before_m > 0 ? 0 : 1] -= leaving;
    weights_[after_m > 0 ? 3 : 2] -= arriving;
  }

  Vec3 Of(const Vec3& before, const Vec3& from, const Vec3& to, const Vec3& after) const {
    // As offsets, so that a coordinate that is the same in all four stays so.
    return from + (before - from) * weights_[0] + (to - from) * weights_[2] +
           (after - from) * weights_[3];
  }

 private:
  std::array<double, 4> weights_;
};

}  // namespace trackd
