// Overtaking and pulling over: which lane a careful car takes.
//
// A car that has caught a slower one moves to the side lane that the slower one's line leaves free.
// The slower one keeps its line, unless that would cross the lane of a car that is drawing level.
// Side lanes never meet, so the two can then go through bends abreast. Each returns to its line
// once that is free. Safety does not rest on any of this: a change of lane only bends a ghost,
// which is then judged like any other.
#pragma once

#include "core/traffic/avoidance/avoidance.h"
#include "core/traffic/bodies/body_table.h"

namespace trackd {

// Working memory for trying a lane.
struct LaneTrial {
  // So that no trial of a car without trailers allocates.
  void Reserve() {
    ghost.Reserve(PathSamples::kMaxSamples);
    body.ghost.Reserve(PathSamples::kMaxSamples);
    body.shared_ghost.Reserve(PathSamples::kMaxSamples);
    body.outline.Reserve(kMaxColliders);
  }

  Ghost ghost{true};
  TrafficBody body;
};

// Whether ChooseLane() needs the car's neighbours in every lane on this step.
bool LooksRound(const TrafficVehicle& vehicle, const TrafficBody& self);

// The change of lane that the car wants now, if it would make nobody brake. `self` is the body of
// `vehicle`, and has its limit. It changes nothing that another vehicle reads.
std::optional<LanePlan> ChooseLane(TrafficVehicle& vehicle, const TrafficBody& self,
                                   Neighbours neighbours, const BodyTable& bodies,
                                   LaneTrial& trial);

}  // namespace trackd
