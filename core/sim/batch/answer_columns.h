// The output of one tick: an array for each quantity, in memory that the caller owns.
#pragma once

#include <cstdint>
#include <span>

#include "core/driver/car_driver.h"
#include "core/sim/batch/car_batch.h"

namespace trackd {

// The caller provides the columns of the outputs that its batch asks for, and the tick sets every
// value in them. It does not touch the others. A column has a value for each car, or three where it
// says x, y, z. A car that has a fault gets NaN, 0 or false, but keeps its hint and state. Its
// controls stop it, since a game applies them as they come. cars.proto describes each column in
// full.
struct AnswerColumns {
  std::span<double> station_m;         // kStation
  std::span<double> target_speed_mps;  // kTargetSpeed, which kTraffic implies
  std::span<std::uint64_t> path_ids;   // kPath
  std::span<double> line_offset_m;     // kLineOffset
  std::span<double> directions;        // kDirection: x, y, z
  std::span<double> curvature_per_m;   // kCurvature
  std::span<std::uint64_t> hints;      // kHint
  std::span<CarState> states;          // kState

  // kOffset
  std::span<double> lateral_m, height_m;

  // kWalls
  std::span<bool> on_track;
  std::span<double> t, left_wall_m, right_wall_m;

  // kNearest
  std::span<std::uint64_t> nearest_interface_ids;
  std::span<double> distance_m, node_max_speed_mps;
  std::span<bool> inside_radius;

  // kAim
  std::span<double> aim_points;  // x, y, z
  std::span<bool> aim_at_end;

  // kSteering
  std::span<std::int32_t> turns;  // See TurnCode().
  std::span<bool> behind;
  std::span<double> steer_rad, steer_curvature_per_m;

  // kPreview. All but the first have `preview.count` samples for each car.
  std::span<double> preview_reach_m;
  std::span<double> preview_station_m, preview_target_speed_mps, preview_curvature_per_m;
  std::span<double> preview_points, preview_left_walls, preview_right_walls;  // x, y, z

  // kProgress
  std::span<double> progress_m, this_lap_s, last_lap_s, best_lap_s;
  std::span<std::uint32_t> laps, places;
  std::span<bool> wrong_way;

  // kTraffic. The last three are 0 for a car that is no body.
  std::span<double> traffic_speed_mps;
  std::span<std::uint64_t> yields_to_ids;
  std::span<std::int32_t> hindrances, lanes;  // Values of Hindrance and of Lane.

  // kTrailers: x, y, z for each of CarBatch::CountTrailers(), car after car.
  std::span<double> trailer_positions, trailer_forwards;

  // kSurface
  std::span<double> normals;  // x, y, z
  std::span<double> load_mps2, grip, acceleration_mps2;
  std::span<std::uint64_t> zone_ids;

  // kControls
  std::span<double> wheel_angle_rad, throttle, brake;
  std::span<bool> reverse;
  std::span<std::int32_t> drive_modes;  // Values of DriveMode.

  std::span<LearnedCar> learned;  // kLearned

  // kRace, which implies kProgress
  std::span<std::uint32_t> race_places, sectors, pit_stops;
  std::span<double> gap_s, interval_s, last_sector_s, pace;
  std::span<bool> lap_valid, last_lap_valid;
  std::span<std::int32_t> flags, pit_states;  // Values of RaceFlag and of PitState.

  // kRacecraft. Both are 0 for a car that is no racer.
  std::span<std::int32_t> manoeuvres;  // Values of Manoeuvre.
  std::span<std::uint64_t> rival_ids;
};

// A turn as its column has it. The codes start at 1, since 0 is for a car that has a fault.
constexpr std::int32_t TurnCode(Turn turn) { return static_cast<std::int32_t>(turn) + 1; }

// The size of one car's answers to this batch, not counting its state, its trailers and kLearned.
size_t AnswerBytesPerCar(const CarBatch& batch);

// Names the first column that the batch asks for and that has the wrong length.
absl::Status CheckLengths(const CarBatch& batch, const AnswerColumns& columns);

// Gives the cars that have faults their NaN, 0 or false, and full brakes.
void WriteBlanks(const CarBatch& batch, const CarFaults& faults, const AnswerColumns& columns);

}  // namespace trackd
