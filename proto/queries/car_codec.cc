#include "proto/queries/car_codec.h"

#include <algorithm>
#include <utility>

#include "car_state.pb.h"
#include "core/base/errors.h"
#include "core/traffic/bodies/convoy.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/body_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

// The tick reads and writes these enums as numbers.
constexpr bool SameNumber(Output ours, v1::Output theirs) {
  return static_cast<int>(ours) == theirs;
}
static_assert(SameNumber(Output::kStation, v1::OUTPUT_STATION) &&
              SameNumber(Output::kTrailers, v1::OUTPUT_TRAILERS) &&
              SameNumber(Output::kLast, v1::Output_MAX));
static_assert(TurnCode(Turn::kStraight) == v1::TURN_STRAIGHT &&
              TurnCode(Turn::kLeft) == v1::TURN_LEFT && TurnCode(Turn::kRight) == v1::TURN_RIGHT);

// A part that cannot be read is given a NaN, for which the tick refuses that one car as damaged.
CarState DecodeProtobufState(const std::string& bytes) {
  internal::CarState message;
  if (!message.ParseFromString(bytes)) return {.progress = {.turns = kNoValue}};
  CarState state{
      .hint = message.hint(),
      .progress = {.turns = message.turns(),
                   .crossings = message.crossings(),
                   .start = InterfaceId{message.start_id()},
                   .lap_length_m = message.lap_length_m(),
                   .time_s = message.time_s(),
                   .furthest_turns = message.furthest_turns(),
                   .lap_began_s = message.has_lap_began_s() ? message.lap_began_s() : kNoValue,
                   .last_lap_s = message.has_last_lap_s() ? message.last_lap_s() : kNoValue,
                   .best_lap_s = message.has_best_lap_s() ? message.best_lap_s() : kNoValue,
                   .laps = message.laps(),
                   .seen = message.seen(),
                   .reversed = message.reversed(),
                   .lap_is_whole = message.lap_is_whole(),
                   .going_back = message.going_back()}};
  if (message.has_body())
    state.body = Decode(message.body()).value_or(TrafficState{.speed_mps = kNoValue});
  return state;
}

// A client may still hold a state that an earlier release gave it, as a Protobuf message.
void DecodeCarState(const std::string& bytes, CarState& state) {
  if (!RestoreCarState(bytes, state) && bytes[0] != kCarStateFormat)
    state = DecodeProtobufState(bytes);
}

// All but the drivers, the states and the kinds of body.
CarInputs NumbersOf(const v1::CarBatch& message) {
  CarInputs inputs{.positions = ValuesOf(message.positions()),
                   .ids = ValuesOf(message.ids()),
                   .outputs = ValuesOf(message.outputs()),
                   .driver_indexes = ValuesOf(message.driver_indexes()),
                   .forwards = ValuesOf(message.forwards()),
                   .look_ahead_m = ValuesOf(message.look_ahead_m()),
                   .targets = ValuesOf(message.targets()),
                   .preview = Decode(message.preview()),
                   .time_s = message.time_s(),
                   .hints = ValuesOf(message.hints()),
                   .velocities = ValuesOf(message.velocities()),
                   .yaw_rates_rps = ValuesOf(message.yaw_rates_rps()),
                   .wheel_speeds_mps = ValuesOf(message.wheel_speeds_mps()),
                   .ups = ValuesOf(message.ups()),
                   .no_learning = message.no_learning()};
  if (message.has_straight_within_rad()) inputs.straight_within_rad = message.straight_within_rad();
  if (message.has_bodies()) {
    inputs.bodies = BodyInputs{.kind_indexes = ValuesOf(message.bodies().kind_indexes()),
                               .speeds_mps = ValuesOf(message.bodies().speeds_mps())};
  }
  return inputs;
}

// For a car that has no fault.
std::string VehicleNameOf(const v1::CarBatch& message, int car) {
  if (message.drivers().empty()) return "gt";
  const auto driver =
      static_cast<int>(message.driver_indexes().empty() ? 0 : message.driver_indexes(car));
  return message.drivers(driver).vehicle().empty() ? "gt" : message.drivers(driver).vehicle();
}

// Points a column at a field of the answer, or empties a field that the batch does not ask for.
struct ColumnBinder {
  template <typename Column, typename Field>
  void operator()(Output output, Column& column, Field* field, size_t values) const {
    if (!batch.Wants(output)) return field->Clear();
    field->Resize(static_cast<int>(values), {});
    column = {field->mutable_data(), values};
  }

  const CarBatch& batch;
};

void BindPreview(const CarBatch& batch, v1::Preview& preview, AnswerColumns& c) {
  const ColumnBinder bind{batch};
  const size_t cars = batch.size();
  const size_t samples = cars * batch.inputs().preview.count;
  bind(Output::kPreview, c.preview_reach_m, preview.mutable_reach_m(), cars);
  bind(Output::kPreview, c.preview_station_m, preview.mutable_station_m(), samples);
  bind(Output::kPreview, c.preview_target_speed_mps, preview.mutable_target_speed_mps(), samples);
  bind(Output::kPreview, c.preview_curvature_per_m, preview.mutable_curvature_per_m(), samples);
  bind(Output::kPreview, c.preview_points, preview.mutable_points(), 3 * samples);
  bind(Output::kPreview, c.preview_left_walls, preview.mutable_left_walls(), 3 * samples);
  bind(Output::kPreview, c.preview_right_walls, preview.mutable_right_walls(), 3 * samples);
}

// A learnt vehicle may have all the tables of the stated one.
size_t MostLearnedBytes(const CarBatch& batch) {
  constexpr size_t kNameAndDelayBytes = 256;
  size_t most = 0;
  const Vehicle* last = nullptr;
  for (const absl::StatusOr<Profile>& driver : batch.inputs().drivers) {
    if (!driver.ok()) continue;
    const Vehicle& vehicle = driver->vehicle;
    if (last != nullptr && vehicle.engine_curve == last->engine_curve &&
        vehicle.tyre_curve == last->tyre_curve && vehicle.grip_table == last->grip_table)
      continue;
    last = &vehicle;
    v1::Vehicle stated;
    Encode("", vehicle, &stated);
    most = std::max(most, stated.ByteSizeLong());
  }
  return most + kNameAndDelayBytes;
}

}  // namespace

size_t MostAnswerBytes(const CarBatch& batch, const CarTicker& ticker) {
  constexpr size_t kErrorBytes = 26;
  constexpr size_t kFieldBytes = 4;  // A tag and a size.
  const size_t each = kErrorBytes + AnswerBytesPerCar(batch) +
                      (batch.Wants(Output::kState) ? kFieldBytes : 0) +
                      (batch.Wants(Output::kLearned) ? MostLearnedBytes(batch) : 0);
  return each * batch.size() + (batch.Wants(Output::kState) ? ticker.MostStateBytes(batch) : 0) +
         (batch.Wants(Output::kTrailers) ? batch.CountTrailers() * sizeof(CarPlace) : 0);
}

absl::Status CarCodec::ReadKinds(const v1::CarBodies& message) {
  kinds_.resize(message.kinds_size());
  kind_bytes_.resize(kinds_.size());
  for (int i = 0; i < message.kinds_size(); ++i) {
    std::ignore = message.kinds(i).SerializeToString(&scratch_);
    if (scratch_ == kind_bytes_[i]) continue;
    absl::StatusOr<BodyKind> kind = Decode(message.kinds(i));
    if (!kind.ok()) return Within(fmt::format("bodies.kinds[{}]", i), kind.status());
    kinds_[i] = *std::move(kind);
    kind_bytes_[i] = scratch_;
  }
  return absl::OkStatus();
}

absl::StatusOr<CarBatch> CarCodec::Read(const v1::CarBatch& message, const Workspace& workspace,
                                        size_t max_cars) {
  CarInputs inputs = NumbersOf(message);
  RETURN_IF_ERROR(CheckShape(inputs,
                             {.drivers = std::max<size_t>(message.drivers_size(), 1),
                              .states = static_cast<size_t>(message.states_size()),
                              .kinds = static_cast<size_t>(message.bodies().kinds_size()),
                              .pit_calls = static_cast<size_t>(message.pit_calls_size())},
                             max_cars));
  ASSIGN_OR_RETURN(inputs.frame, QueryFrame::Find(message.frame(), workspace.settings.placement));
  RETURN_IF_ERROR(ReadKinds(message.bodies()));
  if (inputs.bodies) inputs.bodies->kinds = kinds_;

  drivers_.Read(message.drivers(), workspace.vehicles, inputs);

  pit_calls_.clear();
  for (const v1::PitCall& call : message.pit_calls())
    pit_calls_.push_back(
        {call.car_id(), ZoneId{call.box_zone_id()}, If(call.has_wait_s(), call.wait_s())});
  inputs.pit_calls = pit_calls_;

  given_states_.resize(message.states_size());
  for (int car = 0; car < message.states_size(); ++car)
    DecodeCarState(message.states(car), given_states_[car]);
  inputs.states = given_states_;
  return CarBatch::Check(inputs, max_cars);
}

AnswerColumns CarCodec::Prepare(const CarBatch& batch, v1::CarAnswers& answers) {
  const ColumnBinder bind{batch};
  const size_t cars = batch.size();
  const size_t trailers = batch.CountTrailers();
  // The tick sets every value, so the columns of the last answer need not be cleared.
  answers.clear_errors();
  answers.clear_states();
  answers.clear_learned();
  if (!batch.Wants(Output::kPreview)) answers.clear_preview();
  answered_states_.resize(batch.Wants(Output::kState) ? cars : 0);
  learned_.resize(batch.Wants(Output::kLearned) ? cars : 0);
  AnswerColumns c{.states = answered_states_, .learned = learned_};
  bind(Output::kStation, c.station_m, answers.mutable_station_m(), cars);
  bind(Output::kTargetSpeed, c.target_speed_mps, answers.mutable_target_speed_mps(), cars);
  bind(Output::kPath, c.path_ids, answers.mutable_path_ids(), cars);
  bind(Output::kLineOffset, c.line_offset_m, answers.mutable_line_offset_m(), cars);
  bind(Output::kDirection, c.directions, answers.mutable_directions(), 3 * cars);
  bind(Output::kCurvature, c.curvature_per_m, answers.mutable_curvature_per_m(), cars);
  bind(Output::kHint, c.hints, answers.mutable_hints(), cars);
  bind(Output::kOffset, c.lateral_m, answers.mutable_lateral_m(), cars);
  bind(Output::kOffset, c.height_m, answers.mutable_height_m(), cars);
  bind(Output::kWalls, c.on_track, answers.mutable_on_track(), cars);
  bind(Output::kWalls, c.t, answers.mutable_t(), cars);
  bind(Output::kWalls, c.left_wall_m, answers.mutable_left_wall_m(), cars);
  bind(Output::kWalls, c.right_wall_m, answers.mutable_right_wall_m(), cars);
  bind(Output::kNearest, c.nearest_interface_ids, answers.mutable_nearest_interface_ids(), cars);
  bind(Output::kNearest, c.distance_m, answers.mutable_distance_m(), cars);
  bind(Output::kNearest, c.node_max_speed_mps, answers.mutable_node_max_speed_mps(), cars);
  bind(Output::kNearest, c.inside_radius, answers.mutable_inside_radius(), cars);
  bind(Output::kAim, c.aim_points, answers.mutable_aim_points(), 3 * cars);
  bind(Output::kAim, c.aim_at_end, answers.mutable_aim_at_end(), cars);
  bind(Output::kSteering, c.turns, answers.mutable_turns(), cars);
  bind(Output::kSteering, c.behind, answers.mutable_behind(), cars);
  bind(Output::kSteering, c.steer_rad, answers.mutable_steer_rad(), cars);
  bind(Output::kSteering, c.steer_curvature_per_m, answers.mutable_steer_curvature_per_m(), cars);
  bind(Output::kProgress, c.progress_m, answers.mutable_progress_m(), cars);
  bind(Output::kProgress, c.this_lap_s, answers.mutable_this_lap_s(), cars);
  bind(Output::kProgress, c.last_lap_s, answers.mutable_last_lap_s(), cars);
  bind(Output::kProgress, c.best_lap_s, answers.mutable_best_lap_s(), cars);
  bind(Output::kProgress, c.laps, answers.mutable_laps(), cars);
  bind(Output::kProgress, c.places, answers.mutable_places(), cars);
  bind(Output::kProgress, c.wrong_way, answers.mutable_wrong_way(), cars);
  bind(Output::kTraffic, c.traffic_speed_mps, answers.mutable_traffic_speed_mps(), cars);
  bind(Output::kTraffic, c.yields_to_ids, answers.mutable_yields_to_ids(), cars);
  bind(Output::kTraffic, c.hindrances, answers.mutable_hindrances(), cars);
  bind(Output::kTraffic, c.lanes, answers.mutable_lanes(), cars);
  bind(Output::kTrailers, c.trailer_positions, answers.mutable_trailer_positions(), 3 * trailers);
  bind(Output::kTrailers, c.trailer_forwards, answers.mutable_trailer_forwards(), 3 * trailers);
  bind(Output::kSurface, c.normals, answers.mutable_normals(), 3 * cars);
  bind(Output::kSurface, c.load_mps2, answers.mutable_load_mps2(), cars);
  bind(Output::kSurface, c.grip, answers.mutable_grip(), cars);
  bind(Output::kSurface, c.acceleration_mps2, answers.mutable_acceleration_mps2(), cars);
  bind(Output::kSurface, c.zone_ids, answers.mutable_zone_ids(), cars);
  bind(Output::kControls, c.wheel_angle_rad, answers.mutable_wheel_angle_rad(), cars);
  bind(Output::kControls, c.throttle, answers.mutable_throttle(), cars);
  bind(Output::kControls, c.brake, answers.mutable_brake(), cars);
  bind(Output::kControls, c.reverse, answers.mutable_reverse(), cars);
  bind(Output::kControls, c.drive_modes, answers.mutable_drive_modes(), cars);
  bind(Output::kRace, c.race_places, answers.mutable_race_places(), cars);
  bind(Output::kRace, c.sectors, answers.mutable_sectors(), cars);
  bind(Output::kRace, c.pit_stops, answers.mutable_pit_stops(), cars);
  bind(Output::kRace, c.gap_s, answers.mutable_gap_s(), cars);
  bind(Output::kRace, c.interval_s, answers.mutable_interval_s(), cars);
  bind(Output::kRace, c.last_sector_s, answers.mutable_last_sector_s(), cars);
  bind(Output::kRace, c.pace, answers.mutable_pace(), cars);
  bind(Output::kRace, c.lap_valid, answers.mutable_lap_valid(), cars);
  bind(Output::kRace, c.last_lap_valid, answers.mutable_last_lap_valid(), cars);
  bind(Output::kRace, c.flags, answers.mutable_flags(), cars);
  bind(Output::kRace, c.pit_states, answers.mutable_pit_states(), cars);
  bind(Output::kRacecraft, c.manoeuvres, answers.mutable_manoeuvres(), cars);
  bind(Output::kRacecraft, c.rival_ids, answers.mutable_rival_ids(), cars);
  if (batch.Wants(Output::kPreview)) BindPreview(batch, *answers.mutable_preview(), c);
  return c;
}

void CarCodec::Finish(const v1::CarBatch& message, const CarFaults& faults,
                      v1::CarAnswers& answers) {
  for (const CarState& state : answered_states_) SaveCarState(state, *answers.add_states());
  for (int car = 0; std::cmp_less(car, learned_.size()); ++car) {
    v1::LearnedCar* learned = answers.add_learned();
    if (faults.contains(car)) continue;
    Encode(VehicleNameOf(message, car), learned_[car].vehicle, learned->mutable_vehicle());
    learned->set_delay_s(learned_[car].delay_s);
  }
  learned_.clear();
  for (const auto& [car, status] : faults) AddCarError(car, status, answers.mutable_errors());
}

}  // namespace trackd
