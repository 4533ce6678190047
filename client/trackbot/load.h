// A load test: how many cars a server answers, and how soon.
#pragma once

#include "client/trackbot/latencies.h"
#include "client/trackbot/race.h"

namespace trackd {

struct LoadOptions {
  double seconds = 0;
  int streams = 1;    // Each has a connection, a thread and all the cars of the race's options.
  bool full = false;  // Ask for all that a racing car does, and not only station and target speed.
};

struct LoadResult {
  double seconds = 0;
  Latencies latencies;  // Of each batch, from sending it to having its answer.
};

// Sends 60 batches a second on each stream, or with `race.fast` each as soon as the last is
// answered. A stream's first batch is not counted, as it may load the session.
absl::StatusOr<LoadResult> RunLoad(const ClientOptions& server, const RaceOptions& race,
                                   const LoadOptions& load, const std::function<bool()>& stopped);

}  // namespace trackd
