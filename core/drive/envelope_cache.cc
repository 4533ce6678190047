#include "core/drive/envelope_cache.h"

namespace trackd {
namespace {

// Edits may come faster than queries. A profile is dropped after this many go by without one.
constexpr int kMaxIdleRoads = 16;

}  // namespace

std::shared_ptr<EnvelopeCache::Entry> EnvelopeCache::Built(
    const Profile& profile, absl::FunctionRef<Envelope()> build) const {
  std::shared_ptr<Entry> entry;
  {
    const absl::MutexLock lock(&mutex_);
    const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                    [&](const auto& kept) { return kept->profile == profile; });
    if (found != entries_.rend()) {
      std::rotate(entries_.rbegin(), found, found + 1);
    } else {
      size_t bytes = 0;
      for (const std::shared_ptr<Entry>& kept : entries_) bytes += kept->bytes;
      while (entries_.size() >= kCapacity || (bytes > kBudgetBytes && entries_.size() > 1)) {
        bytes -= std::min<size_t>(bytes, entries_.front()->bytes);
        entries_.erase(entries_.begin());
      }
      entries_.push_back(std::make_shared<Entry>());
      entries_.back()->profile = profile;
    }
    entry = entries_.back();
  }
  std::call_once(entry->once, [&] {
    entry->envelope = std::make_unique<Envelope>(build());
    entry->bytes = entry->envelope->MemoryBytes() + sizeof(Envelope);
  });
  return entry;
}

std::shared_ptr<const Envelope> EnvelopeCache::Get(const Way& way, const Profile& profile) const {
  const std::shared_ptr<Entry> entry =
      Built(profile, [&] { return Envelope(way, profile.vehicle, profile.line); });
  entry->idle_roads.store(0, std::memory_order_relaxed);
  return {entry, entry->envelope.get()};
}

std::vector<std::shared_ptr<EnvelopeCache::Entry>> EnvelopeCache::Entries() const {
  const absl::MutexLock lock(&mutex_);
  return entries_;
}

void EnvelopeCache::Convert(const Road& road, const Vehicle& was, const Vehicle& is) const {
  for (const std::shared_ptr<Entry>& entry : Entries()) {
    const Profile& profile = entry->profile;
    if (profile.vehicle != was) continue;
    if (const absl::StatusOr<Way> way = Way::Along(road, profile.route); way.ok())
      Get(*way, {is, profile.line, profile.route});
  }
}

void EnvelopeCache::Inherit(const Road& road, const EnvelopeCache& earlier,
                            const std::vector<Slot>* changed) {
  for (const std::shared_ptr<Entry>& entry : earlier.Entries()) {
    const Profile& profile = entry->profile;
    const int idle_roads = entry->idle_roads.load(std::memory_order_relaxed) + 1;
    const absl::StatusOr<Way> way = Way::Along(road, profile.route);
    const bool patches = changed != nullptr && entry->bytes > 0;
    // A patch is cheap enough to keep an idle profile for longer.
    if (!way.ok() || idle_roads > (patches ? 64 : 1) * kMaxIdleRoads) continue;
    Built(profile, [&] {
      return patches ? Envelope(*way, *entry->envelope, *changed)
                     : Envelope(*way, profile.vehicle, profile.line);
    })->idle_roads = idle_roads;
  }
}

}  // namespace trackd
