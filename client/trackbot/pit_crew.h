// Calls a race's cars in for their pit stops.
#pragma once

#include <span>
#include <vector>

#include "client/trackbot/bot.h"

namespace trackd {

// The default calls no car in.
class PitCrew {
 public:
  // The cars take the track's pit boxes in turn. Those that share a box stop on laps of their own,
  // from `options.pit_lap` on. Fails if stops are wanted and there is no box.
  static absl::StatusOr<PitCrew> For(const Track& track, const RaceOptions& options);

  // Adds the calls that are due to a tick's batch. The bots' ids run from `first_id`.
  void Call(std::span<const Bot> bots, std::uint64_t first_id, v1::CarBatch& batch) const;

 private:
  std::vector<ZoneId> boxes_;
  size_t first_lap_ = 0;
  double wait_s_ = 0;
};

}  // namespace trackd
