#include "core/road/speed/envelope_cache.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/interruption.h"

namespace trackd {
namespace {

// Edits may come faster than queries. A profile is dropped after this many go by without one.
constexpr int kMaxIdleRoads = 16;

// A request that builds less than this does not wait for a turn.
constexpr size_t kSmallBuildBytes = 2 << 20;

Capacity& BuildTurns() {
  static auto* const turns = new Capacity(2);
  return *turns;
}

size_t EstimateFor(const Road& road, const Profile& profile) {
  return Envelope::EstimateBytes(road, profile.vehicle, profile.line);
}

// The most that patching an envelope for these slots can add to it.
size_t EstimateGrowth(const Road& road, const Profile& profile, std::span<const Slot> changed) {
  size_t bytes = 0;
  for (const Slot slot : changed) {
    road.ForEachStepAt(slot, [&](StepIndex step) {
      bytes += Envelope::EstimateStepBytes(road, profile.vehicle, profile.line, step);
    });
  }
  return bytes;
}

}  // namespace

std::shared_ptr<EnvelopeCache::Entry> EnvelopeCache::Use(const Profile& profile) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                  [&](const auto& kept) { return kept->profile == profile; });
  if (found == entries_.rend()) return nullptr;
  std::rotate(entries_.rbegin(), found, found + 1);
  return entries_.back();
}

std::shared_ptr<const Envelope> EnvelopeCache::Find(const Profile& profile) const {
  const absl::MutexLock lock(&mutex_);
  std::shared_ptr<Entry> entry = Use(profile);
  if (entry == nullptr || !entry->built) return nullptr;
  entry->idle_roads.store(0, std::memory_order_relaxed);
  const Envelope* const envelope = entry->envelope.get();
  return {std::move(entry), envelope};
}

absl::StatusOr<Capacity::Share> EnvelopeCache::Admit(const Road& road,
                                                     std::span<const Profile> profiles) const {
  size_t all_bytes = 0;
  size_t new_bytes = 0;
  for (auto profile = profiles.begin(); profile != profiles.end(); ++profile) {
    if (std::find(profiles.begin(), profile, *profile) != profile) continue;
    const std::shared_ptr<const Envelope> kept = Find(*profile);
    const size_t bytes = kept != nullptr ? kept->MemoryBytes() : EstimateFor(road, *profile);
    RETURN_IF_ERROR(Envelope::CheckBudget(profile->vehicle, bytes));
    all_bytes += bytes;
    new_bytes += kept != nullptr ? 0 : bytes;
    if (all_bytes <= Envelope::kBudgetBytes) continue;
    return Error(reason::kLimitExceeded,
                 "the speed envelopes of the {} drivers would take over {} MB on this track, which "
                 "is the most; the first {} fit, so use fewer vehicles, skills, lines or routes",
                 profiles.size(), Envelope::kBudgetBytes >> 20, profile - profiles.begin());
  }
  return new_bytes < kSmallBuildBytes ? nullptr : BuildTurns().Take();
}

std::shared_ptr<EnvelopeCache::Entry> EnvelopeCache::Built(
    const Profile& profile, size_t bytes, absl::FunctionRef<Envelope()> build) const {
  CheckInterruption();
  std::shared_ptr<Entry> entry;
  {
    std::vector<std::shared_ptr<Entry>> dropped;  // Freed outside the lock.
    const absl::MutexLock lock(&mutex_);
    entry = Use(profile);
    if (entry == nullptr) {
      size_t total = bytes;
      for (const std::shared_ptr<Entry>& kept : entries_) total += kept->bytes;
      while (entries_.size() >= kCapacity ||
             (total > Envelope::kBudgetBytes && !entries_.empty())) {
        total -= std::min<size_t>(total, entries_.front()->bytes);
        dropped.push_back(std::move(entries_.front()));
        entries_.erase(entries_.begin());
      }
      entry = entries_.emplace_back(std::make_shared<Entry>());
      entry->profile = profile;
      entry->bytes = bytes;
    }
  }
  std::call_once(entry->once, [&] {
    const Uninterruptible kept_for_later_callers;
    entry->envelope = std::make_unique<Envelope>(build());
    entry->bytes = entry->envelope->MemoryBytes();
    entry->built = true;
  });
  return entry;
}

std::shared_ptr<const Envelope> EnvelopeCache::Get(const RouteView& route_view,
                                                   const Profile& profile) const {
  if (std::shared_ptr<const Envelope> kept = Find(profile)) return kept;
  const std::shared_ptr<Entry> entry = Built(profile, EstimateFor(route_view.road(), profile), [&] {
    return Envelope(route_view, profile.vehicle, profile.line);
  });
  return {entry, entry->envelope.get()};
}

std::vector<std::shared_ptr<EnvelopeCache::Entry>> EnvelopeCache::Entries() const {
  const absl::MutexLock lock(&mutex_);
  return entries_;
}

void EnvelopeCache::Prepare(const Road& road, const Profile& profile,
                            size_t& allowance_bytes) const {
  const absl::StatusOr<RouteView> route_view = RouteView::Along(road, profile.route);
  if (!route_view.ok() || Find(profile) != nullptr) return;
  const size_t bytes = EstimateFor(road, profile);
  if (bytes > allowance_bytes) return;
  allowance_bytes -= bytes;
  Built(profile, bytes, [&] { return Envelope(*route_view, profile.vehicle, profile.line); });
}

void EnvelopeCache::Convert(const Road& road, const Vehicle& was, const Vehicle& is,
                            size_t& allowance_bytes) const {
  for (const std::shared_ptr<Entry>& entry : Entries()) {
    CheckInterruption();
    const Profile& profile = entry->profile;
    if (profile.vehicle == was && entry->bytes <= allowance_bytes)
      Prepare(road, {is, profile.line, profile.route}, allowance_bytes);
  }
}

void EnvelopeCache::Inherit(const Road& road, const EnvelopeCache& earlier,
                            const std::vector<Slot>* changed, size_t& allowance_bytes) {
  std::vector<std::shared_ptr<Entry>> entries = earlier.Entries();
  std::ranges::reverse(entries);
  size_t total = 0;
  for (const std::shared_ptr<Entry>& entry : entries) {
    const Profile& profile = entry->profile;
    const int idle_roads = entry->idle_roads.load(std::memory_order_relaxed) + 1;
    const absl::StatusOr<RouteView> route_view = RouteView::Along(road, profile.route);
    const bool patches = changed != nullptr && entry->built;
    // A patch is cheap enough to keep an idle profile for longer.
    if (!route_view.ok() || idle_roads > (patches ? 64 : 1) * kMaxIdleRoads) continue;
    const size_t bytes = patches ? entry->bytes + EstimateGrowth(road, profile, *changed)
                                 : EstimateFor(road, profile);
    if (total + bytes > Envelope::kBudgetBytes || (!patches && bytes > allowance_bytes)) continue;
    const std::shared_ptr<Entry> made = Built(profile, bytes, [&] {
      return patches ? Envelope(*route_view, *entry->envelope, *changed)
                     : Envelope(*route_view, profile.vehicle, profile.line);
    });
    made->idle_roads = idle_roads;
    total += made->bytes;
    if (!patches) allowance_bytes -= bytes;
  }
  const absl::MutexLock lock(&mutex_);
  std::ranges::reverse(entries_);
}

}  // namespace trackd
