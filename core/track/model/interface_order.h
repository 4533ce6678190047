// Tells which of two interfaces of a path comes first, which a Track's linked lists do not say.
//
// A few questions are answered by walking along the path. Once the walks have cost as much as the
// whole track, it numbers all interfaces instead, so many questions take linear time in all.
#pragma once

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/track/model/track.h"

namespace trackd {

// The track must outlive it, and may gain and lose interfaces. Not thread-safe.
class InterfaceOrder {
 public:
  explicit InterfaceOrder(const Track& track) : track_(track) {}

  // Whether `first` comes before `second`, counted from the start of the path that has both.
  bool Precedes(InterfaceId first, InterfaceId second);

  // Call it when interfaces have changed places.
  void Forget();

  // How many interfaces it has visited since the last call.
  size_t TakeVisits() { return std::exchange(visits_, 0); }

 private:
  const Track& track_;
  absl::flat_hash_map<InterfaceId, size_t> ranks_;
  size_t walked_ = 0;  // Since `ranks_` was made.
  size_t visits_ = 0;
};

}  // namespace trackd
