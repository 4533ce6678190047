#include "core/race/timing/fleet.h"

#include <algorithm>

#include "core/base/errors.h"

namespace trackd {

void Fleet::ParkAll() {
  for (size_t i = 0; i < hints_.size(); ++i)
    parked_.try_emplace(ids_.empty() ? i : ids_[i], Car{hints_[i], progress_[i]});
  ids_.clear();
  hints_.clear();
  progress_.clear();
  repeats_.clear();
  // Unlike clear(), this keeps the memory.
  absl::erase_if(positions_, [](const auto&) { return true; });
}

absl::Status Fleet::LineUp(std::span<const std::uint64_t> ids, size_t count) {
  if (count == hints_.size() && std::ranges::equal(ids, ids_)) return absl::OkStatus();
  ParkAll();
  latest_s_ = kInfinity;
  ids_.assign(ids.begin(), ids.end());
  hints_.resize(count);
  progress_.resize(count);
  positions_.reserve(ids.size());
  for (std::uint32_t i = 0; i < count; ++i) {
    if (!ids.empty() && !positions_.try_emplace(ids[i], i).second) repeats_.push_back(i);
    if (parked_.empty()) continue;
    if (const auto car = parked_.extract(ids.empty() ? i : ids[i])) {
      hints_[i] = car.mapped().hint;
      progress_[i] = car.mapped().progress;
    }
  }
  if (parked_.size() + count <= max_cars_) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the stream has had {} cars, and keeps {} at most; list those that have left in "
               "forget_ids",
               parked_.size() + count, max_cars_);
}

void Fleet::AddIds(std::vector<std::uint64_t>& ids) const {
  ids.reserve(ids.size() + size());
  for (const auto& [id, car] : parked_) ids.push_back(id);
  for (const auto& [id, position] : positions_) ids.push_back(id);
  for (size_t id = 0; ids_.empty() && id < hints_.size(); ++id) ids.push_back(id);
}

Fleet::Car Fleet::Find(std::uint64_t id) const {
  if (ids_.empty() && id < hints_.size()) return {hints_[id], progress_[id]};
  if (const auto lined_up = positions_.find(id); lined_up != positions_.end())
    return {hints_[lined_up->second], progress_[lined_up->second]};
  const auto parked = parked_.find(id);
  return parked != parked_.end() ? parked->second : Car();
}

void Fleet::Forget(std::span<const std::uint64_t> ids) {
  if (!ids.empty()) ParkAll();
  for (const std::uint64_t id : ids) parked_.erase(id);
}

}  // namespace trackd
