// Laps a track in process: trackbot's tyre car, driven through CarTicker by the controls alone.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/trackbot/tyre_car/sensors.h"
#include "core/sim/car_ticker.h"

namespace trackd {

struct LapRigOptions {
  Profile profile{.vehicle = *FindVehicle("gt")};  // What the driver is told.
  TrueFactors truth;                               // How the car differs from that.
  Chassis chassis;
  double ticks_per_s = 60;
  double noise = 0;  // See Sensors.
  std::uint64_t seed = 0;
  bool sends_velocities = true;  // And yaw rates.
  bool sends_wheel_speeds = true;
  bool learns = true;
};

struct LapRigResult {
  bool Clean() const { return spins == 0 && off_track_ticks == 0 && respawns == 0; }

  std::vector<double> laps_s;  // The first is from a standing start.
  int spins = 0;
  int off_track_ticks = 0;  // With the car's centre beyond the walls and kerbs, or in a hole.
  int recoveries = 0;       // Times that the driver began one.
  int respawns = 0;
  int bad_controls = 0;                // Ticks on which they were not finite or not in range.
  std::vector<std::string> incidents;  // Where the first few spins and trips off the track began.
};

// One tick's answers.
struct LapRigAnswers {
  CarControls controls;
  std::int32_t drive_mode = 0;
  double station_m = 0;
  double target_speed_mps = 0;
  double line_offset_m = 0;
  double last_lap_s = 0;
  std::uint32_t laps = 0;
};

class LapRig {
 public:
  // The car stands on the grid. The track's own pose is ignored.
  LapRig(const Track& track, const LapRigOptions& options);

  // The flying lap that the service promises for the car's true limits.
  double PromisedLapS() const;

  // Reports the car, and moves it by the answer. It is respawned if the driver asks.
  void Tick();

  // Ticks until it has driven this many laps in all, or for three times as long as they should
  // take. `each` is called after each tick.
  const LapRigResult& Run(int laps, const std::function<void()>& each = {});

  // The car and the last answers, in a line of text.
  std::string Describe() const;

  TyreCar& car() { return car_; }
  const Terrain& terrain() const { return terrain_; }
  const Guide& guide() const { return guide_; }
  double now_s() const { return now_s_; }
  const LapRigAnswers& answers() const { return answers_; }
  const LapRigResult& result() const { return result_; }

 private:
  void Ask();
  void Respawn();
  void NoteIncident(std::string_view what);

  LapRigOptions options_;
  absl::StatusOr<Profile> driver_;
  Guide guide_;
  Terrain terrain_;
  TyreCar car_;
  Sensors sensors_;
  CarTicker ticker_{1};
  std::uint64_t hint_ = 0;  // Of the spot that the car has just been put on.
  double now_s_ = 0;
  bool was_on_track_ = true;
  LapRigAnswers answers_;
  LapRigResult result_;
};

// The laps, the counts and the incidents, for a failure's message.
std::string Describe(const LapRigResult& result);

}  // namespace trackd
