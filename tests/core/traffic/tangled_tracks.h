// Small, level, one-way circuits on which traffic has every chance to lock up.
#pragma once

#include <numbers>

#include "tests/support/shapes.h"

namespace trackd {

// By the seed: an oval, a figure of eight, a loop that crosses itself three times, or four times
// round a small block.
inline Vec3 PointOnTangle(std::uint64_t seed, double angle_rad, double size_m) {
  const auto turn = [&](double times) {
    return Vec3{std::sin(times * angle_rad), 0, std::cos(times * angle_rad)};
  };
  switch (seed % 4) {
    case 0:
      return Vec3{turn(1).x * 1.4, 0, turn(1).z} * size_m;
    case 1:
      return Vec3{turn(1).x * 1.5, 0, turn(2).x * 0.7} * size_m;
    case 2:
      return (turn(1) * 0.6 + turn(-2) * 0.9) * size_m;
    default:
      return (turn(1) * 0.6 + turn(-3) * 0.8) * size_m;
  }
}

// Such a loop with up to three branches, and with places that are one car wide. A branch bulges to
// one side of the loop, or swings across it from one side to the other.
inline Track TangledTrack(std::uint64_t seed) {
  constexpr size_t kPoints = 240;
  Random random(seed);
  const double size_m = random.Between(45, 80);
  const double width_m = random.Between(7, 12);
  std::vector<Vec3> points(kPoints);
  for (size_t i = 0; i < kPoints; ++i)
    points[i] =
        PointOnTangle(seed, 2 * std::numbers::pi * static_cast<double>(i) / kPoints, size_m);
  Track track = ClosedTrack(points, width_m);

  for (size_t third = 0; third < 3; ++third) {
    if (random.Chance(0.3)) continue;
    const size_t first = third * kPoints / 3 + 2 + random.Below(10);
    const size_t count = 45 + random.Below(20);
    const double reach_m = random.Between(4, 14) * (random.Chance(0.5) ? 1 : -1);
    const double waves = random.Chance(0.3) ? 2 : 1;
    std::vector<Vec3> branch;
    for (size_t i = 1; i < count; ++i) {
      const double angle_rad =
          std::numbers::pi * static_cast<double>(i) / static_cast<double>(count);
      const Vec3 right = DirectionOr(Cross(kUp, points[first + i + 1] - points[first + i - 1]), {});
      branch.push_back(points[first + i] +
                       right * (reach_m * std::sin(angle_rad) * std::sin(waves * angle_rad)));
    }
    AddPath(track, {.from = InterfaceId{first + 1}, .rejoin = InterfaceId{first + count + 1}},
            branch, random.Between(4, 9));
  }

  for (size_t narrows = random.Below(4); narrows > 0; --narrows) {
    const size_t middle = 10 + random.Below(kPoints - 20);
    for (size_t i = middle - 8; i <= middle + 8; ++i) {
      const double away = std::abs(static_cast<double>(i) - static_cast<double>(middle)) / 8;
      Alter(track, i + 1, [&](Interface& iface) {
        iface.width_m =
            std::min(iface.width_m, std::lerp(3.2, width_m, away * away * (3 - 2 * away)));
      });
    }
  }
  return track;
}

}  // namespace trackd
