// The last stage of a tick. Each car that asks for controls has a driver, which turns the car's
// place, its report and traffic's advice into wheel and pedals, and remembers what it has learnt.
#pragma once

#include <span>

#include "core/driver/recovery/recovery.h"
#include "core/sim/batch/answer_columns.h"
#include "core/sim/batch/car_chunk.h"
#include "core/sim/batch/car_memories.h"

namespace trackd {

// Remembers one caller's drivers from tick to tick, by their cars' ids. A car that has never asked
// for controls has none, and costs nothing. Not thread-safe.
class CarDrivers {
 public:
  // The most that a driver adds to its car's state.
  static const size_t kMaxStateBytes;

  explicit CarDrivers(size_t max_drivers) : memories_(&CarState::driver, max_drivers, "controls") {}

  bool empty() const { return memories_.empty(); }

  void Forget(std::span<const std::uint64_t> ids) { memories_.Forget(ids); }

  // See CarMemories::LineUp().
  absl::Status LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                      CarFaults& faults);

  // Of a car that has no fault, in a batch that asks for controls.
  const CarDriver& DriverOf(size_t car) const { return memories_[car]->driver; }

  // Writes kControls and kLearned, as far as they are asked for, for cars that have no fault.
  // Different chunks may be driven at once.
  void Drive(const CarBatch& batch, const CarChunk& chunk, const AnswerColumns& columns);

  void Save(std::span<CarState> states) const { memories_.Save(states); }
  void SaveCar(std::uint64_t id, CarState& state) const { memories_.SaveCar(id, state); }

 private:
  struct Memory {
    void Save(std::string& bytes) const;
    bool Restore(std::string_view bytes);
    void Prefetch() const;

    CarDriver driver;
    Recovery recovery;
  };

  void WriteControls(const CarBatch& batch, const CarChunk& chunk, const AnswerColumns& columns);

  CarMemories<Memory> memories_;
};

}  // namespace trackd
