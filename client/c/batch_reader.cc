#include "client/c/batch_reader.h"

#include <bit>

#include "client/c/values.h"
#include "core/sim/batch/car_state.h"

namespace trackd {
namespace {

static_assert(TRACKD_OUTPUT_STATION == 1 << static_cast<int>(Output::kStation) &&
              TRACKD_OUTPUT_RACECRAFT == 1 << static_cast<int>(Output::kLast));

// All but the outputs, the frame and the lists of structs.
absl::Status LendColumns(const trackd_batch& given, CarInputs& inputs) {
  const char* missing = nullptr;
  const auto lend = [&](const auto& column, const char* name) {
    if (column.data == nullptr && column.count > 0) missing = name;
    return std::span(column.data, column.data != nullptr ? column.count : 0);
  };
  inputs.positions = lend(given.positions, "positions.data");
  inputs.ids = lend(given.ids, "ids.data");
  inputs.driver_indexes = lend(given.driver_indexes, "driver_indexes.data");
  inputs.forwards = lend(given.forwards, "forwards.data");
  inputs.look_ahead_m = lend(given.look_ahead_m, "look_ahead_m.data");
  inputs.targets = lend(given.targets, "targets.data");
  inputs.hints = lend(given.hints, "hints.data");
  inputs.velocities = lend(given.velocities, "velocities.data");
  inputs.yaw_rates_rps = lend(given.yaw_rates_rps, "yaw_rates_rps.data");
  inputs.wheel_speeds_mps = lend(given.wheel_speeds_mps, "wheel_speeds_mps.data");
  inputs.ups = lend(given.ups, "ups.data");
  const trackd_car_bodies& bodies = given.bodies;
  if (bodies.kinds.count > 0 || bodies.kind_indexes.count > 0 || bodies.speeds_mps.count > 0) {
    inputs.bodies = {.kind_indexes = lend(bodies.kind_indexes, "bodies.kind_indexes.data"),
                     .speeds_mps = lend(bodies.speeds_mps, "bodies.speeds_mps.data")};
  }
  inputs.time_s = given.time_s;
  inputs.no_learning = given.no_learning;
  inputs.straight_within_rad = FromC(given.straight_within_rad).value_or(kDefaultStraightWithinRad);
  inputs.preview.length_m = given.preview.length_m;
  if (given.preview.count > 0) inputs.preview.count = given.preview.count;
  return missing == nullptr ? absl::OkStatus() : NullArgument(missing);
}

}  // namespace

absl::StatusOr<CarBatch> BatchReader::Read(const trackd_batch& given, std::uint32_t outputs,
                                           const TrackRevision& latest, size_t max_cars) {
  CarInputs inputs;
  RETURN_IF_ERROR(LendColumns(given, inputs));
  outputs_.clear();
  for (; outputs != 0; outputs &= outputs - 1) outputs_.push_back(std::countr_zero(outputs));
  inputs.outputs = outputs_;
  RETURN_IF_ERROR(CheckShape(inputs,
                             {.drivers = std::max<size_t>(given.drivers.count, 1),
                              .states = given.states.count,
                              .kinds = given.bodies.kinds.count},
                             max_cars));
  inputs.frame = latest.frame;
  if (!TextOf(given.frame).empty()) {
    ASSIGN_OR_RETURN(inputs.frame,
                     QueryFrame::Find(given.frame, latest.workspace.settings.placement));
  }
  RETURN_IF_ERROR(ReadDrivers(given.drivers, latest));
  RETURN_IF_ERROR(ReadKinds(given.bodies.kinds));
  RETURN_IF_ERROR(ReadPitCalls(given.pit_calls, max_cars));
  RETURN_IF_ERROR(ReadStates(given.states));
  inputs.drivers = drivers_;
  inputs.drivers_stamp = stamp_;
  if (std::ranges::any_of(styles_, [](const DriverStyle& one) { return one != DriverStyle(); }))
    inputs.styles = styles_;
  if (inputs.bodies) inputs.bodies->kinds = kinds_;
  inputs.pit_calls = pit_calls_;
  inputs.states = states_;
  return CarBatch::Check(inputs, max_cars);
}

std::string_view BatchReader::VehicleNameOf(size_t driver) const {
  const std::string& name = keys_[driver].vehicle;
  return name.empty() ? "gt" : std::string_view(name);
}

bool BatchReader::DriverKey::Matches(const trackd_driver& driver) const {
  const trackd_u64s& ids = driver.route.branch_ids;
  return known && line == driver.line && reversed == driver.route.reversed &&
         skill == driver.skill && vehicle == TextOf(driver.vehicle) &&
         (ids.data != nullptr || ids.count == 0) &&
         std::ranges::equal(branch_ids, std::span(ids.data, ids.count)) &&
         style == FromC(driver.style);
}

absl::Status BatchReader::ReadDrivers(const trackd_drivers& given, const TrackRevision& latest) {
  ASSIGN_OR_RETURN(const auto list,
                   StructsIn<trackd_driver>::Of(given.data, given.count, "drivers"));
  const size_t count = std::max<size_t>(list.size(), 1);
  if (std::exchange(revision_, latest.number) != latest.number) {
    for (DriverKey& key : keys_) key.known = false;
  }
  if (keys_.size() != count) ++stamp_;
  keys_.resize(count);
  drivers_.resize(count);
  styles_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const trackd_driver driver = i < list.size() ? list[i] : trackd_driver{};
    if (!keys_[i].Matches(driver)) ReadDriver(i, driver, latest.workspace.vehicles);
  }
  return absl::OkStatus();
}

// A driver's error is that of its cars, and leaves the others to be answered.
void BatchReader::ReadDriver(size_t index, const trackd_driver& driver, const Vehicles& stored) {
  DriverKey& key = keys_[index];
  ++stamp_;
  key.known = false;
  key.style = FromC(driver.style);
  const absl::Status style = Within("style", CheckStyle(key.style));
  drivers_[index] = style.ok() ? ProfileOf(driver, stored) : style;
  styles_[index] = style.ok() ? key.style : DriverStyle();
  if (!drivers_[index].ok()) return;
  const trackd_u64s& ids = driver.route.branch_ids;
  key.vehicle = TextOf(driver.vehicle);
  key.line = driver.line;
  key.branch_ids.assign(ids.data, ids.data + ids.count);
  key.reversed = driver.route.reversed;
  key.skill = driver.skill;
  key.known = true;
}

absl::Status BatchReader::ReadKinds(const trackd_body_kinds& given) {
  ASSIGN_OR_RETURN(const auto list,
                   StructsIn<trackd_body_kind>::Of(given.data, given.count, "bodies.kinds"));
  kinds_.resize(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    if (const absl::Status status = ReadBodyKind(list[i], kinds_[i]); !status.ok())
      return Within(fmt::format("bodies.kinds[{}]", i), status);
  }
  return absl::OkStatus();
}

absl::Status BatchReader::ReadPitCalls(const trackd_pit_calls& given, size_t max_cars) {
  if (given.count > max_cars)
    return Invalid("pit_calls has {} entries; the most is {}", given.count, max_cars);
  ASSIGN_OR_RETURN(const auto list,
                   StructsIn<trackd_pit_call>::Of(given.data, given.count, "pit_calls"));
  pit_calls_.resize(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    const trackd_pit_call call = list[i];
    pit_calls_[i] = {call.car_id, ZoneId{call.box_zone_id}, FromC(call.wait_s)};
  }
  return absl::OkStatus();
}

absl::Status BatchReader::ReadStates(const trackd_states& given) {
  ASSIGN_OR_RETURN(const auto list, SpanOf(given.data, given.count, "states.data"));
  states_.resize(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i].data == nullptr && list[i].count > 0)
      return NullArgument(fmt::format("states[{}].data", i));
    RestoreCarState({static_cast<const char*>(list[i].data), list[i].count}, states_[i]);
  }
  return absl::OkStatus();
}

}  // namespace trackd
