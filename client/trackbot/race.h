// A race of simulated cars, which is also a worked example of a game's client. Each tick it sends
// the cars' positions on one Drive stream, steers and brakes by the answers, and moves the cars.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/client.h"
#include "client/trackbot/car.h"

namespace trackd {

struct RaceOptions {
  std::string session;
  std::vector<std::string> vehicles;  // The cars take them in turn. Empty means gt.
  int cars = 1;
  int laps = 1;  // Zero means until stopped.
  int line = 0;
  bool reversed = false;
  double branch_chance = 0;  // Of taking a branch that is not to be avoided.
  std::uint64_t seed = 0;
  std::vector<double>
      skills;           // The least and the most, to draw from. Empty means the vehicles' own.
  bool traffic = true;  // The cars are bodies, and avoid each other.
  std::vector<std::uint32_t> passing_lines;     // See BodyKind.
  bool fast = false;                            // Simulated time runs as fast as it can.
  absl::Duration patience = absl::Seconds(30);  // With a server that has gone.
  // The share of the target speed that cars drive at. What is left pays for steering corrections.
  double pace = 0.97;
};

struct CarResult {
  std::string vehicle;
  double skill = 1;
  int place = 0;  // From 1.
  std::vector<double> laps_s;
  std::uint64_t ticks = 0;
  std::uint64_t off_track_ticks = 0;  // With the car's centre outside the walls.
  std::uint64_t contacts = 0;         // Times that it began to touch another car.
  std::uint64_t respawns = 0;
  std::uint64_t overtakes = 0;  // Times that it gained a place on the road.

  double BestLapS() const;  // Zero if there is none.
};

// One car in one tick, before it moves.
struct Tick {
  double time_s;
  int index;
  const Car& car;
  const v1::CarAnswers& answers;  // The car's are at `index`.
  bool on_track;                  // As the bot judges it.
};

struct RaceEvents {
  std::function<bool()> stopped = [] { return false; };
  std::function<void(int car, const CarResult&)> lap;
  std::function<void(const Tick&)> tick;
};

// What a racing car asks for each tick.
void AskForRacing(v1::CarBatch& batch);

// In traffic each car starts once its spot is clear, and without, they leave one after another. On
// an open path, a car that reaches the end starts again from the grid. Fails if the server does, or
// if a car stops getting anywhere.
absl::StatusOr<std::vector<CarResult>> RunRace(const Client& client, const RaceOptions& options,
                                               const RaceEvents& events = {});

}  // namespace trackd
