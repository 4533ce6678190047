// Finds the smoothest way to leave the line and come back to it, through the room that walls and
// rivals leave. With n the offset at each knot, as a function of time, it minimises the sum of
//
//   (1 + strain) n''^2  +  2 w^2 n'^2  +  w^4 n^2
//
// and of the squares of all that n is out of bounds by. So with nothing in the way the path is the
// line itself, and a car that is off it comes back as a critically damped spring of frequency w
// would. The strain is high where the line uses most of the grip, so the path bends elsewhere.
#pragma once

#include "core/traffic/racecraft/line_ahead.h"

namespace trackd {

// Where a path begins, which is at the first knot.
struct PathStart {
  double offset_m = 0;
  double slope = 0;       // The offset's change for each metre along the line,
  double bend_per_m = 0;  // and the slope's.
};

// The offsets that a path should keep between. They may cross, and the path then takes the middle.
struct PathBounds {
  PathBounds() {
    least_m.fill(-kInfinity);
    most_m.fill(kInfinity);
  }

  // Keeps the path at `offset_m` or beyond it on that `side`: 1 for the right, and -1 for the left.
  void Keep(size_t knot, double side, double offset_m) {
    if (side > 0) {
      least_m[knot] = std::max(least_m[knot], offset_m);
    } else {
      most_m[knot] = std::min(most_m[knot], offset_m);
    }
  }

  // Adds bounds that count for more than those that it has.
  void YieldTo(const PathBounds& firmer) {
    for (size_t i = 0; i < kKnots; ++i) {
      least_m[i] = std::max(std::min(least_m[i], firmer.most_m[i]), firmer.least_m[i]);
      most_m[i] = std::min(std::max(most_m[i], firmer.least_m[i]), firmer.most_m[i]);
    }
  }

  ByKnot least_m;
  ByKnot most_m;
};

// A path by its offsets from a LineAhead.
struct PathShape {
  ByKnot offset_m{};
  ByKnot slope{};
  ByKnot extra_per_m{};  // Its curvature, less the line's.
  ByKnot bend_per_m{};
  ByKnot length_m{};  // Along the path itself.
};

class PathSolver {
 public:
  // `line_mps` is the speed at which the car would pass each knot.
  PathSolver(const LineAhead& line, const RacingCar& car, const PathStart& start,
             const ByKnot& line_mps);

  // The walls, the grip and the steering lock count for more than `bounds`. The search starts from
  // the offsets `guess_m`.
  PathShape Solve(const PathBounds& bounds, const ByKnot& guess_m) const;

 private:
  // A symmetric matrix with five diagonals, and the right side of its equations.
  struct Equations {
    ByKnot Solve();

    ByKnot diagonal{};
    ByKnot next{};  // One to the right of the diagonal,
    ByKnot over{};  // and two.
    ByKnot right{};
  };

  double BendPerM(const ByKnot& offset_m, size_t i) const;
  void AddBend(size_t i, double weight, double wanted_per_m, Equations& equations) const;

  const LineAhead& line_;
  PathStart start_;
  double stiffness_;  // Of a bound.
  Equations smoothness_;
  ByKnot before_;  // The bend at a knot is these times its neighbours' offsets less its own.
  ByKnot after_;
  ByKnot bend_weight_;
  ByKnot least_bend_per_m_;
  ByKnot most_bend_per_m_;
};

PathShape ShapeOfOffsets(const LineAhead& line, const ByKnot& offset_m, double first_slope);

}  // namespace trackd
