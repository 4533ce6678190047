// The race stage of a tick. It counts each car's progress and laps. For the cars that are in the
// race or have a style, it also times sectors, runs pit stops and sets the pace. Flag zones bind
// those cars, and also all that are bodies or have controls.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/race/flag_zones.h"
#include "core/race/race_car.h"
#include "core/race/race_control.h"
#include "core/sim/batch/answer_columns.h"
#include "core/sim/batch/car_chunk.h"
#include "core/sim/batch/car_memories.h"

namespace trackd {

// Remembers one caller's cars from tick to tick, and takes them out of the race when it is
// destroyed. A tick calls LineUp(), then Note() and Keep() for each chunk, and then Publish(). Not
// thread-safe, but different chunks may be noted and kept at once.
class CarRace {
 public:
  // The most that it adds to a car's state.
  static constexpr size_t kMaxStateBytes = RaceCar::kMaxSavedBytes + kSealBytes;

  explicit CarRace(size_t max_cars) : cars_(&CarState::race, max_cars, "a race or a style") {}

  // Whether no car has anything of this stage in its state.
  bool empty() const { return cars_.empty(); }

  void Forget(std::span<const std::uint64_t> ids);

  // Takes the batch's states and pit calls. `control` may be null, and the race is then among the
  // caller's own cars. See CarMemories::LineUp() for the rest.
  absl::Status LineUp(const std::shared_ptr<RaceControl>& control, const Road& road,
                      const CarBatch& batch, std::span<const std::uint32_t> repeats,
                      CarFaults& faults);

  // Whether this tick's chunks need `orders`.
  bool active() const { return follows_cars_ || heeds_zones_; }

  // The branch that a car must take on top of its route, to reach its pit box. Else kNoPath.
  PathId PitLaneOf(size_t car) const {
    return follows_cars_ && cars_[car] != nullptr ? cars_[car]->pit_stop().lane() : kNoPath;
  }

  // Fills `chunk.progress` from `before`, which is by car, and `chunk.orders`. It changes nothing
  // that is remembered, since traffic may yet refuse a car, which then must not have advanced.
  void Note(const CarBatch& batch, std::span<const Progress> before, const CarChunk& chunk) const;

  // Remembers what Note() found, for cars that have no fault.
  void Keep(const CarBatch& batch, const CarChunk& chunk);

  // Reports to race control, and writes kRace for the cars that have no fault.
  void Publish(const CarBatch& batch, const CarFaults& faults, const AnswerColumns& columns);

  void Save(std::span<CarState> states) const { cars_.Save(states); }
  void SaveCar(std::uint64_t id, CarState& state) const { cars_.SaveCar(id, state); }

 private:
  // What Keep() leaves for Publish().
  struct Kept {
    RaceReport report;
    float pace = 1;
    std::uint32_t sector = 0;
    double last_sector_s = 0;
    bool lap_valid = true;
    bool last_lap_valid = true;
  };

  void Enter(const std::shared_ptr<RaceControl>& control);
  absl::Status TakePitCalls(const Road& road, const CarBatch& batch, CarFaults& faults);
  void CheckClock(const CarBatch& batch, CarFaults& faults) const;
  void CheckAdaptations(const CarBatch& batch, CarFaults& faults) const;

  CarMemories<RaceCar> cars_;
  std::optional<RaceControl::Entrant> entrant_;
  bool races_alone_ = false;  // The entrant's RaceControl is its own.

  // For the tick under way.
  bool follows_cars_ = false;  // Each car of the batch has a RaceCar.
  bool heeds_zones_ = false;
  Sectors sectors_;
  FlagZones flag_zones_;
  std::vector<Kept> kept_;  // By car.
  std::vector<RaceReport> reports_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> cars_by_id_;
  std::vector<bool> is_called_;  // By car.
};

}  // namespace trackd
