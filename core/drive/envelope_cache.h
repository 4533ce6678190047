#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/drive/envelope.h"

namespace trackd {

// What an envelope depends on, besides the road.
struct Profile {
  Vehicle vehicle;
  int line = 0;
  Route route;

  bool operator==(const Profile&) const = default;
};

// The envelopes of one road that were used last. Thread-safe: building one holds up only the
// callers that want that same one.
class EnvelopeCache {
 public:
  static constexpr size_t kCapacity = 64;
  static constexpr size_t kBudgetBytes = 256 << 20;  // The newest may take it over this.

  // `way` must be the profile's route along this cache's road.
  std::shared_ptr<const Envelope> Get(const Way& way, const Profile& profile) const;

  // Builds, ahead of their next use, the envelopes that `earlier` has lately been asked for.
  // If `changed` is not null, the two roads differ only in the values at those slots.
  void Inherit(const Road& road, const EnvelopeCache& earlier, const std::vector<Slot>* changed);

  // Builds for vehicle `is` the envelopes that are kept for `was`.
  void Convert(const Road& road, const Vehicle& was, const Vehicle& is) const;

 private:
  struct Entry {
    Profile profile;
    std::once_flag once;
    std::unique_ptr<const Envelope> envelope;
    std::atomic<size_t> bytes = 0;    // Not zero once `envelope` is there.
    std::atomic<int> idle_roads = 0;  // How many roads in a row have inherited it unused.
  };

  std::shared_ptr<Entry> Built(const Profile& profile, absl::FunctionRef<Envelope()> build) const;
  std::vector<std::shared_ptr<Entry>> Entries() const;

  mutable absl::Mutex mutex_;
  // The one used last is at the back.
  mutable std::vector<std::shared_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
