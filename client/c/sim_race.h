// One environment of a trackd_sim: trackbot's tyre cars on a track, with their own traffic.
//
// The first cars are players, which the caller drives. trackd's drivers race the others. Every
// episode starts from nothing but its starts and its seed, so it can be repeated bit for bit. All
// is in track space.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/trackbot/tyre_car/tyre_car.h"
#include "core/lidar/lidar.h"
#include "core/race/spawn_poses.h"
#include "core/sim/car_ticker.h"

namespace trackd {

// What all the environments have in common.
struct SimScene {
  std::shared_ptr<const Guide> guide;
  Terrain terrain;
  std::optional<Lidar> lidar;
  WallPlan walls;  // Empty without a lidar.
  Chassis chassis;
};

// The cars of an environment.
struct SimField {
  size_t size() const { return drivers.size(); }

  size_t players = 0;
  std::vector<absl::StatusOr<Profile>> drivers;  // As a batch takes them. None is an error.
  std::vector<DriverStyle> styles;
  // What each driver learnt in practice, after which it learns no more. Empty if there was none.
  std::vector<std::string> practised;
  double start_s = 0;  // What the drivers' clock reads at the start, which is after any practice.
};

struct SimStart {
  RoadPosition position;
  double heading_rad = 0;  // From the way that its route runs. Positive is right.
  double speed_mps = 0;
};

// A car as of the last step.
struct SimCarView {
  const TyreCar& car;
  double station_m;
  double lateral_m;
  double heading_rad;  // As SimStart has it.
  double target_speed_mps;
  double progress_m;
  double best_lap_s;
  std::uint32_t place;
  bool touched;  // These two at any time in that step.
  bool left_road;
  CarControls advice;  // What its driver would do next.
};

// Not thread-safe.
class SimRace {
 public:
  // Both must outlive it.
  SimRace(const SimScene& scene, const SimField& field);

  // Lets one driver lap alone, and returns what it has learnt.
  static absl::StatusOr<std::string> Practise(const SimScene& scene, const Profile& driver,
                                              double seconds);

  // With a start for each car. A start that is refused leaves all as it was.
  absl::Status Reset(std::span<const SimStart> starts, std::uint64_t seed);
  bool started() const { return ticker_ != nullptr; }

  // With controls for each player. It must have started.
  absl::Status Step(std::span<const CarControls> controls, double seconds);

  SimCarView View(size_t car) const;

  // Each player's ranges in turn, from left to right. The scene must have a lidar.
  std::span<const float> Scans();

 private:
  struct Car {
    TyreCar body;
    double extra_laps_m = 0;  // What brings its progress to within half a lap of the first car's.
    bool touched = false;
    bool left_road = false;
  };

  // The tick's columns, in and out.
  struct Columns {
    explicit Columns(size_t cars);

    std::vector<std::uint64_t> ids, hints;
    std::vector<std::uint32_t> indexes, laps, places;
    std::vector<std::int32_t> kind_indexes, drive_modes;
    std::vector<double> positions, forwards, ups, velocities, directions, wheel_speeds_mps;
    std::vector<double> yaw_rates_rps, speeds_mps, station_m, lateral_m, height_m, target_speed_mps;
    std::vector<double> progress_m, this_lap_s, last_lap_s, best_lap_s;
    std::vector<double> wheel_angle_rad, throttle, brake;
    std::unique_ptr<bool[]> wrong_way, reverse;  // NOLINT(modernize-avoid-c-arrays)
  };

  CarControls AdviceFor(size_t car) const;
  void NoteMishaps();
  void RespawnLostOpponents();
  CarInputs Report();
  absl::Status Tick(std::span<const CarState> given = {}, std::span<CarState> saved = {});

  const SimScene& scene_;
  const SimField& field_;
  std::vector<Car> cars_;
  std::vector<TyreCar*> bodies_;      // Those of `cars_`.
  std::vector<LidarTarget> targets_;  // By car.
  std::vector<DriverStyle> styles_;   // With this episode's seeds.
  Columns columns_;
  std::shared_ptr<Traffic> traffic_;
  std::shared_ptr<RaceControl> race_;
  std::unique_ptr<CarTicker> ticker_;
  double time_s_ = 0;
  std::vector<float> ranges_m_;
  bool scanned_ = false;  // `ranges_m_` is of the cars as they are.
};

}  // namespace trackd
