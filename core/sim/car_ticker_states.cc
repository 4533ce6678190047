// How a CarTicker forgets, saves and restores its cars. car_ticker.cc has the tick.
#include <algorithm>

#include "core/base/errors.h"
#include "core/sim/car_ticker.h"
#include "core/track/model/rail_marks.h"
#include "core/traffic/bodies/convoy.h"
#include "core/traffic/bodies/saved_state.h"

namespace trackd {
namespace {

bool AnyHasPart(std::span<const CarState> states, std::string CarState::* part) {
  return std::ranges::any_of(states, [&](const CarState& state) { return !(state.*part).empty(); });
}

// A restored state is kept as it is until its car comes, so none may be larger than a real one. The
// margin is for those of other releases.
bool HasSoundSizes(const CarState& state) {
  const size_t most =
      CarDrivers::kMaxStateBytes + CarRace::kMaxStateBytes + CarRacers::kMaxStateBytes;
  const size_t trail = state.body ? state.body->trail.size() : 0;
  return state.driver.size() + state.race.size() + state.racer.size() <= 2 * most &&
         trail <= MostTrailPoints({.trailers = kMaxTrainCars - 1});
}

}  // namespace

void CarTicker::Forget(std::span<const std::uint64_t> ids) {
  if (ids.empty()) return;
  fleet_.Forget(ids);
  race_.Forget(ids);
  bodies_.Forget(ids);
  racers_.Forget(ids);
  car_drivers_.Forget(ids);
  for (const std::uint64_t id : ids) restored_.erase(id);
}

CarTicker::StateParts CarTicker::StatePartsAfter(const CarBatch& batch) const {
  const CarInputs& inputs = batch.inputs();
  const auto races = [](const BodyKind& kind) { return kind.behaviour == Behaviour::kRacing; };
  return {.race = state_parts_.race || batch.Wants(Output::kRace) || !inputs.styles.empty() ||
                  AnyHasPart(inputs.states, &CarState::race),
          .racer = state_parts_.racer || AnyHasPart(inputs.states, &CarState::racer) ||
                   (inputs.bodies && std::ranges::any_of(inputs.bodies->kinds, races))};
}

size_t CarTicker::MostStateBytes(const CarBatch& batch) const {
  const CarInputs& inputs = batch.inputs();
  const StateParts parts = StatePartsAfter(batch);
  const bool drives = !car_drivers_.empty() || batch.Wants(Output::kControls) ||
                      AnyHasPart(inputs.states, &CarState::driver);
  const auto part = [&](bool may_have, std::string CarState::* member, size_t most) {
    for (size_t car = 0; !may_have && !restored_.empty() && car < batch.size(); ++car) {
      const auto found = restored_.find(batch.Id(car));
      may_have = found != restored_.end() && !(found->second.*member).empty();
    }
    return may_have ? kCarStatePartBytes + most : 0;
  };
  const size_t each = kPlainCarStateBytes +
                      part(drives, &CarState::driver, CarDrivers::kMaxStateBytes) +
                      part(parts.race, &CarState::race, CarRace::kMaxStateBytes) +
                      part(parts.racer, &CarState::racer, CarRacers::kMaxStateBytes);
  size_t bytes = each * batch.size();
  for (size_t car = 0; inputs.bodies && car < batch.size(); ++car) {
    if (const BodyKind* kind = batch.KindOf(car))
      bytes += kCarStatePartBytes + MostSavedBytes(*kind);
  }
  return bytes;
}

std::vector<std::uint64_t> CarTicker::RememberedIds() const {
  std::vector<std::uint64_t> ids;
  fleet_.AddIds(ids);
  ids.reserve(ids.size() + restored_.size());
  for (const auto& [id, state] : restored_) ids.push_back(id);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

void CarTicker::SaveCar(std::uint64_t id, CarState& state) const {
  if (const auto found = restored_.find(id); found != restored_.end()) {
    state = found->second;
    return;
  }
  const Fleet::Car car = fleet_.Find(id);
  state.hint = car.hint;
  state.progress = car.progress;
  race_.SaveCar(id, state);
  bodies_.SaveCar(id, state);
  racers_.SaveCar(id, state);
  car_drivers_.SaveCar(id, state);
}

absl::Status CarTicker::CheckRestorable(std::span<const SavedCar> saved, size_t others) const {
  if (!std::ranges::all_of(saved, HasSoundSizes, &SavedCar::state)) return DamagedState();
  const size_t cars = saved.size() + others;
  if (cars <= fleet_.max_cars()) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "that would make {} cars, and there is room for {}, four times the largest batch",
               cars, fleet_.max_cars());
}

absl::Status CarTicker::Restore(std::vector<SavedCar> cars) {
  RETURN_IF_ERROR(CheckRestorable(cars, fleet_.size() + restored_.size()));
  restored_.reserve(restored_.size() + cars.size());
  for (SavedCar& car : cars) restored_.insert_or_assign(car.id, std::move(car.state));
  return absl::OkStatus();
}

// A batch has states for all of its cars or for none, so the others are given their own.
CarBatch CarTicker::WithRestored(const CarBatch& batch) {
  bool has_any = false;
  for (size_t car = 0; car < batch.size() && !has_any; ++car)
    has_any = restored_.contains(batch.Id(car));
  if (!has_any || !batch.inputs().states.empty()) return batch;
  given_states_.resize(batch.size());
  for (size_t car = 0; car < batch.size(); ++car) SaveCar(batch.Id(car), given_states_[car]);
  CarInputs inputs = batch.inputs();
  inputs.states = given_states_;
  return batch.With(inputs);
}

}  // namespace trackd
