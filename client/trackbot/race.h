// Cars lapping a session's main path on the server's answers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace trackd {

struct RaceOptions {
  std::string session;
  std::string vehicle;
  int cars = 1;
  int laps = 1;  // Zero means until stopped.
  int line = 0;
  bool fast = false;  // Simulated time runs as fast as it can.
  // The share of the target speed that cars drive at. What is left pays for steering corrections.
  double pace = 0.97;
};

struct CarResult {
  std::vector<double> laps_s;
  std::uint64_t ticks = 0;
  std::uint64_t off_track_ticks = 0;  // With the car's centre outside the walls.
  std::uint64_t contacts = 0;         // Times that it began to touch another car.

  double BestLapS() const;  // Zero if there is none.
};

struct RaceEvents {
  std::function<bool()> stopped = [] { return false; };
  std::function<void(int car, const CarResult&)> lap = [](int /*car*/,
                                                          const CarResult& /*result*/) {};
};

// Cars start at rest, spread evenly round the path, and a lap is the path's length from there. On
// an open path, a car that reaches the end starts again from the beginning. They don't avoid each
// other. Fails if the server does, or if a car stops getting anywhere.
absl::StatusOr<std::vector<CarResult>> RunRace(const Client& client, const RaceOptions& options,
                                               const RaceEvents& events = {});

}  // namespace trackd
