// A race of simulated cars, which is also a worked example of a game's client. Each tick it sends
// the cars' states on one Drive stream, gives each car its answer, and moves the cars.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/client.h"
#include "client/trackbot/car.h"
#include "client/trackbot/tyre_car/tyre_car.h"

namespace trackd {

// A larger field is of point masses, as each driver's memory comes back with every answer.
inline constexpr int kMaxTyreCars = 500;

struct RaceOptions {
  bool HasTyres() const { return !point_mass && cars <= kMaxTyreCars; }

  std::string session;
  std::vector<std::string> vehicles;  // The cars take them in turn. Empty means gt.
  int cars = 1;
  int laps = 1;  // Zero means until stopped.
  int line = 0;
  bool reversed = false;
  double branch_chance = 0;  // Of taking a branch that is not to be avoided.
  std::uint64_t seed = 0;
  std::vector<double>
      skills;  // The least and the most, to draw from. Empty means the vehicles' own.
  bool fastest_last = false;                    // The grid is in rising order of skill.
  bool traffic = true;                          // The cars are bodies, and avoid each other.
  std::vector<std::uint32_t> passing_lines;     // See BodyKind.
  bool fast = false;                            // Simulated time runs as fast as it can.
  absl::Duration patience = absl::Seconds(30);  // With a server that has gone.
  double ticks_per_s = 60;
  TrueFactors truth;  // How the cars differ from the vehicles that the server is told.

  bool point_mass = false;
  // The share of the target speed that a point mass drives at. The rest pays for its steering.
  double pace = 0.97;

  // For cars with tyres.
  Chassis chassis;
  double noise = 0;  // See Sensors.
  bool sends_wheel_speeds = true;
  bool learns = true;
  bool racing = false;    // The bodies race each other, and are not careful.
  v1::DriverStyle style;  // Of every driver, but for its seed.
  int pit_lap = 0;        // The cars are called in to their boxes on this lap. Zero means never.
  double pit_wait_s = 3;
};

struct CarResult {
  std::string vehicle;
  double skill = 1;
  int place = 0;  // From 1.
  std::vector<double> laps_s;
  std::vector<int> invalid_laps;  // Those that left the track's limits, counted from 1.
  std::uint64_t pit_stops = 0;
  std::uint64_t ticks = 0;
  std::uint64_t off_track_ticks = 0;  // With the car's centre beyond the walls and kerbs.
  std::uint64_t contacts = 0;         // Times that it began to touch another car.
  double hardest_contact_mps = 0;     // The highest closing speed as one began.
  std::uint64_t respawns = 0;
  std::uint64_t overtakes = 0;  // Times that it gained a place on the road.
  std::uint64_t spins = 0;
  std::uint64_t recoveries = 0;  // Times that its driver began one.

  // The server's flying lap of the main path at this skill, for the stated vehicle and for the true
  // one. Zero if the car finished no lap.
  double promised_lap_s = 0;
  double possible_lap_s = 0;
  std::optional<v1::LearnedCar> learned;  // As of its last second in the race.

  double BestLapS() const;  // Of the valid laps. Zero if there is none.
};

// One car in one tick, before it moves. Only a car with tyres has controls in its answers.
struct Tick {
  double time_s;
  int index;
  const Car& car;
  const v1::CarAnswers& answers;  // The car's are at `index`.
  bool on_track;                  // As the bot judges it.
  Vec3 velocity;
  double yaw_rate_rps;
};

struct RaceEvents {
  std::function<bool()> stopped = [] { return false; };
  std::function<void(int car, const CarResult&)> lap;
  std::function<void(const Tick&)> tick;
  // The results so far, of a race that fails after it has begun.
  std::function<void(const std::vector<CarResult>&)> failed;
};

// What a point mass asks for each tick.
void AskForRacing(v1::CarBatch& batch);

// In traffic each car starts once its spot is clear, and without, they leave one after another. On
// an open path, a car that reaches the end starts again from the grid. Fails if the server does, or
// if a car stops getting anywhere.
absl::StatusOr<std::vector<CarResult>> RunRace(const Client& client, const RaceOptions& options,
                                               const RaceEvents& events = {});

// Stores what a car's driver has learnt as the session's vehicle `name`.
absl::Status SaveLearned(const Client& client, const RaceOptions& options, const CarResult& car,
                         const std::string& name);

}  // namespace trackd
