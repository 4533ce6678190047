// What is remembered about each car from one tick to the next, by its id: the hint that says where
// on the road it last was, and its progress in the race.
#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/race/timing/progress.h"

namespace trackd {

// The cars of the latest batch are lined up in its order, so a batch that has the same ones as the
// last costs no look-ups. Not thread-safe.
class Fleet {
 public:
  struct Car {
    std::uint64_t hint = 0;
    Progress progress;
  };

  explicit Fleet(size_t max_cars) : max_cars_(max_cars) {}

  // Lines up `count` cars. Empty `ids` mean 0, 1, 2 and so on; a car that is new starts afresh.
  // RESOURCE_EXHAUSTED if it would then keep too many.
  absl::Status LineUp(std::span<const std::uint64_t> ids, size_t count);

  void Forget(std::span<const std::uint64_t> ids);

  // By position in the line.
  std::span<std::uint64_t> hints() { return hints_; }
  std::span<Progress> progress() { return progress_; }

  // No car in the line has a later time in its progress. Whoever writes progress keeps this true.
  double& latest_s() { return latest_s_; }

  // The positions whose id an earlier one has. Nothing is kept for those.
  std::span<const std::uint32_t> repeats() const { return repeats_; }

  // These three are about every car that is remembered, lined up or not.
  size_t size() const { return parked_.size() + hints_.size() - repeats_.size(); }
  void AddIds(std::vector<std::uint64_t>& ids) const;
  Car Find(std::uint64_t id) const;  // One that is unknown starts afresh.

  size_t max_cars() const { return max_cars_; }

 private:
  void ParkAll();

  size_t max_cars_;
  std::vector<std::uint64_t> ids_;  // As they were given.
  std::vector<std::uint64_t> hints_;
  std::vector<Progress> progress_;
  double latest_s_ = kInfinity;
  std::vector<std::uint32_t> repeats_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> positions_;  // Empty if `ids_` is.
  absl::flat_hash_map<std::uint64_t, Car> parked_;               // All that are not lined up.
};

}  // namespace trackd
