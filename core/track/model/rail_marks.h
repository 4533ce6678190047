// The attributes that give an interface a role on a railway: a spawn, where trains appear; a
// station, where they halt; or a sink, where they leave. docs/railways.md explains them.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/track/model/model.h"

namespace trackd {

inline constexpr const char* kRailName = "rail.name";
inline constexpr const char* kRailSpawn = "rail.spawn";        // Cars in a train: "3" or "2-5".
inline constexpr const char* kRailEvery = "rail.every_s";      // Seconds; 0 means on request only.
inline constexpr const char* kRailReversed = "rail.reversed";  // "true" or "false".
inline constexpr const char* kRailStation = "rail.station";    // Seconds that trains halt for.
inline constexpr const char* kRailSink = "rail.sink";          // "true" or "false".

inline constexpr int kMaxTrainCars = 64;

struct RailSpawn {
  int least_cars = 1;
  int most_cars = 1;
  double every_s = 60;
  bool reversed = false;  // Its trains leave against the order of the interfaces.
};

struct RailMarks {
  std::optional<RailSpawn> spawn;
  std::optional<double> halt_s;
  bool sink = false;
};

// INVALID_ARGUMENT for a bad value or an unknown key that starts with "rail.", which no interface
// of a valid track has.
absl::StatusOr<RailMarks> ReadRailMarks(const Attributes& attributes);

// Whether it is a spawn, a station or a sink.
bool HasRailMarks(const Interface& iface);

// Whether it is a spawn or a sink, where a line may end.
bool IsLineEnd(const Interface& iface);

// The same for a path in the opposite order, so that a spawn sends its trains the way that it did.
Attributes WithSpawnReversed(const Attributes& attributes);

// Empty if it has none.
std::string RailNameOf(const Interface& iface);

}  // namespace trackd
