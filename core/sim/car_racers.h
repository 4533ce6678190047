// The racecraft stage of a tick. It gathers what race control and traffic ask of each car into its
// driver's advice, and lets each racer add its own choice of path and speed.
#pragma once

#include "core/sim/car_bodies.h"
#include "core/sim/car_drivers.h"
#include "core/traffic/racecraft/racer.h"

namespace trackd {

// Remembers one caller's racers from tick to tick. Not thread-safe.
class CarRacers {
 public:
  // The most that a racer adds to its car's state.
  static const size_t kMaxStateBytes;

  explicit CarRacers(size_t max_racers) : memories_(&CarState::racer, max_racers, "racing") {}

  void Forget(std::span<const std::uint64_t> ids) { memories_.Forget(ids); }

  // See CarMemories::LineUp().
  absl::Status LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                      CarFaults& faults);

  // As the last tick left it, for a car of a batch that has bodies.
  const RacerIntent& IntentOf(size_t car) const;

  // Fills `chunk.advice`, and writes kRacecraft. Different chunks may be advised at once.
  void Advise(const CarBatch& batch, const CarBodies& bodies, const CarDrivers& drivers,
              const CarChunk& chunk, const AnswerColumns& columns);

  void Save(std::span<CarState> states) const { memories_.Save(states); }
  void SaveCar(std::uint64_t id, CarState& state) const { memories_.SaveCar(id, state); }

 private:
  struct Memory {
    void Save(std::string& bytes) const;
    bool Restore(std::string_view bytes);

    Racer racer;
    RacerPath path;  // It lasts for a tick, and is not saved.
  };

  CarMemories<Memory> memories_;
  std::vector<std::uint64_t> called_;  // Working memory.
};

}  // namespace trackd
