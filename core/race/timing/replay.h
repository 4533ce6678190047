// Timing a race after the event, from a log of where the cars were. The log is played through the
// same tick that times a live race, so both give the same laps and places.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/geometry/vec3.h"

namespace trackd {

// By time in seconds, then by car id. A car need not be logged at every time.
using PositionLog = std::map<double, std::map<std::uint64_t, Vec3>>;

// Runs one tick for these cars. `positions` has x, y and z for each.
using ReplayTick = absl::FunctionRef<absl::Status(double time_s, std::span<const std::uint64_t> ids,
                                                  std::span<const double> positions)>;

// Calls `tick` for each time of the log, and stops at its first error. Places are given only among
// the cars of one tick, so a last tick has every car where it was last seen, retired ones too. The
// answers to that tick are the result of the race.
absl::Status ReplayRace(const PositionLog& log, ReplayTick tick);

}  // namespace trackd
