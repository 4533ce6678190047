// Keeps the braking envelopes that drivers are using, within a memory budget. Building one takes a
// pass over the whole road, so cars with the same vehicle, line and route share it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/base/capacity.h"
#include "core/road/speed/envelope.h"

namespace trackd {

// What an envelope depends on, besides the road.
struct Profile {
  Vehicle vehicle;
  int line = 0;
  Route route;

  bool operator==(const Profile&) const = default;
};

// The envelopes of one road that were used last, up to Envelope::kBudgetBytes. Thread-safe:
// building one holds up only the callers that want that same one.
class EnvelopeCache {
 public:
  static constexpr size_t kCapacity = 64;

  // How much one commit builds ahead of its use, for a changed track and again for changed
  // vehicles. Any other envelope is built when it is next asked for.
  static constexpr size_t kBuildAheadBytes = Envelope::kBudgetBytes / 2;

  // Null unless it has been built.
  std::shared_ptr<const Envelope> Find(const Profile& profile) const;

  // Call this before Get(), with all the profiles that a request will use, and keep the result
  // until they are built. RESOURCE_EXHAUSTED if their envelopes would be over the budget together.
  // Requests that have much to build take turns, two at a time in the whole process.
  absl::StatusOr<Capacity::Share> Admit(const Road& road, std::span<const Profile> profiles) const;

  // Builds it if need be. `route_view` must be the profile's route along this cache's road.
  std::shared_ptr<const Envelope> Get(const RouteView& route_view, const Profile& profile) const;

  // Each of these builds envelopes ahead of their use. It leaves out those that do not fit in
  // `allowance_bytes`, and takes the others from that.
  void Prepare(const Road& road, const Profile& profile, size_t& allowance_bytes) const;

  // Those that `earlier` has lately been asked for, the latest first. If `changed` is not null, the
  // two roads differ only in the values at those slots, and patching costs no allowance.
  void Inherit(const Road& road, const EnvelopeCache& earlier, const std::vector<Slot>* changed,
               size_t& allowance_bytes);

  // For vehicle `is`, those that are kept for `was`.
  void Convert(const Road& road, const Vehicle& was, const Vehicle& is,
               size_t& allowance_bytes) const;

 private:
  struct Entry {
    Profile profile;
    std::once_flag once;
    std::unique_ptr<const Envelope> envelope;
    std::atomic<bool> built = false;
    std::atomic<size_t> bytes = 0;    // An estimate, until it is built.
    std::atomic<int> idle_roads = 0;  // How many roads in a row have inherited it unused.
  };

  // Null if there is none. It then counts as the one used last.
  std::shared_ptr<Entry> Use(const Profile& profile) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Makes room for `bytes` before it builds.
  std::shared_ptr<Entry> Built(const Profile& profile, size_t bytes,
                               absl::FunctionRef<Envelope()> build) const;
  std::vector<std::shared_ptr<Entry>> Entries() const;

  mutable absl::Mutex mutex_;
  // The one used last is at the back.
  mutable std::vector<std::shared_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
