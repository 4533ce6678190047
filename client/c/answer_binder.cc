#include "client/c/answer_binder.h"

#include "client/c/values.h"
#include "core/sim/batch/car_state.h"

namespace trackd {
namespace {

// How many values a column has.
enum class Per : std::uint8_t { kCar, kCarPoint, kSample, kSamplePoint, kTrailerPoint };

// Calls `visit(output, per, name, theirs, ours)` for each column of numbers, where `ours` points to
// a member of AnswerColumns.
template <typename Visitor>
void ForEachCColumn(const trackd_answers& answers, const Visitor& visit) {
#define TRACKD_COLUMN(output, per, name) \
  visit(Output::output, Per::per, #name, answers.name, &AnswerColumns::name)
#define TRACKD_PREVIEW_COLUMN(per, name)                                    \
  visit(Output::kPreview, Per::per, "preview." #name, answers.preview.name, \
        &AnswerColumns::preview_##name)
  TRACKD_COLUMN(kStation, kCar, station_m);
  TRACKD_COLUMN(kTargetSpeed, kCar, target_speed_mps);
  TRACKD_COLUMN(kPath, kCar, path_ids);
  TRACKD_COLUMN(kOffset, kCar, lateral_m);
  TRACKD_COLUMN(kOffset, kCar, height_m);
  TRACKD_COLUMN(kWalls, kCar, on_track);
  TRACKD_COLUMN(kWalls, kCar, t);
  TRACKD_COLUMN(kWalls, kCar, left_wall_m);
  TRACKD_COLUMN(kWalls, kCar, right_wall_m);
  TRACKD_COLUMN(kDirection, kCarPoint, directions);
  TRACKD_COLUMN(kCurvature, kCar, curvature_per_m);
  TRACKD_COLUMN(kNearest, kCar, nearest_interface_ids);
  TRACKD_COLUMN(kNearest, kCar, distance_m);
  TRACKD_COLUMN(kNearest, kCar, inside_radius);
  TRACKD_COLUMN(kNearest, kCar, node_max_speed_mps);
  TRACKD_COLUMN(kAim, kCarPoint, aim_points);
  TRACKD_COLUMN(kAim, kCar, aim_at_end);
  TRACKD_COLUMN(kSteering, kCar, turns);
  TRACKD_COLUMN(kSteering, kCar, behind);
  TRACKD_COLUMN(kSteering, kCar, steer_rad);
  TRACKD_COLUMN(kSteering, kCar, steer_curvature_per_m);
  TRACKD_COLUMN(kProgress, kCar, progress_m);
  TRACKD_COLUMN(kProgress, kCar, laps);
  TRACKD_COLUMN(kProgress, kCar, this_lap_s);
  TRACKD_COLUMN(kProgress, kCar, last_lap_s);
  TRACKD_COLUMN(kProgress, kCar, best_lap_s);
  TRACKD_COLUMN(kProgress, kCar, places);
  TRACKD_COLUMN(kProgress, kCar, wrong_way);
  TRACKD_COLUMN(kHint, kCar, hints);
  TRACKD_COLUMN(kLineOffset, kCar, line_offset_m);
  TRACKD_COLUMN(kTraffic, kCar, traffic_speed_mps);
  TRACKD_COLUMN(kTraffic, kCar, yields_to_ids);
  TRACKD_COLUMN(kTraffic, kCar, hindrances);
  TRACKD_COLUMN(kTraffic, kCar, lanes);
  TRACKD_COLUMN(kTrailers, kTrailerPoint, trailer_positions);
  TRACKD_COLUMN(kTrailers, kTrailerPoint, trailer_forwards);
  TRACKD_COLUMN(kSurface, kCarPoint, normals);
  TRACKD_COLUMN(kSurface, kCar, load_mps2);
  TRACKD_COLUMN(kSurface, kCar, grip);
  TRACKD_COLUMN(kSurface, kCar, zone_ids);
  TRACKD_COLUMN(kSurface, kCar, acceleration_mps2);
  TRACKD_COLUMN(kControls, kCar, wheel_angle_rad);
  TRACKD_COLUMN(kControls, kCar, throttle);
  TRACKD_COLUMN(kControls, kCar, brake);
  TRACKD_COLUMN(kControls, kCar, reverse);
  TRACKD_COLUMN(kControls, kCar, drive_modes);
  TRACKD_COLUMN(kRace, kCar, race_places);
  TRACKD_COLUMN(kRace, kCar, gap_s);
  TRACKD_COLUMN(kRace, kCar, interval_s);
  TRACKD_COLUMN(kRace, kCar, sectors);
  TRACKD_COLUMN(kRace, kCar, last_sector_s);
  TRACKD_COLUMN(kRace, kCar, lap_valid);
  TRACKD_COLUMN(kRace, kCar, last_lap_valid);
  TRACKD_COLUMN(kRace, kCar, flags);
  TRACKD_COLUMN(kRace, kCar, pit_states);
  TRACKD_COLUMN(kRace, kCar, pit_stops);
  TRACKD_COLUMN(kRace, kCar, pace);
  TRACKD_COLUMN(kRacecraft, kCar, manoeuvres);
  TRACKD_COLUMN(kRacecraft, kCar, rival_ids);
  TRACKD_PREVIEW_COLUMN(kCar, reach_m);
  TRACKD_PREVIEW_COLUMN(kSample, station_m);
  TRACKD_PREVIEW_COLUMN(kSamplePoint, points);
  TRACKD_PREVIEW_COLUMN(kSamplePoint, left_walls);
  TRACKD_PREVIEW_COLUMN(kSamplePoint, right_walls);
  TRACKD_PREVIEW_COLUMN(kSample, target_speed_mps);
  TRACKD_PREVIEW_COLUMN(kSample, curvature_per_m);
#undef TRACKD_COLUMN
#undef TRACKD_PREVIEW_COLUMN
}

template <typename Column>
bool IsGiven(const Column& column) {
  return column.data != nullptr || column.count > 0;
}

absl::Status WrongColumn(const char* name, bool is_null, size_t has, size_t needs) {
  if (is_null) return NullArgument(fmt::format("answers.{}.data", name));
  return Invalid("answers.{} has room for {} values, and this batch needs {}", name, has, needs);
}

template <typename Column>
absl::Status CheckColumnRoom(const char* name, const Column& column, size_t needs) {
  if (!IsGiven(column) || (column.data != nullptr && column.count >= needs))
    return absl::OkStatus();
  return WrongColumn(name, column.data == nullptr, column.count, needs);
}

}  // namespace

std::uint32_t OutputsOfColumns(const trackd_answers& answers) {
  std::uint32_t outputs = (IsGiven(answers.states) ? TRACKD_OUTPUT_STATE : 0) |
                          (IsGiven(answers.learned) ? TRACKD_OUTPUT_LEARNED : 0);
  ForEachCColumn(answers, [&](Output output, Per, const char*, const auto& theirs, auto) {
    if (IsGiven(theirs)) outputs |= 1U << static_cast<int>(output);
  });
  return outputs;
}

absl::Status AnswerBinder::Bind(const CarBatch& batch, const trackd_answers& answers,
                                AnswerColumns& columns) {
  const size_t cars = batch.size();
  const size_t samples = cars * batch.inputs().preview.count;
  const size_t trailers = batch.Wants(Output::kTrailers) ? batch.CountTrailers() : 0;
  const std::array<size_t, 5> lengths = {cars, 3 * cars, samples, 3 * samples, 3 * trailers};
  absl::Status status;
  size_t spares = 0;
  ForEachCColumn(answers, [&]<typename T>(Output output, Per per, const char* name,
                                          const auto& theirs, std::span<T> AnswerColumns::* ours) {
    if (!batch.Wants(output)) return;
    const size_t length = lengths.at(static_cast<size_t>(per));
    if (theirs.data != nullptr && theirs.count >= length) {
      columns.*ours = {theirs.data, length};
    } else if (IsGiven(theirs)) {
      status.Update(WrongColumn(name, theirs.data == nullptr, theirs.count, length));
    } else {
      columns.*ours = {static_cast<T*>(SpareColumn(spares++, length * sizeof(T))), length};
    }
  });
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(CheckColumnRoom("states", answers.states, cars));
  RETURN_IF_ERROR(CheckColumnRoom("learned", answers.learned, cars));
  ASSIGN_OR_RETURN(learned_out_,
                   StructsOut<trackd_vehicle>::Of(answers.learned.data, answers.learned.count,
                                                  "answers.learned"));
  ASSIGN_OR_RETURN(errors_out_, StructsOut<trackd_car_error>::Of(
                                    answers.errors.data, answers.errors.count, "answers.errors"));
  if (batch.Wants(Output::kState)) {
    // With room for forks, a body's state does not grow when it comes to its first.
    while (states_.size() < cars) states_.emplace_back().body.emplace().kept.reserve(kMaxKeptForks);
    states_.resize(cars);
    columns.states = states_;
  }
  if (batch.Wants(Output::kLearned)) {
    learned_.resize(cars);
    columns.learned = learned_;
  }
  return absl::OkStatus();
}

void* AnswerBinder::SpareColumn(size_t index, size_t bytes) {
  if (index == spare_columns_.size()) spare_columns_.emplace_back();
  std::vector<std::byte>& column = spare_columns_[index];
  if (column.size() < bytes) column.resize(bytes);
  return column.data();
}

void AnswerBinder::Finish(const CarBatch& batch, const BatchReader& reader, const CarFaults& faults,
                          const trackd_answers& answers) {
  if (IsGiven(answers.states)) {
    state_bytes_.resize(batch.size());
    for (size_t car = 0; car < batch.size(); ++car) {
      SaveCarState(states_[car], state_bytes_[car]);
      answers.states.data[car] = {state_bytes_[car].data(), state_bytes_[car].size()};
    }
  }
  for (std::uint32_t car = 0; car < batch.size() && !learned_out_.full(); ++car) {
    trackd_vehicle learned{};
    if (!faults.contains(car)) {
      learned = ToC(reader.VehicleNameOf(batch.DriverOf(car)), learned_[car].vehicle);
      learned.delay_s = learned_[car].delay_s;
    }
    learned_out_.Add(learned);
  }
  for (const auto& [car, status] : faults) {
    if (errors_out_.full()) break;
    trackd_car_error error{.index = car, .code = CodeOf(status)};
    CopyText(ReasonOf(status), error.reason);
    CopyText(MessageOf(status), error.message);
    errors_out_.Add(error);
  }
}

}  // namespace trackd
