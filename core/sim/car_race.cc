#include "core/sim/car_race.h"

namespace trackd {

const size_t CarRace::kMaxStateBytes = 0;

CarRace::CarRace(size_t /*max_cars*/) {}

void CarRace::Forget(std::span<const std::uint64_t> /*ids*/) {}

absl::Status CarRace::LineUp(const std::shared_ptr<RaceControl>& /*control*/, const Road& /*road*/,
                             const CarBatch& batch, std::span<const std::uint32_t> /*repeats*/,
                             CarFaults& /*faults*/) {
  active_ = batch.Wants(Output::kRace) || !batch.inputs().styles.empty();
  return absl::OkStatus();
}

PathId CarRace::PitLaneOf(size_t /*car*/) const { return kNoPath; }

void CarRace::Note(const CarBatch& batch, std::span<const Progress> before, const CarChunk& chunk) {
  for (RaceOrders& orders : chunk.orders) orders = {};
  const DriverQueries& driver = *chunk.driver;
  for (size_t i = 0; i < chunk.progress.size(); ++i) {
    const size_t car = chunk.cars[i];
    Sighting sighting{chunk.located[i].place, batch.inputs().time_s, driver.vehicle().length_m};
    if (!batch.inputs().forwards.empty())
      sighting.faces_back = Dot(batch.Forward(car), driver.Direction(chunk.frames[i])) < 0;
    chunk.progress[i] = before[car];
    chunk.progress[i].Note(driver.route_view(), sighting);
  }
}

void CarRace::Keep(const CarBatch& /*batch*/, const CarChunk& /*chunk*/) {}

void CarRace::Publish(const CarBatch& /*batch*/, const CarFaults& /*faults*/,
                      const AnswerColumns& /*columns*/) {}

void CarRace::Save(std::span<CarState> /*states*/) const {}

void CarRace::SaveCar(std::uint64_t /*id*/, CarState& state) const { state.race.clear(); }

}  // namespace trackd
