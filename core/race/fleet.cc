#include "core/race/fleet.h"

#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"

namespace trackd {

void Fleet::ParkAll() {
  for (size_t i = 0; i < hints_.size(); ++i)
    parked_.try_emplace(ids_.empty() ? i : ids_[i], Car{hints_[i], progress_[i]});
  ids_.clear();
  hints_.clear();
  progress_.clear();
  repeats_.clear();
}

absl::Status Fleet::LineUp(std::span<const std::uint64_t> ids, size_t count) {
  if (count == hints_.size() && std::ranges::equal(ids, ids_)) return absl::OkStatus();
  ParkAll();
  ids_.assign(ids.begin(), ids.end());
  hints_.resize(count);
  progress_.resize(count);
  absl::flat_hash_set<std::uint64_t> seen(ids.size());
  for (std::uint32_t i = 0; i < count; ++i) {
    if (!ids.empty() && !seen.insert(ids[i]).second) repeats_.push_back(i);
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

void Fleet::Forget(std::span<const std::uint64_t> ids) {
  if (!ids.empty()) ParkAll();
  for (const std::uint64_t id : ids) parked_.erase(id);
}

}  // namespace trackd
