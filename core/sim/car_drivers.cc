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

void CarDrivers::Memory::Prefetch() const {
  driver.Prefetch();
  PrefetchMemory(reinterpret_cast<const char*>(&recovery) + 64);
}

absl::Status CarDrivers::LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                                CarFaults& faults) {
  if (batch.inputs().states.empty() &&
      !batch.Wants(Output::kControls, Output::kLearned, Output::kState))
    return absl::OkStatus();
  return memories_.LineUp(batch, repeats, batch.Wants(Output::kControls), faults);
}

void CarDrivers::WriteControls(const CarBatch& batch, const CarChunk& chunk,
                               const AnswerColumns& columns) {
  static constexpr DrivingAdvice kNoAdvice;
  // Each step is taken for a few cars in turn, as the processor can then overlap them.
  constexpr size_t kGroup = 16;
  std::array<const CarMotion*, kGroup> motions;
  DriverBatch drivers;
  for (size_t first = 0; first < chunk.cars.size(); first += kGroup) {
    const size_t end = std::min(first + kGroup, chunk.cars.size());
    for (size_t i = first; i < end; ++i) {
      // A large field's memories do not fit in the nearer caches.
      if (i + 3 < chunk.cars.size()) memories_[chunk.cars[i + 3]]->Prefetch();
      motions[i - first] = &memories_[chunk.cars[i]]->driver.Observe(
          chunk.DriverOf(i), chunk.located[i], chunk.frames[i], batch.Report(chunk.cars[i]));
    }
    for (size_t i = first; i < end; ++i) {
      Memory& memory = *memories_[chunk.cars[i]];
      const DriverQueries& queries = chunk.DriverOf(i);
      const DrivingAdvice& advice = chunk.advice.empty() ? kNoAdvice : chunk.advice[i];
      if (!memory.recovery.Drive({queries, chunk.located[i], chunk.frames[i], memory.driver,
                                  *motions[i - first], advice}))
        drivers.Add(memory.driver, queries, advice);
    }
    drivers.Finish();
  }
  for (const std::uint32_t car : chunk.cars) {
    const Controls controls = memories_[car]->driver.controls();
    columns.wheel_angle_rad[car] = controls.wheel_angle_rad;
    columns.throttle[car] = controls.throttle;
    columns.brake[car] = controls.brake;
    columns.reverse[car] = controls.reverse;
    columns.drive_modes[car] = static_cast<std::int32_t>(memories_[car]->recovery.mode());
  }
}

void CarDrivers::Drive(const CarBatch& batch, const CarChunk& chunk, const AnswerColumns& columns) {
  if (batch.Wants(Output::kControls)) WriteControls(batch, chunk, columns);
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
