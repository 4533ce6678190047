// Trailers and railway carriages, which retrace their leader's path. They make no choice of their
// own, so no switch can part them from the leader. All positions are in track space.
#pragma once

#include "core/traffic/bodies/ghost.h"

namespace trackd {

// Which of a convoy's cars are there to be seen.
struct Showing {
  double run_m = kInfinity;  // Since the leader came out of a spawn.
  double sunk_m = 0;         // Since it went into a sink, where its stance then stays.
};

struct CarPlace {
  Vec3 position;
  Vec3 forward;
};

inline CarPlace InWorld(const CarPlace& car, const Pose& track_pose) {
  return {track_pose.ToWorld(car.position), Rotate(track_pose.rotation, car.forward)};
}

struct Convoy {
  int first_car = 0;  // The leader is 0.
  absl::InlinedVector<CarPlace, 1> cars;
  absl::InlinedVector<Stroke, 1> strokes;  // The cars and the gaps between them, from the tail on.
  double hidden_m = 0;  // How far it has yet to go before its tail leaves the spawn.
  std::vector<std::pair<double, Vec3>> wake;  // Working memory.
};

// Adds the leader's position to `trail`, and drops what the last car has passed. A trail that is
// empty or too short is laid back along the planned path.
void Follow(const PlannedPath& planned_path, const Stance& leader, const Showing& showing,
            std::vector<Vec3>& trail, Convoy& convoy);

// The most points that Follow() leaves in a trail.
size_t MostTrailPoints(const BodyKind& kind);

}  // namespace trackd
