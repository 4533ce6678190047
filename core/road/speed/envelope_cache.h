// Keeps the braking envelopes that drivers are using, within a memory budget. Building one takes a
// pass over the whole road, so cars with the same vehicle, line and route share it at any skill.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/base/capacity.h"
#include "core/road/speed/envelope.h"

namespace trackd {

// What a driver's target speeds depend on, besides the road.
struct Profile {
  SkillSet skills() const {
    SkillSet all = more_skills;
    all.Add(vehicle.skill);
    return all;
  }
  bool operator==(const Profile&) const = default;

  Vehicle vehicle;
  int line = 0;
  Route route;
  SkillSet more_skills;  // Those besides the vehicle's own at which its queries will be asked.
};

// Whether they are the same but for their skills. If so, they have the same hash.
bool SharesEnvelope(const Profile& a, const Profile& b);
size_t EnvelopeHash(const Profile& profile);

// While anyone has it, no other envelope takes the place of its own, on this revision or a later
// one. So streams cannot drive each other's envelopes out on every tick. It keeps no memory alive.
using EnvelopeLease = std::shared_ptr<const void>;

struct CachedEnvelope {
  std::shared_ptr<const SharedEnvelope> envelope;
  std::uint64_t serial = 0;                    // No other in the process has it.
  std::shared_ptr<const EnvelopeLease> lease;  // Later revisions have the same one.
};

// The envelopes of one road that are leased or were used last, up to Envelope::kBudgetBytes.
// Thread-safe: building one holds up only the callers that want that same one.
class EnvelopeCache {
 public:
  static constexpr size_t kCapacity = 4096;

  // A commit keeps up those that are leased, and this many others.
  static constexpr size_t kMostInherited = 64;

  // How much one commit builds ahead of its use, for a changed track and again for changed
  // vehicles. Any other envelope is built when it is next asked for.
  static constexpr size_t kBuildAheadBytes = Envelope::kBudgetBytes / 2;

  // Null unless it has been built, with all of the profile's skills.
  std::shared_ptr<const CachedEnvelope> Find(const Profile& profile) const;

  // Call this before Get(), with all the profiles that a request will use, and keep the result
  // until they are built. RESOURCE_EXHAUSTED if their envelopes would be over the budget, together
  // and with those that are leased. Requests that have much to build take turns, two at a time in
  // the whole process.
  absl::StatusOr<Capacity::Share> Admit(const Road& road, std::span<const Profile> profiles) const;

  // Builds it if need be. `route_view` must be the profile's route along this cache's road.
  std::shared_ptr<const CachedEnvelope> Get(const RouteView& route_view,
                                            const Profile& profile) const;

  // Each of these builds envelopes ahead of their use. It leaves out those that do not fit in
  // `allowance_bytes`, and takes the others from that.
  void Prepare(const Road& road, const Profile& profile, size_t& allowance_bytes) const;

  // Those that `earlier` has lately been asked for, the latest first, into an empty cache. If
  // `change` is not null they are patched by it, which costs no allowance.
  void Inherit(const Road& road, const EnvelopeCache& earlier, const LayoutChange* change,
               size_t& allowance_bytes);

  // For vehicle `is`, those that are kept for `was`.
  void Convert(const Road& road, const Vehicle& was, const Vehicle& is,
               size_t& allowance_bytes) const;

 private:
  struct Entry;
  using Entries = std::vector<std::shared_ptr<Entry>>;

  // Null if there is none.
  const std::shared_ptr<Entry>* Lookup(const Profile& profile) const
      ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  // How many bytes there are to build, if the profiles fit.
  absl::StatusOr<size_t> CheckRoom(const Road& road, std::span<const Profile> profiles) const;

  // The profile's entry, with room for its skills. It may not be built yet.
  std::shared_ptr<Entry> Reserve(const Road& road, const Profile& profile) const;

  // The leased ones first, and then those that were used last.
  Entries ByPriority() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  Entries Snapshot() const;

  mutable absl::Mutex mutex_;
  // By EnvelopeHash().
  mutable std::unordered_multimap<size_t, std::shared_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
  // It advances only when something is built, so that a look-up seldom has anything to write.
  mutable std::atomic<std::uint64_t> clock_ = 0;
};

}  // namespace trackd
