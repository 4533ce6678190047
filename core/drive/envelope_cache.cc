#include "core/drive/envelope_cache.h"

namespace trackd {
namespace {

// Edits may come faster than queries. A profile is dropped after this many go by without one.
constexpr int kMaxIdleRoads = 16;

}  // namespace

std::shared_ptr<EnvelopeCache::Entry> EnvelopeCache::Built(const Way& way,
                                                           const Profile& profile) const {
  std::shared_ptr<Entry> entry;
  {
    const absl::MutexLock lock(&mutex_);
    const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                    [&](const auto& kept) { return kept->profile == profile; });
    if (found != entries_.rend()) {
      std::rotate(entries_.rbegin(), found, found + 1);
    } else {
      if (entries_.size() == kCapacity) entries_.erase(entries_.begin());
      entries_.push_back(std::make_shared<Entry>());
      entries_.back()->profile = profile;
    }
    entry = entries_.back();
  }
  std::call_once(entry->built, [&] {
    entry->envelope = std::make_unique<Envelope>(way, profile.vehicle, profile.line);
  });
  return entry;
}

std::shared_ptr<const Envelope> EnvelopeCache::Get(const Way& way, const Profile& profile) const {
  const std::shared_ptr<Entry> entry = Built(way, profile);
  entry->idle_roads.store(0, std::memory_order_relaxed);
  return {entry, entry->envelope.get()};
}

void EnvelopeCache::Inherit(const Road& road, const EnvelopeCache& earlier) {
  std::vector<std::shared_ptr<Entry>> inherited;
  {
    const absl::MutexLock lock(&earlier.mutex_);
    inherited = earlier.entries_;
  }
  for (const std::shared_ptr<Entry>& entry : inherited) {
    const int idle_roads = entry->idle_roads.load(std::memory_order_relaxed) + 1;
    const absl::StatusOr<Way> way = Way::Along(road, entry->profile.route);
    if (way.ok() && idle_roads <= kMaxIdleRoads)
      Built(*way, entry->profile)->idle_roads = idle_roads;
  }
}

}  // namespace trackd
