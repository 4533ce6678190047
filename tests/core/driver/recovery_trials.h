// Seeded spins and off-road poses of trackbot's tyre car, and a judge of when it has rejoined.
#pragma once

#include <algorithm>
#include <functional>
#include <numbers>

#include "tests/support/checks.h"
#include "tests/support/lap_rig.h"
#include "tests/support/shapes.h"

namespace trackd {

inline Vehicle TrialTruck() {
  return {.top_speed_mps = 30,
          .lateral_grip_mps2 = 6,
          .braking_mps2 = 6,
          .drive_mps2 = 2,
          .power_w_per_kg = 35,
          .drag_per_m = 0.0005,
          .length_m = 7.5,
          .width_m = 2.5,
          .wheelbase_m = 4.5,
          .max_steer_rad = 0.65};
}

struct TrialRoad {
  Vec3 DirectionAt(size_t index) const {
    return DirectionOr(middles[(index + 1) % middles.size()] -
                           middles[(index + middles.size() - 1) % middles.size()],
                       kLook);
  }

  Vec3 DirectionBy(const Vec3& point) const {
    const auto squared = [&](const Vec3& middle) { return SquaredLength(middle - point); };
    return DirectionAt(std::ranges::min_element(middles, {}, squared) - middles.begin());
  }

  double width_m = 0;
  double runoff_m = 0;
  std::vector<Vec3> middles;
  Track track;
};

// A winding, hilly loop of 250 car lengths.
inline TrialRoad TrialLoop(const Vehicle& vehicle, double width_m, double runoff_m) {
  Random random(7);
  TrialRoad road{width_m, runoff_m, WindingLoop(random, 200, 1100)};
  for (Vec3& middle : road.middles) middle = middle * (vehicle.length_m / 4.5);
  road.track = ClosedTrack(road.middles, width_m);
  const Edge grass{.runoff_m = runoff_m, .runoff_grip = 0.6};
  for (size_t id = 1; id <= road.middles.size() && runoff_m > 0; ++id)
    Alter(road.track, id, [&](Interface& at) { at.SetEdges({grass, grass}); });
  return road;
}

inline Vec3 TurnedRight(const Vec3& direction, double angle_rad) {
  return direction * std::cos(angle_rad) + Cross(kUp, direction) * std::sin(angle_rad);
}

// Even seeds spin the car at up to 90% of its target speed. Odd ones leave it at rest, facing any
// way, and up to five lengths or 20 m beside the road, or as far as the barriers allow.
inline void Upset(LapRig& rig, const TrialRoad& road, bool barriers, std::uint64_t seed) {
  Random random(seed);
  TyreCar& car = rig.car();
  const Vehicle& vehicle = car.vehicle();
  const size_t index = random.Below(road.middles.size());
  const Vec3 along = road.DirectionAt(index);
  const Vec3 right = DirectionOr(Cross(kUp, along), kRight);
  const double side = random.Chance(0.5) ? 1 : -1;
  const double angle_rad = seed % 2 == 0 ? side * random.Between(0.5, 1.5)
                                         : random.Between(-std::numbers::pi, std::numbers::pi);
  const double half_car_m = (vehicle.length_m * std::abs(std::sin(angle_rad)) +
                             vehicle.width_m * std::abs(std::cos(angle_rad))) /
                            2;
  const double inside_m = std::max(0.0, road.width_m / 2 - half_car_m);
  if (seed % 2 == 0) {
    const Vec3 position = road.middles[index] + right * random.Between(-inside_m, inside_m);
    const double target_mps = Must(rig.guide().Answer({}, {position, {vehicle}})).target_speed_mps;
    car.Place(rig.terrain(), position, TurnedRight(along, angle_rad));
    car.SetMotion(along * target_mps * random.Between(0.3, 0.9),
                  side * random.Between(1, 4) * std::sqrt(2.7 / vehicle.wheelbase_m));
    return;
  }
  const double lateral_m =
      barriers ? (inside_m + road.runoff_m) * std::min(1.0, random.Between(0.3, 1.3))
               : road.width_m / 2 + random.Between(0, std::min(5 * vehicle.length_m, 20.0));
  car.Place(rig.terrain(), road.middles[index] + right * (side * lateral_m),
            TurnedRight(along, angle_rad));
}

// How long until the car begins a second of driving along the road. Infinite if it is respawned,
// or takes over `most_s`. `each` is called after each tick.
inline double SecondsToRejoin(LapRig& rig, const TrialRoad& road, double most_s = 15,
                              const std::function<void()>& each = {}) {
  const double start_s = rig.now_s();
  const int respawns = rig.result().respawns;
  double since_s = start_s;
  while (since_s - start_s <= most_s && rig.result().respawns == respawns) {
    rig.Tick();
    if (each) each();
    const TyreCar& car = rig.car();
    const bool drives = rig.answers().drive_mode == 1 && car.ground().on_track &&
                        Dot(car.velocity(), car.forward()) > 0.2 * car.vehicle().length_m &&
                        Dot(car.forward(), road.DirectionBy(car.position())) > 0.85;
    if (!drives) since_s = rig.now_s();
    if (rig.now_s() - since_s >= 1) return since_s - start_s;
  }
  return kInfinity;
}

}  // namespace trackd
