#include "core/track/edit/zone_draft.h"

#include <algorithm>

#include "core/base/errors.h"

namespace trackd {

const Zone* ZoneDraft::Find(ZoneId id) const {
  if (const auto changed = changed_.find(id); changed != changed_.end()) {
    const std::optional<Zone>& zone = changed->second;
    return zone ? &*zone : nullptr;
  }
  const auto stored = std::ranges::lower_bound(track_.zones(), id, {}, &Zone::id);
  return stored != track_.zones().end() && stored->id == id ? &*stored : nullptr;
}

absl::StatusOr<const Zone*> ZoneDraft::Get(ZoneId id) const {
  if (const Zone* zone = Find(id)) return zone;
  return Error(reason::kUnknownZone, "zone {} does not exist; read the track for current ids",
               Number(id));
}

void ZoneDraft::NoteEnds(const Zone& zone) {
  if (!by_end_) return;
  for (const InterfaceId end : {zone.first, zone.last}) (*by_end_)[end].push_back(zone.id);
}

std::vector<Zone> ZoneDraft::WithEnd(InterfaceId iface) {
  if (size() == 0) return {};
  if (!by_end_) {
    by_end_.emplace();
    for (const Zone& zone : track_.zones()) NoteEnds(zone);
    for (const auto& [id, zone] : changed_) {
      if (zone) NoteEnds(*zone);
    }
  }
  const auto listed = by_end_->find(iface);
  if (listed == by_end_->end()) return {};
  std::vector<ZoneId> ids(listed->second.begin(), listed->second.end());
  listed->second.clear();
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<Zone> zones;
  for (const ZoneId id : ids) {
    const Zone* zone = Find(id);
    if (zone == nullptr || (zone->first != iface && zone->last != iface)) continue;
    zones.push_back(*zone);
    listed->second.push_back(id);
  }
  return zones;
}

void ZoneDraft::Put(const Zone& zone) {
  if (Find(zone.id) == nullptr) ++created_;
  NoteEnds(zone);
  changed_[zone.id] = zone;
}

void ZoneDraft::Erase(ZoneId id) {
  ++erased_;
  changed_[id] = std::nullopt;
}

void ZoneDraft::Flush() {
  std::vector<Zone> written;
  std::vector<ZoneId> erased;
  for (auto& [id, zone] : changed_) {
    if (zone) {
      written.push_back(*std::move(zone));
    } else {
      erased.push_back(id);
    }
  }
  track_.WriteZones(written, erased);
  changed_.clear();
  created_ = erased_ = 0;
  by_end_.reset();
}

}  // namespace trackd
