// What one stage of a tick remembers about each car, by the car's id. A car that the stage has
// never had to do with has no memory, and costs nothing.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/base/errors.h"
#include "core/base/state_bytes.h"
#include "core/sim/batch/car_batch.h"

namespace trackd {

// A Memory has these two, for its part of the car's state:
//
//   void Save(std::string& bytes) const;     Replaces them. Empty if there is nothing to keep.
//   bool Restore(std::string_view bytes);    False for bytes that Save() cannot have made.
//
// Not thread-safe, but different cars' memories may be used at once.
template <typename Memory>
class CarMemories {
 public:
  // `what` is what the cars have had, for the error that there are too many.
  CarMemories(std::string CarState::* part, size_t most, const char* what)
      : part_(part), most_(most), what_(what) {}

  bool empty() const { return by_id_.empty(); }

  // Of the batch that was last lined up. Null if the car has none.
  Memory* operator[](size_t car) const { return by_car_[car]; }

  void Forget(std::span<const std::uint64_t> ids) {
    for (const std::uint64_t id : ids) {
      if (by_id_.erase(id) > 0) by_car_.clear();
    }
  }

  // Finds the memories of the batch's cars, makes the missing ones if `for_all`, and gives them the
  // batch's states. `repeats` are the cars whose id an earlier one has, which get none. A car whose
  // state is damaged is added to `faults`. RESOURCE_EXHAUSTED if there would be too many.
  absl::Status LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats, bool for_all,
                      CarFaults& faults) {
    Find(batch, repeats);
    for (size_t car = 0; for_all && !all_have_one_ && car < batch.size(); ++car) {
      if (!std::ranges::binary_search(repeats, car)) RETURN_IF_ERROR(Add(batch, car));
    }
    all_have_one_ = all_have_one_ || for_all;
    for (size_t car = 0; car < batch.inputs().states.size(); ++car) {
      if (!std::ranges::binary_search(repeats, car)) RETURN_IF_ERROR(Restore(batch, car, faults));
    }
    return absl::OkStatus();
  }

  // Gives one car of that batch a memory, unless it has one.
  absl::Status Add(const CarBatch& batch, size_t car) {
    if (by_car_[car] != nullptr) return absl::OkStatus();
    if (by_id_.size() >= most_) {
      return Error(reason::kLimitExceeded,
                   "the stream has had {} for over {} cars, the server's --max-batch; list "
                   "those that have left in forget_ids, or open another stream",
                   what_, most_);
    }
    by_car_[car] = &by_id_[batch.Id(car)];
    return absl::OkStatus();
  }

  // Sets this stage's part of the state of each car of that batch.
  void Save(std::span<CarState> states) const {
    for (size_t car = 0; car < states.size(); ++car) SavePart(by_car_[car], states[car]);
  }

  // The same for any one car, of that batch or not.
  void SaveCar(std::uint64_t id, CarState& state) const {
    const auto found = by_id_.find(id);
    SavePart(found == by_id_.end() ? nullptr : &found->second, state);
  }

 private:
  void SavePart(const Memory* memory, CarState& state) const {
    std::string& bytes = state.*part_;
    bytes.clear();
    if (memory != nullptr) memory->Save(bytes);
    if (!bytes.empty()) Seal(bytes);
  }

  void Find(const CarBatch& batch, std::span<const std::uint32_t> repeats) {
    const std::span<const std::uint64_t> ids = batch.inputs().ids;
    if (by_car_.size() == batch.size() && std::ranges::equal(ids, ids_)) return;
    ids_.assign(ids.begin(), ids.end());
    by_car_.assign(batch.size(), nullptr);
    all_have_one_ = false;
    for (size_t car = 0; car < batch.size() && !by_id_.empty(); ++car) {
      if (const auto found = by_id_.find(batch.Id(car)); found != by_id_.end())
        by_car_[car] = &found->second;
    }
    for (const std::uint32_t car : repeats) by_car_[car] = nullptr;
  }

  absl::Status Restore(const CarBatch& batch, size_t car, CarFaults& faults) {
    const CarState& state = batch.inputs().states[car];
    std::string_view bytes = state.*part_;
    if ((bytes.empty() && by_car_[car] == nullptr) || !state.progress.IsSound())
      return absl::OkStatus();
    if (!bytes.empty() && !Unseal(bytes)) {
      faults.emplace(car, DamagedState());
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Add(batch, car));
    // Whole bytes that cannot be read are from another release, and an upgrade must not stop a car.
    if (bytes.empty() || !by_car_[car]->Restore(bytes)) *by_car_[car] = {};
    return absl::OkStatus();
  }

  std::string CarState::* part_;
  size_t most_;
  const char* what_;
  absl::node_hash_map<std::uint64_t, Memory> by_id_;

  // The batch that was last lined up. One with the same cars costs no look-ups.
  std::vector<std::uint64_t> ids_;  // As they were given.
  std::vector<Memory*> by_car_;
  bool all_have_one_ = false;
};

}  // namespace trackd
