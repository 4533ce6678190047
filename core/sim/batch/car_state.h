// All that is remembered about one car, and its form as bytes. A caller takes it from one tick and
// gives it to another, to carry a race over a reconnect or to query without keeping a CarTicker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/race/timing/progress.h"
#include "core/traffic/bodies/traffic_state.h"

namespace trackd {

struct CarState {
  std::uint64_t hint = 0;
  Progress progress;
  std::optional<TrafficState> body;  // Only for a car that is in traffic.
  std::string driver;                // Opaque. Only for a car that has had controls.
  std::string race;                  // Opaque. Only for a car that is in the race, or has a style.
  std::string racer;                 // Opaque. Only for a racer.
};

// The first byte of a saved state. Clients keep states across a server's upgrade, so another layout
// needs another number. No Protobuf message starts with one that is under 8.
inline constexpr char kCarStateFormat = 1;

// The size of a state that has only a hint and progress. Each other part adds its own size, and
// kCarStatePartBytes.
inline constexpr size_t kPlainCarStateBytes = 87 + sizeof(RecentMoves);
inline constexpr size_t kCarStatePartBytes = 4;

// Replaces `bytes`. Both functions use their result's memory again.
void SaveCarState(const CarState& state, std::string& bytes);

// Empty bytes are a car that starts afresh. For damaged ones it returns false, and leaves a state
// for which a tick refuses that one car.
bool RestoreCarState(std::string_view bytes, CarState& state);

// The error of a car whose CarState has values that no tick can have made.
absl::Status DamagedState();

}  // namespace trackd
