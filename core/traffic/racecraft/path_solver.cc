#include "core/traffic/racecraft/path_solver.h"

#include "core/geometry/scalar.h"

namespace trackd {

PathSolver::PathSolver(const LineAhead& line, const RacingCar& car, const PathStart& start,
                       const ByKnot& line_mps)
    : line_(line), start_(start) {
  // Time is in steps of the plan here, which makes all cars alike.
  const double frequency = 0.22;
  stiffness_ = 0.6;
  const double slowing_mps2 = 0.5 * car.BrakingMps2(car.speed_mps, line.surface[0]);
  for (size_t i = 0; i + 1 < kKnots; ++i) {
    const double out_m = line.along_m[i + 1] - line.along_m[i];
    const double in_m = i > 0 ? line.along_m[i] - line.along_m[i - 1] : 0;
    after_[i] = 2 / (out_m * (in_m + out_m));
    before_[i] = i > 0 ? 2 / (in_m * (in_m + out_m)) : 0;
    bend_weight_[i] = Square(Square(i > 0 ? (in_m + out_m) / 2 : out_m));
    const double squared = Square(line_mps[i]);
    const double use =
        std::min(std::abs(line.curvature_per_m[i]) * squared / line.GripMps2(i, squared), 1.0);
    AddBend(i, bend_weight_[i] * (i > 0 ? 1 : 0.5) * (1 + 3 * Square(use)), 0, smoothness_);

    const double damping = 2 * Square(frequency);
    smoothness_.diagonal[i] += damping;
    smoothness_.diagonal[i + 1] += damping + Square(Square(frequency));
    smoothness_.next[i] -= damping;

    // The path may bend as much as the car can at the speed that it can have slowed to.
    const double slowest =
        std::max(Square(car.speed_mps) - 2 * slowing_mps2 * line.along_m[i], 1e-6);
    const double grip_per_m = line.GripMps2(i, slowest) / slowest;
    const double most_per_m = std::min(car.lock_per_m, 0.95 * grip_per_m);
    least_bend_per_m_[i] = std::min(-most_per_m - line.curvature_per_m[i], -0.05 * most_per_m);
    most_bend_per_m_[i] = std::max(most_per_m - line.curvature_per_m[i], 0.05 * most_per_m);
  }
  // The wheel cannot jump, unless the car all but stands.
  const double rolling = std::min(1.0, car.speed_mps / (4 * car.walk_mps));
  AddBend(0, 2 * rolling * bend_weight_[0], start.bend_per_m, smoothness_);
}

double PathSolver::BendPerM(const ByKnot& offset_m, size_t i) const {
  const double after = after_[i] * (offset_m[i + 1] - offset_m[i]);
  return i > 0 ? after + before_[i] * (offset_m[i - 1] - offset_m[i])
               : after - after_[0] * start_.slope * line_.along_m[1];
}

// Adds weight * (bend - wanted)^2 to the cost.
void PathSolver::AddBend(size_t i, double weight, double wanted_per_m, Equations& equations) const {
  const double a = before_[i];
  const double c = after_[i];
  const double b = -a - c;
  if (i == 0) wanted_per_m += c * start_.slope * line_.along_m[1];
  equations.diagonal[i] += weight * b * b;
  equations.diagonal[i + 1] += weight * c * c;
  equations.next[i] += weight * b * c;
  equations.right[i] += weight * b * wanted_per_m;
  equations.right[i + 1] += weight * c * wanted_per_m;
  if (i == 0) return;
  equations.diagonal[i - 1] += weight * a * a;
  equations.next[i - 1] += weight * a * b;
  equations.over[i - 1] += weight * a * c;
  equations.right[i - 1] += weight * a * wanted_per_m;
}

// By elimination, which needs no pivots as the matrix is positive definite. right[0] is the first
// unknown's given value.
ByKnot PathSolver::Equations::Solve() {
  ByKnot x;
  x[0] = right[0];
  right[1] -= next[0] * x[0];
  right[2] -= over[0] * x[0];
  for (size_t i = 1; i < kKnots; ++i) {
    const double inverse = 1 / diagonal[i];
    const double first = next[i] * inverse;
    const double second = over[i] * inverse;
    if (i + 1 < kKnots) {
      diagonal[i + 1] -= first * next[i];
      next[i + 1] -= first * over[i];
      right[i + 1] -= first * right[i];
    }
    if (i + 2 < kKnots) {
      diagonal[i + 2] -= second * over[i];
      right[i + 2] -= second * right[i];
    }
    next[i] = first;
    over[i] = second;
    right[i] *= inverse;
  }
  double after = 0;
  double after_that = 0;
  for (size_t i = kKnots - 1; i > 0; --i) {
    x[i] = right[i] - over[i] * after_that - next[i] * after;
    after_that = after;
    after = x[i];
  }
  return x;
}

// Each round penalises the bounds that the last one broke. From the third on none is let go of, so
// that the rounds cannot cycle.
PathShape PathSolver::Solve(const PathBounds& bounds, const ByKnot& guess_m) const {
  constexpr int kMostRounds = 8;
  constexpr double kWallStiffness = 15;
  constexpr double kBendStiffness = 60;
  enum Broken : std::uint8_t {
    kLeast = 1,
    kMost = 2,
    kLeftWall = 4,
    kRightWall = 8,
    kLeftBend = 16,
    kRightBend = 32
  };
  ByKnot least_m;
  ByKnot most_m;
  for (size_t i = 0; i < kKnots; ++i) {
    least_m[i] = std::min(bounds.least_m[i], line_.most_m[i]);
    most_m[i] = std::max(bounds.most_m[i], line_.least_m[i]);
  }
  ByKnot offset_m = guess_m;
  std::array<std::uint8_t, kKnots> broken{};
  for (int round = 0; round < kMostRounds; ++round) {
    Equations equations = smoothness_;
    bool changed = round == 0;
    for (size_t i = 0; i < kKnots; ++i) {
      const double n = offset_m[i];
      int now = (n < least_m[i] ? kLeast : 0) | (n > most_m[i] ? kMost : 0) |
                (n < line_.least_m[i] ? kLeftWall : 0) | (n > line_.most_m[i] ? kRightWall : 0);
      if (round > 0 && i + 1 < kKnots) {
        const double bend_per_m = BendPerM(offset_m, i);
        now |= (bend_per_m < least_bend_per_m_[i] ? kLeftBend : 0) |
               (bend_per_m > most_bend_per_m_[i] ? kRightBend : 0);
      }
      if (round > 4) now |= broken[i];
      changed = changed || now != broken[i];
      broken[i] = static_cast<std::uint8_t>(now);
      if (now == 0) continue;
      const auto pull = [&](Broken which, double weight, double to_m) {
        if ((now & which) == 0) return;
        equations.diagonal[i] += weight;
        equations.right[i] += weight * to_m;
      };
      pull(kLeast, stiffness_, least_m[i]);
      pull(kMost, stiffness_, most_m[i]);
      pull(kLeftWall, kWallStiffness * stiffness_, line_.least_m[i]);
      pull(kRightWall, kWallStiffness * stiffness_, line_.most_m[i]);
      if ((now & (kLeftBend | kRightBend)) != 0) {
        AddBend(i, kBendStiffness * bend_weight_[i],
                (now & kLeftBend) != 0 ? least_bend_per_m_[i] : most_bend_per_m_[i], equations);
      }
    }
    if (!changed) break;
    equations.right[0] = start_.offset_m;
    offset_m = equations.Solve();
  }
  return ShapeOfOffsets(line_, offset_m, start_.slope);
}

// With k the line's curvature and q = 1 - k n, the path is sqrt(q^2 + n'^2) times as long as the
// line, and its curvature is
//
//   (k + (q n'' + k' n n' + k n'^2) / (q^2 + n'^2)) / sqrt(q^2 + n'^2)
PathShape ShapeOfOffsets(const LineAhead& line, const ByKnot& offset_m, double first_slope) {
  PathShape shape{offset_m};
  double in_m = 0;
  double in_slope = first_slope;
  double last_stretch = 1;
  for (size_t i = 0; i < kKnots; ++i) {
    const size_t next = std::min(i + 1, kKnots - 1);
    const double out_m = line.along_m[next] - line.along_m[i];
    const double out_slope = next > i ? (offset_m[next] - offset_m[i]) / out_m : in_slope;
    const double per_m = 1 / (in_m + out_m);
    const double slope = (in_slope * out_m + out_slope * in_m) * per_m;
    const double bend_per_m = 2 * (out_slope - in_slope) * per_m;
    const double k = line.curvature_per_m[i];
    const double k_rate = (line.curvature_per_m[next] - line.curvature_per_m[i - (i > 0)]) * per_m;
    const double q = std::max(1 - k * offset_m[i], 0.3);
    const double stretch = std::sqrt(q * q + slope * slope);
    const double inverse = 1 / stretch;
    shape.slope[i] = slope;
    shape.bend_per_m[i] = bend_per_m;
    shape.extra_per_m[i] =
        (k + (q * bend_per_m + (k_rate * offset_m[i] + k * slope) * slope) * Square(inverse)) *
            inverse -
        k;
    if (i > 0) shape.length_m[i] = shape.length_m[i - 1] + in_m * (stretch + last_stretch) / 2;
    in_m = out_m;
    in_slope = out_slope;
    last_stretch = stretch;
  }
  return shape;
}

}  // namespace trackd
