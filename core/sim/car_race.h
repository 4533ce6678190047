// The race stage of a tick. It counts each car's progress and laps, and for the cars that are in
// the race or have a style, it also times sectors, runs pit stops and sets the pace.
#pragma once

#include <memory>

#include "core/race/race_control.h"
#include "core/sim/answer_columns.h"
#include "core/sim/car_chunk.h"

namespace trackd {

// Remembers one caller's cars from tick to tick, and takes them out of the race when it is
// destroyed. A tick calls LineUp(), then Note() and Keep() for each chunk, and then Publish(). Not
// thread-safe, but different chunks may be noted and kept at once.
class CarRace {
 public:
  // The most that it adds to a car's state.
  static const size_t kMaxStateBytes;

  explicit CarRace(size_t max_cars);

  void Forget(std::span<const std::uint64_t> ids);

  // Takes the batch's states and pit calls. `control` may be null, and the race is then among the
  // batch's own cars. See CarMemories::LineUp() for the rest.
  absl::Status LineUp(const std::shared_ptr<RaceControl>& control, const Road& road,
                      const CarBatch& batch, std::span<const std::uint32_t> repeats,
                      CarFaults& faults);

  // Whether this tick's chunks need `orders`.
  bool active() const { return active_; }

  // The branch that a car must take on top of its route, to reach its pit box. Else kNoPath.
  PathId PitLaneOf(size_t car) const;

  // Fills `chunk.progress` from `before`, which is by car, and `chunk.orders`. It changes nothing
  // that is remembered, since traffic may yet refuse a car, which then must not have advanced.
  void Note(const CarBatch& batch, std::span<const Progress> before, const CarChunk& chunk);

  // Remembers what Note() found, for cars that have no fault.
  void Keep(const CarBatch& batch, const CarChunk& chunk);

  // Reports to race control, and writes kRace for the cars that have no fault.
  void Publish(const CarBatch& batch, const CarFaults& faults, const AnswerColumns& columns);

  void Save(std::span<CarState> states) const;
  void SaveCar(std::uint64_t id, CarState& state) const;

 private:
  bool active_ = false;
};

}  // namespace trackd
