#include "core/sim/car_race.h"

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/race/timing/lap_position.h"

namespace trackd {

void CarRace::Forget(std::span<const std::uint64_t> ids) {
  if (ids.empty()) return;
  cars_.Forget(ids);
  if (entrant_) entrant_->Remove(ids);
}

// The session may have been deleted and made anew.
void CarRace::Enter(const std::shared_ptr<RaceControl>& control) {
  if (entrant_ && (control == nullptr ? races_alone_ : entrant_->control() == control.get()))
    return;
  races_alone_ = control == nullptr;
  entrant_.emplace(races_alone_ ? std::make_shared<RaceControl>() : control);
}

absl::Status CarRace::LineUp(const std::shared_ptr<RaceControl>& control, const Road& road,
                             const CarBatch& batch, std::span<const std::uint32_t> repeats,
                             CarFaults& faults) {
  const CarInputs& inputs = batch.inputs();
  const bool races = batch.Wants(Output::kRace);
  if (!races && !inputs.pit_calls.empty())
    return Invalid("pit_calls is given, and outputs lacks RACE; add it");
  follows_cars_ = races || std::ranges::any_of(inputs.styles, SetsPace);
  heeds_zones_ = follows_cars_ || inputs.bodies || batch.Wants(Output::kControls);
  if (heeds_zones_) flag_zones_.Read(road);
  heeds_zones_ = heeds_zones_ && !flag_zones_.empty();
  if (!follows_cars_ && inputs.states.empty() && !batch.Wants(Output::kState))
    return absl::OkStatus();

  RETURN_IF_ERROR(cars_.LineUp(batch, repeats, follows_cars_, faults));
  if (races) {
    Enter(control);
    sectors_.Read(road);
    kept_.resize(batch.size());
    RETURN_IF_ERROR(TakePitCalls(road, batch, faults));
  }
  CheckClock(batch, faults);
  CheckAdaptations(batch, faults);
  return absl::OkStatus();
}

// A call is sent once, so it is taken even from a car that has a fault in this tick.
absl::Status CarRace::TakePitCalls(const Road& road, const CarBatch& batch, CarFaults& faults) {
  const std::span<const PitCall> calls = batch.inputs().pit_calls;
  if (calls.empty()) return absl::OkStatus();
  if (calls.size() > batch.size()) {
    return Invalid("pit_calls has {} entries, and the batch {} cars; give one for a car at most",
                   calls.size(), batch.size());
  }
  cars_by_id_.resize(batch.size());
  for (std::uint32_t car = 0; car < batch.size(); ++car) cars_by_id_[car] = {batch.Id(car), car};
  std::ranges::sort(cars_by_id_);
  const auto find = [&](const PitCall& call) {
    return std::ranges::lower_bound(cars_by_id_, std::pair(call.car_id, std::uint32_t{0}));
  };
  is_called_.assign(batch.size(), false);
  for (const PitCall& call : calls) {
    const auto found = find(call);
    if (found == cars_by_id_.end() || found->first != call.car_id)
      return Invalid("pit_calls names car {}, which is not in the batch", call.car_id);
    if (is_called_[found->second]) return Invalid("pit_calls names car {} twice", call.car_id);
    is_called_[found->second] = true;
  }
  const std::span<const absl::StatusOr<Profile>> drivers = batch.inputs().drivers;
  for (const PitCall& call : calls) {
    const std::uint32_t car = find(call)->second;
    const size_t driver = batch.DriverOf(car);
    const bool reversed =
        driver < drivers.size() && drivers[driver].ok() && drivers[driver]->route.reversed;
    if (const absl::Status status = CheckPitCall(road, call, reversed); status.ok()) {
      cars_[car]->pit_stop().Call(call);
    } else {
      faults.emplace(car, Within("its pit call", status));
    }
  }
  return absl::OkStatus();
}

void CarRace::CheckClock(const CarBatch& batch, CarFaults& faults) const {
  if (!follows_cars_ || batch.inputs().time_s != 0) return;
  for (std::uint32_t car = 0; car < batch.size(); ++car) {
    if (faults.contains(car) || !cars_[car]->HasNoClock()) continue;
    if (cars_[car]->pit_stop().state() == PitState::kNone && !SetsPace(batch.StyleOf(car)))
      continue;
    faults[car] =
        Invalid("it moves while time_s stays 0; a pit stop or a style needs the game's clock");
  }
}

void CarRace::CheckAdaptations(const CarBatch& batch, CarFaults& faults) const {
  const auto adapts = [](const DriverStyle& style) { return style.adapts.has_value(); };
  if (std::ranges::none_of(batch.inputs().styles, adapts)) return;
  for (std::uint32_t car = 0; car < batch.size(); ++car) {
    if (faults.contains(car)) continue;
    const std::optional<AdaptivePace>& pace = batch.StyleOf(car).adapts;
    if (!pace) continue;
    if (!batch.Wants(Output::kRace)) {
      faults[car] = Invalid("its style adapts to another car, and outputs lacks RACE; add it");
    } else if (cars_[car]->verdict().rival_is_ambiguous && entrant_ &&
               entrant_->IsAmbiguous(pace->car_id)) {
      faults[car] = Invalid(
          "its style adapts to car {}, and several other streams have a car of that id; give "
          "their cars ids that differ",
          pace->car_id);
    }
  }
}

void CarRace::Note(const CarBatch& batch, std::span<const Progress> before,
                   const CarChunk& chunk) const {
  const DriverQueries& driver = *chunk.driver;
  std::array<LapPosition, CarChunk::kMaxCars> positions;
  MeasureLapPositions(driver.route_view(), chunk.located.first(chunk.progress.size()), positions);
  for (size_t i = 0; i < chunk.progress.size(); ++i) chunk.progress[i] = before[chunk.cars[i]];
  for (size_t i = 0; i < chunk.progress.size(); ++i) {
    const size_t car = chunk.cars[i];
    Sighting sighting{chunk.located[i].place, chunk.located[i].point, batch.inputs().time_s,
                      driver.vehicle()};
    if (!batch.inputs().forwards.empty())
      sighting.faces_back = Dot(batch.Forward(car), driver.Direction(chunk.frames[i])) < 0;
    chunk.progress[i].Note(driver.route_view(), sighting, positions[i]);
  }
  for (size_t i = 0; i < chunk.orders.size(); ++i) {
    const size_t car = chunk.cars[i];
    const Place& place = chunk.located[i].place;
    RaceOrders& orders = chunk.orders[i];
    orders = {};
    if (heeds_zones_) flag_zones_.Order(chunk.DriverOf(i), place, orders);
    if (follows_cars_) cars_[car]->Order(chunk.DriverOf(i), place, batch.StyleOf(car), orders);
  }
}

void CarRace::Keep(const CarBatch& batch, const CarChunk& chunk) {
  if (!follows_cars_) return;
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    const DriverQueries& driver = chunk.DriverOf(i);
    const LocateQuery& located = chunk.located[i];
    RaceCar& memory = *cars_[car];
    memory.Advance(driver, located, chunk.frames[i].direction, batch.inputs().time_s,
                   batch.StyleOf(car), batch.Id(car),
                   flag_zones_.IsYellow(driver.road(), located.place));
    if (!batch.Wants(Output::kRace)) continue;
    const Progress& progress = chunk.progress[i];
    memory.Time(driver, located.place, sectors_, progress);
    kept_[car] = {memory.Report(batch.Id(car), batch.StyleOf(car)),
                  chunk.orders[i].pace.cornering,
                  sectors_.IndexOf(progress, driver.road().paths()[0].path->closed),
                  memory.last_sector_s(),
                  !progress.lap_is_cut,
                  !progress.last_lap_was_cut};
  }
}

void CarRace::Publish(const CarBatch& batch, const CarFaults& faults,
                      const AnswerColumns& columns) {
  if (!batch.Wants(Output::kRace) || !entrant_) return;
  const auto is_kept = [&](std::uint32_t car) { return faults.empty() || !faults.contains(car); };
  reports_.clear();
  reports_.reserve(batch.size());
  for (std::uint32_t car = 0; car < batch.size(); ++car) {
    if (is_kept(car)) reports_.push_back(kept_[car].report);
  }
  entrant_->Report(batch.inputs().time_s, reports_);
  for (std::uint32_t car = 0; car < batch.size(); ++car) {
    if (!is_kept(car)) continue;
    const Kept& kept = kept_[car];
    const RaceVerdict& verdict = *kept.report.verdict;
    columns.race_places[car] = verdict.place;
    columns.gap_s[car] = verdict.gap_s;
    columns.interval_s[car] = verdict.interval_s;
    columns.flags[car] = static_cast<std::int32_t>(verdict.flag);
    columns.sectors[car] = kept.sector;
    columns.last_sector_s[car] = kept.last_sector_s;
    columns.lap_valid[car] = kept.lap_valid;
    columns.last_lap_valid[car] = kept.last_lap_valid;
    columns.pit_states[car] = static_cast<std::int32_t>(kept.report.status->pit_state);
    columns.pit_stops[car] = kept.report.status->pit_stops;
    columns.pace[car] = kept.pace;
  }
}

}  // namespace trackd
