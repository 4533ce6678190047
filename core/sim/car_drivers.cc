#include "core/sim/car_drivers.h"

namespace trackd {

const size_t CarDrivers::kMaxStateBytes = CarDriver::kMaxSavedBytes + sizeof(Recovery) + kSealBytes;

void CarDrivers::Memory::Save(std::string& bytes) const {
  driver.Save(bytes);
  if (!driver.empty()) AppendBytes(recovery, bytes);
}

bool CarDrivers::Memory::Restore(std::string_view bytes) {
  return TakeLast(bytes, recovery) && recovery.IsSound() && driver.Restore(bytes);
}

absl::Status CarDrivers::LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                                CarFaults& faults) {
  if (batch.inputs().states.empty() &&
      !batch.Wants(Output::kControls, Output::kLearned, Output::kState))
    return absl::OkStatus();
  return memories_.LineUp(batch, repeats, batch.Wants(Output::kControls), faults);
}

void CarDrivers::Drive(const CarBatch& batch, const CarChunk& chunk, const AnswerColumns& columns) {
  static constexpr DrivingAdvice kNoAdvice;
  for (size_t i = 0; i < chunk.cars.size() && batch.Wants(Output::kControls); ++i) {
    const size_t car = chunk.cars[i];
    const DriverQueries& queries = chunk.DriverOf(i);
    Memory& memory = *memories_[car];
    const DrivingAdvice& advice = chunk.advice.empty() ? kNoAdvice : chunk.advice[i];
    const CarReport report = batch.Report(car);
    const CarMotion& motion =
        memory.driver.Observe(queries, chunk.located[i], chunk.frames[i], report);
    const Controls controls = memory.recovery.Drive(
        {queries, chunk.located[i], chunk.frames[i], report, memory.driver, motion, advice});
    columns.wheel_angle_rad[car] = controls.wheel_angle_rad;
    columns.throttle[car] = controls.throttle;
    columns.brake[car] = controls.brake;
    columns.reverse[car] = controls.reverse;
    columns.drive_modes[car] = static_cast<std::int32_t>(memory.recovery.mode());
  }
  if (!batch.Wants(Output::kLearned)) return;
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    const DriverQueries& queries = chunk.DriverOf(i);
    const Memory* memory = memories_[car];
    columns.learned[car] = memory == nullptr || memory->driver.empty()
                               ? LearnedCar{queries.vehicle()}
                               : memory->driver.Learned(queries.vehicle());
  }
}

}  // namespace trackd
