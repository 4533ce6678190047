// A railway's trains on one RunTrains stream, with its switches thrown at random.
#pragma once

#include "client/trackbot/race.h"
#include "client/trackbot/train_judge.h"

namespace trackd {

struct TrainOptions {
  double seconds = 0;  // Simulated. Zero means until stopped.
  std::uint32_t max_trains = 8;
  double throw_every_s = 0;  // On average. Zero leaves the switches alone.
};

struct TrainEvents {
  std::function<bool()> stopped = [] { return false; };
  std::function<void(const v1::RunTrainsResponse&)> tick;
  std::function<void(const TrainsResult&)> failed;  // As in RaceEvents.
};

// Of `race`, it goes by the session, the first vehicle, the seed, `fast` and the patience. Fails if
// the server does, or if the track has no spawn.
absl::StatusOr<TrainsResult> RunTrains(const Client& client, const RaceOptions& race,
                                       const TrainOptions& options, const TrainEvents& events = {});

}  // namespace trackd
