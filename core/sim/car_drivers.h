// The last stage of a tick. Each car that asks for controls has a driver, which turns the car's
// place, its report and traffic's advice into wheel and pedals, and remembers what it has learnt.
#pragma once

#include <span>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/driver/recovery.h"
#include "core/sim/answer_writer.h"

namespace trackd {

// Remembers one caller's drivers from tick to tick, by their cars' ids. A car that has never asked
// for controls has none, and costs nothing. Not thread-safe.
class CarDrivers {
 public:
  // The most that a driver adds to its car's state.
  static const size_t kMaxStateBytes;

  explicit CarDrivers(size_t max_drivers) : max_drivers_(max_drivers) {}

  bool empty() const { return by_id_.empty(); }

  void Forget(std::span<const std::uint64_t> ids);

  // Finds or makes the drivers of the batch's cars, and gives them the batch's states. `repeats`
  // are the cars whose id an earlier one has. A car whose state is damaged is added to `faults`.
  // RESOURCE_EXHAUSTED if there would be too many drivers.
  absl::Status LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                      CarFaults& faults);

  // Writes kControls and kLearned, as far as they are asked for, for cars that have no fault.
  void Drive(const CarBatch& batch, const CarBodies& bodies, const CarChunk& chunk,
             const AnswerColumns& columns);

  // Sets the drivers' part of the state of each of the batch's cars.
  void Save(std::span<CarState> states) const;

 private:
  struct Memory {
    CarDriver driver;
    Recovery recovery;
  };

  absl::Status FindAll(const CarBatch& batch, std::span<const std::uint32_t> repeats);
  absl::Status Add(const CarBatch& batch, size_t car);
  absl::Status RestoreAll(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                          CarFaults& faults);

  size_t max_drivers_;
  absl::node_hash_map<std::uint64_t, Memory> by_id_;

  // The latest batch that needed drivers. One with the same cars costs no look-ups.
  std::vector<std::uint64_t> ids_;  // As they were given.
  std::vector<Memory*> by_car_;     // Null for a car that has no driver.
  bool all_have_drivers_ = false;
};

}  // namespace trackd
