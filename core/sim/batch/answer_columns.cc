#include "core/sim/batch/answer_columns.h"

#include <algorithm>
#include <limits>

#include "core/base/errors.h"

namespace trackd {
namespace {

// Calls `visit(output, column, values for each car)` for each column that `batch` asks for, but
// for states, trailers and what has been learnt.
template <typename Visitor>
void ForEachColumn(const CarBatch& batch, const AnswerColumns& c, const Visitor& visit) {
  const size_t samples = batch.inputs().preview.count;
  const auto add = [&](Output output, size_t width, const auto&... columns) {
    if (batch.Wants(output)) (visit(output, columns, width), ...);
  };
  add(Output::kStation, 1, c.station_m);
  add(Output::kTargetSpeed, 1, c.target_speed_mps);
  add(Output::kPath, 1, c.path_ids);
  add(Output::kLineOffset, 1, c.line_offset_m);
  add(Output::kDirection, 3, c.directions);
  add(Output::kCurvature, 1, c.curvature_per_m);
  add(Output::kHint, 1, c.hints);
  add(Output::kOffset, 1, c.lateral_m, c.height_m);
  add(Output::kWalls, 1, c.on_track, c.t, c.left_wall_m, c.right_wall_m);
  add(Output::kNearest, 1, c.nearest_interface_ids, c.distance_m, c.node_max_speed_mps,
      c.inside_radius);
  add(Output::kAim, 3, c.aim_points);
  add(Output::kAim, 1, c.aim_at_end);
  add(Output::kSteering, 1, c.turns, c.behind, c.steer_rad, c.steer_curvature_per_m);
  add(Output::kPreview, 1, c.preview_reach_m);
  add(Output::kPreview, samples, c.preview_station_m, c.preview_target_speed_mps,
      c.preview_curvature_per_m);
  add(Output::kPreview, 3 * samples, c.preview_points, c.preview_left_walls, c.preview_right_walls);
  add(Output::kProgress, 1, c.progress_m, c.this_lap_s, c.last_lap_s, c.best_lap_s, c.laps,
      c.places, c.wrong_way);
  add(Output::kTraffic, 1, c.traffic_speed_mps, c.yields_to_ids, c.hindrances, c.lanes);
  add(Output::kSurface, 3, c.normals);
  add(Output::kSurface, 1, c.load_mps2, c.grip, c.acceleration_mps2, c.zone_ids);
  add(Output::kControls, 1, c.wheel_angle_rad, c.throttle, c.brake, c.reverse, c.drive_modes);
  add(Output::kRace, 1, c.race_places, c.sectors, c.pit_stops, c.gap_s, c.interval_s,
      c.last_sector_s, c.pace, c.lap_valid, c.last_lap_valid, c.flags, c.pit_states);
  add(Output::kRacecraft, 1, c.manoeuvres, c.rival_ids);
}

}  // namespace

size_t AnswerBytesPerCar(const CarBatch& batch) {
  size_t bytes = 0;
  ForEachColumn(batch, {}, [&]<typename T>(Output, std::span<T>, size_t width) {
    bytes += width * sizeof(T);
  });
  return bytes;
}

absl::Status CheckLengths(const CarBatch& batch, const AnswerColumns& columns) {
  absl::Status status;
  const auto check = [&](Output output, size_t has, size_t needs) {
    if (has == needs || !status.ok()) return;
    status = Invalid("an answer column of output {} has room for {} values; it must have {}",
                     static_cast<int>(output), has, needs);
  };
  ForEachColumn(batch, columns, [&](Output output, auto column, size_t width) {
    check(output, column.size(), width * batch.size());
  });
  if (batch.Wants(Output::kState)) check(Output::kState, columns.states.size(), batch.size());
  if (batch.Wants(Output::kLearned)) check(Output::kLearned, columns.learned.size(), batch.size());
  if (batch.Wants(Output::kTrailers)) {
    const size_t values = 3 * batch.CountTrailers();
    check(Output::kTrailers, columns.trailer_positions.size(), values);
    check(Output::kTrailers, columns.trailer_forwards.size(), values);
  }
  return status;
}

void WriteBlanks(const CarBatch& batch, const CarFaults& faults, const AnswerColumns& columns) {
  if (faults.empty()) return;
  ForEachColumn(batch, columns, [&]<typename T>(Output output, std::span<T> column, size_t width) {
    if (output == Output::kHint) return;
    // The "NaN" of a type that has none is zero.
    for (const auto& [car, status] : faults)
      std::ranges::fill(column.subspan(car * width, width), std::numeric_limits<T>::quiet_NaN());
  });
  for (const auto& [car, status] : faults) {
    if (batch.Wants(Output::kLearned)) columns.learned[car] = {};
    if (!batch.Wants(Output::kControls)) continue;
    columns.wheel_angle_rad[car] = columns.throttle[car] = 0;
    columns.brake[car] = 1;
  }
}

}  // namespace trackd
