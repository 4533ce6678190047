// Cars that are driven through trackd.h alone, in any frame.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/c/trackd.h"
#include "core/geometry/vec3.h"

namespace trackd {

inline void MustC(trackd_code code) {
  if (code != TRACKD_OK) throw std::runtime_error(trackd_last_error());
}

using CTrack = std::unique_ptr<trackd_track, decltype(&trackd_track_free)>;
using CDrive = std::unique_ptr<trackd_drive, decltype(&trackd_drive_free)>;

inline CTrack LoadC(const std::string& bytes, const char* frame = nullptr) {
  const trackd_track_options options{sizeof(options), frame};
  trackd_track* track = nullptr;
  MustC(trackd_track_load(bytes.data(), bytes.size(), &options, &track));
  return {track, trackd_track_free};
}

inline CDrive CreateDrive(trackd_track* track, std::uint32_t threads = 0) {
  const trackd_drive_options options{sizeof(options), threads};
  trackd_drive* drive = nullptr;
  MustC(trackd_drive_create(track, &options, &drive));
  return {drive, trackd_drive_free};
}

inline trackd_track_info InfoOf(const CTrack& track) {
  trackd_track_info info{sizeof(info)};
  MustC(trackd_track_get_info(track.get(), &info));
  return info;
}

// Calls `list(first..., array, capacity, count)` for the count, and then for the elements.
template <typename Struct, typename List, typename... First>
std::vector<Struct> ListC(List list, First... first) {
  size_t count = 0;
  MustC(list(first..., nullptr, 0, &count));
  std::vector<Struct> all(count, {sizeof(Struct)});
  MustC(list(first..., all.data(), all.size(), &count));
  return all;
}

inline std::vector<trackd_spot> GridC(const CTrack& track, size_t count) {
  std::vector<trackd_spot> spots(count, {sizeof(trackd_spot)});
  MustC(trackd_track_grid(track.get(), nullptr, spots.data(), count));
  return spots;
}

inline Vec3 VecOf(const trackd_vec3& v) { return {v.x, v.y, v.z}; }

// Cars that go where their wheels point, as far as their grip allows. They know nothing of frames
// but the up axis and the unit: an angle is a rotation about that axis, as the engine computes it.
// It is a value, so a copy is the game's side of a rollback.
struct CRace {
  static constexpr double kTickS = 0.02;
  static constexpr std::int32_t kNoBodies = -1;  // As `behaviour`.

  struct Answer {
    std::vector<double> wheel_rad, throttle, brake, height_m, progress_m, best_lap_s;
    std::vector<std::uint32_t> laps;
    std::vector<std::int32_t> turns, pit_states, hindrances;
  };

  CRace(const CTrack& track, size_t count, const Vec3& up_axis = kUp)
      : up(up_axis), units_per_m(InfoOf(track).units_per_m), speeds_mps(count) {
    for (const trackd_spot& spot : GridC(track, count)) {
      positions.push_back(VecOf(spot.pose.position));
      forwards.push_back(VecOf(spot.forward));
      ids.push_back(ids.size() + 1);
    }
    for (auto* column : {&got.wheel_rad, &got.throttle, &got.brake, &got.height_m, &got.progress_m,
                         &got.best_lap_s})
      column->resize(count);
    for (auto* column : {&got.turns, &got.pit_states, &got.hindrances}) column->resize(count);
    got.laps.resize(count);
  }

  // `batch` and `answers` may have more than the cars' own columns.
  void Tick(const CDrive& drive, trackd_batch batch = {}, trackd_answers answers = {}) {
    const size_t count = ids.size();
    const trackd_body_kind kind{.struct_size = sizeof(kind), .behaviour = behaviour};
    batch.struct_size = sizeof(batch);
    batch.positions = {&positions[0].x, 3 * count};
    batch.forwards = {&forwards[0].x, 3 * count};
    batch.ids = {ids.data(), count};
    batch.time_s = time_s;
    if (behaviour != kNoBodies)
      batch.bodies = {.kinds = {&kind, 1}, .speeds_mps = {speeds_mps.data(), count}};
    answers.struct_size = sizeof(answers);
    answers.wheel_angle_rad = {got.wheel_rad.data(), count};
    answers.throttle = {got.throttle.data(), count};
    answers.brake = {got.brake.data(), count};
    answers.height_m = {got.height_m.data(), count};
    answers.progress_m = {got.progress_m.data(), count};
    answers.best_lap_s = {got.best_lap_s.data(), count};
    answers.laps = {got.laps.data(), count};
    answers.turns = {got.turns.data(), count};
    answers.pit_states = {got.pit_states.data(), count};
    if (behaviour != kNoBodies) answers.hindrances = {got.hindrances.data(), count};
    MustC(trackd_drive_tick(drive.get(), &batch, &answers));
    for (size_t i = 0; i < count; ++i) Move(i);
    time_s += kTickS;
  }

  void Run(const CDrive& drive, double seconds) {
    for (const double end_s = time_s + seconds; time_s < end_s;) Tick(drive);
  }

  // The numbers are the preset gt's.
  void Move(size_t i) {
    const double v = speeds_mps[i];
    const double most_rps = 12.5 / std::max(v, 1.0);
    const double turn_rad =
        std::clamp(v * std::tan(got.wheel_rad[i]) / 2.7, -most_rps, most_rps) * kTickS;
    const Vec3 level = DirectionOr(forwards[i] - up * Dot(forwards[i], up), {});
    forwards[i] = level * std::cos(turn_rad) + Cross(up, level) * std::sin(turn_rad);
    positions[i] = positions[i] + (forwards[i] * (v * kTickS) - up * got.height_m[i]) * units_per_m;
    const double drive_mps2 = std::min(5.3, 190 / std::max(v, 1.0));
    speeds_mps[i] =
        std::max(0.0, v + ((got.throttle[i] * drive_mps2 - got.brake[i] * 12) * kTickS));
  }

  Vec3 up;
  double units_per_m;
  std::int32_t behaviour = TRACKD_BEHAVIOUR_RACING;
  double time_s = 0;
  std::vector<std::uint64_t> ids;
  std::vector<Vec3> positions;
  std::vector<Vec3> forwards;
  std::vector<double> speeds_mps;
  Answer got;
};

}  // namespace trackd
