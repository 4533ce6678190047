#include "core/sim/car_drivers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/base/errors.h"

namespace trackd {
namespace {

// A driver's state is the bytes of its CarDriver and of its Recovery, and then their checksum.
using StateChecksum = std::uint64_t;

// Each step is one-to-one, so a change to any one word always changes the sum. Four sums run side
// by side, since a client may ask for every car's state on every tick.
StateChecksum ChecksumOf(std::string_view bytes) {
  using Words = std::array<std::uint64_t, 4>;
  const auto mix = [](std::uint64_t sum, std::uint64_t word) {
    return std::rotl((sum ^ word) * 0x9E3779B97F4A7C15U, 29);
  };
  Words sums{1, 2, 3, bytes.size()};
  const auto add = [&](const char* data, size_t size) {
    Words words{};
    std::memcpy(words.data(), data, size);
    sums = {mix(sums[0], words[0]), mix(sums[1], words[1]), mix(sums[2], words[2]),
            mix(sums[3], words[3])};
  };
  for (; bytes.size() >= sizeof(Words); bytes.remove_prefix(sizeof(Words)))
    add(bytes.data(), sizeof(Words));
  add(bytes.data(), bytes.size());
  return mix(mix(mix(mix(0, sums[0]), sums[1]), sums[2]), sums[3]);
}

template <typename Value>
void AppendBytes(const Value& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(Value));
}

// Takes a value off the end of `bytes`. False if they are too few.
template <typename Value>
bool TakeLast(std::string_view& bytes, Value& value) {
  if (bytes.size() < sizeof(Value)) return false;
  std::memcpy(&value, bytes.data() + bytes.size() - sizeof(Value), sizeof(Value));
  bytes.remove_suffix(sizeof(Value));
  return true;
}

// Traffic's speed includes the stated vehicle's envelope, which must not hold back a car that has
// been found to be faster. So it counts only in a lane, whose bends the driver has not planned for.
DrivingAdvice AdviceFor(const TrafficVehicle* body) {
  if (body == nullptr) return {};
  const bool departs = body->planned_path().Departs();

  return {.speed_mps = departs ? body->advice.speed_mps : body->advice.clear_speed_mps,
          .lane = departs ? &body->planned_path() : nullptr};
}

bool IsHeld(const TrafficVehicle* body) {
  return body != nullptr && (body->advice.hindrance == Hindrance::kHeld ||
                             body->advice.hindrance == Hindrance::kNoRoom);
}

}  // namespace

const size_t CarDrivers::kMaxStateBytes =
    CarDriver::kMaxSavedBytes + sizeof(Recovery) + sizeof(StateChecksum);

void CarDrivers::Forget(std::span<const std::uint64_t> ids) {
  for (const std::uint64_t id : ids) {
    if (by_id_.erase(id) > 0) by_car_.clear();
  }
}

absl::Status CarDrivers::LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                                CarFaults& faults) {
  const bool has_states = !batch.inputs().states.empty();
  if (!has_states && !batch.Wants(Output::kControls, Output::kLearned, Output::kState))
    return absl::OkStatus();
  RETURN_IF_ERROR(FindAll(batch, repeats));
  return has_states ? RestoreAll(batch, repeats, faults) : absl::OkStatus();
}

absl::Status CarDrivers::FindAll(const CarBatch& batch, std::span<const std::uint32_t> repeats) {
  const std::span<const std::uint64_t> ids = batch.inputs().ids;
  if (by_car_.size() != batch.size() || !std::ranges::equal(ids, ids_)) {
    ids_.assign(ids.begin(), ids.end());
    by_car_.assign(batch.size(), nullptr);
    all_have_drivers_ = false;
    for (size_t car = 0; car < batch.size() && !by_id_.empty(); ++car) {
      if (const auto found = by_id_.find(batch.Id(car)); found != by_id_.end())
        by_car_[car] = &found->second;
    }
    for (const std::uint32_t car : repeats) by_car_[car] = nullptr;
  }
  if (all_have_drivers_ || !batch.Wants(Output::kControls)) return absl::OkStatus();
  for (size_t car = 0; car < batch.size(); ++car) {
    if (!std::ranges::binary_search(repeats, car)) RETURN_IF_ERROR(Add(batch, car));
  }
  all_have_drivers_ = true;
  return absl::OkStatus();
}

absl::Status CarDrivers::Add(const CarBatch& batch, size_t car) {
  if (by_car_[car] != nullptr) return absl::OkStatus();
  if (by_id_.size() >= max_drivers_) {
    return Error(reason::kLimitExceeded,
                 "the stream has had controls for over {} cars, the server's --max-batch; list "
                 "those that have left in forget_ids, or open another stream",
                 max_drivers_);
  }
  by_car_[car] = &by_id_[batch.Id(car)];
  return absl::OkStatus();
}

absl::Status CarDrivers::RestoreAll(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                                    CarFaults& faults) {
  for (size_t car = 0; car < batch.size(); ++car) {
    const CarState& state = batch.inputs().states[car];
    if (state.driver.empty() && by_car_[car] == nullptr) continue;
    if (!state.progress.IsSound() || std::ranges::binary_search(repeats, car)) continue;
    std::string_view bytes = state.driver;
    StateChecksum checksum = 0;
    if (!bytes.empty() && (!TakeLast(bytes, checksum) || checksum != ChecksumOf(bytes))) {
      faults.emplace(car, DamagedState());
      continue;
    }
    RETURN_IF_ERROR(Add(batch, car));
    // Whole bytes that cannot be read are from another release, and an upgrade must not stop a car.
    Memory& memory = *by_car_[car];
    if (!TakeLast(bytes, memory.recovery) || !memory.recovery.IsSound() ||
        !memory.driver.Restore(bytes))
      memory = {};
  }
  return absl::OkStatus();
}

void CarDrivers::Save(std::span<CarState> states) const {
  for (size_t car = 0; car < states.size(); ++car) {
    std::string& bytes = states[car].driver;
    const Memory* memory = by_car_[car];
    if (memory == nullptr || memory->driver.empty()) {
      bytes.clear();
      continue;
    }
    memory->driver.Save(bytes);
    AppendBytes(memory->recovery, bytes);
    AppendBytes(ChecksumOf(bytes), bytes);
  }
}

void CarDrivers::Drive(const CarBatch& batch, const CarBodies& bodies, const CarChunk& chunk,
                       const AnswerColumns& columns) {
  const DriverQueries& queries = *chunk.driver;
  for (size_t i = 0; i < chunk.cars.size() && batch.Wants(Output::kControls); ++i) {
    const size_t car = chunk.cars[i];
    Memory& memory = *by_car_[car];
    const TrafficVehicle* body = bodies.VehicleOf(car);
    const CarReport report = batch.Report(car);
    const CarMotion& motion =
        memory.driver.Observe(queries, chunk.located[i], chunk.frames[i], report);
    const Controls controls =
        memory.recovery.Drive({queries, chunk.located[i], chunk.frames[i], report, memory.driver,
                               motion, AdviceFor(body), IsHeld(body)});
    columns.wheel_angle_rad[car] = controls.wheel_angle_rad;
    columns.throttle[car] = controls.throttle;
    columns.brake[car] = controls.brake;
    columns.reverse[car] = controls.reverse;
    columns.drive_modes[car] = static_cast<std::int32_t>(memory.recovery.mode());
  }
  if (!batch.Wants(Output::kLearned)) return;
  for (const size_t car : chunk.cars) {
    const Memory* memory = by_car_[car];
    columns.learned[car] = memory == nullptr || memory->driver.empty()
                               ? LearnedCar{queries.vehicle()}
                               : memory->driver.Learned(queries.vehicle());
  }
}

}  // namespace trackd
