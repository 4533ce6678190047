#include "core/driver/plan/line_plans.h"

namespace trackd {

void LinePlans::ReadPoints(LaneBits index, PlanPoint<CarFloats>& points) const {
  const auto of = [&](size_t car) { return &plans_[car]->points_[index[car]]; };
  GatherCars<PlanPoint>({of(0), of(1), of(2), of(3)}, points);
}

// Between two points the line is an arc. At s along a chord of length d, it lies k s (d - s) / 2 to
// the left of the chord, and heads k (s - d / 2) to its right.
LinePositions LinePlans::Find(const PoseByPlan<CarFloats>& pose) const {
  constexpr int kLastChord = LinePlan::kPlacedPoints - 2;
  // In the car's own axes, which lie in the road's plane.
  struct Seen {
    CarFloats ahead;
    CarFloats right;
  };
  const auto seen = [&](const std::array<CarFloats, 3>& from, const std::array<CarFloats, 3>& to) {
    const CarFloats x = to[0] - from[0];
    const CarFloats y = to[1] - from[1];
    const CarFloats z = to[2] - from[2];
    return Seen{x * pose.forward[0] + y * pose.forward[1] + z * pose.forward[2],
                x * pose.right[0] + y * pose.right[1] + z * pose.right[2]};
  };
  CarFloats index = AsFloats(Truncated(Clamp(pose.guess_m * per_m_, 0, kLastChord)));
  PlanPoint<CarFloats> from;
  PlanPoint<CarFloats> to;
  Seen chord;
  Seen car;
  CarFloats squared_m;
  CarFloats share;
  for (int tries = 1;; ++tries) {
    ReadPoints(Truncated(index), from);
    ReadPoints(Truncated(index) + 1, to);
    chord = seen(from.position, to.position);
    car = seen(from.position, pose.position);
    squared_m = Max(Square(chord.ahead) + Square(chord.right), 1e-12);
    share = (car.ahead * chord.ahead + car.right * chord.right) / squared_m;
    const CarFloats next =
        Clamp(index + Select(share > 1.05, 1, Select(share < -0.05, -1, 0)), 0, kLastChord);
    if ((next == index).ForAll() || tries == LinePlan::kPlacedPoints) break;
    index = next;
  }
  const CarFloats along_m = Clamp(index + share, -100, 100) * spacing_m_;
  share = Clamp(share, -0.5, 1.5);
  const CarFloats chord_m = Root(squared_m);
  const CarFloats per_chord = 1 / chord_m;
  const CarFloats turn_rad =
      Clamp(CurvaturePerM((index + (1 + share) * (1.0 / 3)) * spacing_m_) * chord_m, -1, 1);
  const CarFloats bent_rad = turn_rad * (share - 0.5);
  const auto blend = [within = Clamp(share, 0, 1)](CarFloats a, CarFloats b) {
    return a + within * (b - a);
  };
  return {.along_m = along_m,
          .offset_m = (car.right * chord.ahead - car.ahead * chord.right) * per_chord +
                      0.5 * turn_rad * chord_m * share * (1 - share),
          .heading_sin = (-chord.right - bent_rad * chord.ahead) * per_chord,
          .heading_cos = (chord.ahead - bent_rad * chord.right) * per_chord,
          .dip_per_m = blend(from.dip_per_m, to.dip_per_m),
          .surface = blend(from.surface, to.surface),
          .cornering = blend(from.cornering, to.cornering),
          .braking = blend(from.braking, to.braking)};
}

}  // namespace trackd
