#include "core/track/model/track.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/track/model/attributes.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

const Zone* FindZone(std::span<const Zone> zones, ZoneId id) {
  const auto found = std::ranges::lower_bound(zones, id, {}, &Zone::id);
  return found != zones.end() && found->id == id ? &*found : nullptr;
}

absl::Status CheckAllZones(const Track& track) {
  RETURN_IF_ERROR(CheckZoneCount(track.zones().size()));
  InterfaceOrder order(track);
  ZoneId previous = kNoZone;
  for (const Zone& zone : track.zones()) {
    if (zone.id <= std::exchange(previous, zone.id) || Number(zone.id) >= track.next_ids().zone)
      return Invalid("zone {} was never created, or is listed out of order", Number(zone.id));
    RETURN_IF_ERROR(CheckZoneOnTrack(zone, track, order));
  }
  return CheckZoneCounts(track);
}

}  // namespace

absl::StatusOr<const Zone*> Track::GetZone(ZoneId id) const {
  if (const Zone* zone = FindZone(zones(), id)) return zone;
  return Error(reason::kUnknownZone, "the track has no zone {}", Number(id));
}

void Track::WriteZones(std::span<const Zone> written, std::span<const ZoneId> erased) {
  if (written.empty() && erased.empty()) return;
  std::vector<Zone> all;
  all.reserve(written.size() + zones().size());
  std::ranges::set_union(written, zones(), std::back_inserter(all), {}, &Zone::id, &Zone::id);
  std::erase_if(all, [&](const Zone& zone) { return std::ranges::binary_search(erased, zone.id); });
  zones_ = all.empty() ? decltype(zones_)() : Shared(std::move(all));
}

absl::Status Track::CheckZoneAndEnds(const Zone& zone) const {
  RETURN_IF_ERROR(CheckZone(zone));
  const std::string context = fmt::format("zone {}", Number(zone.id));
  const absl::StatusOr<const Link*> first = GetLink(zone.first);
  const absl::StatusOr<const Link*> last = GetLink(zone.last);
  RETURN_IF_ERROR(Within(context, first.ok() ? last.status() : first.status()));
  if ((*first)->path == (*last)->path) return absl::OkStatus();
  return Invalid("{}: interfaces {} and {} are on different paths; a zone lies on one", context,
                 Number(zone.first), Number(zone.last));
}

absl::StatusOr<const Track::Chain*> Track::GetPath(PathId id) const {
  const auto found = paths_.find(id);
  if (found != paths_.end()) return &found->second;
  return Error(reason::kUnknownPath, "path {} does not exist; read the track for current ids",
               Number(id));
}

absl::StatusOr<const Link*> Track::GetLink(InterfaceId id) const {
  if (const Link* link = interfaces_.Find(id)) return link;
  return Error(reason::kUnknownInterface,
               "interface {} does not exist; read the track for current ids", Number(id));
}

const Interface* Track::Before(const Link& link) const {
  const Chain& chain = paths_.at(link.path);
  const InterfaceId beyond = chain.path.closed ? chain.last : chain.path.from;
  const Link* before = interfaces_.Find(link.previous != kNoInterface ? link.previous : beyond);
  return before != nullptr && before != &link ? &before->iface : nullptr;
}

const Interface* Track::After(const Link& link) const {
  const Chain& chain = paths_.at(link.path);
  const InterfaceId beyond = chain.path.closed ? chain.first : chain.path.rejoin;
  const Link* after = interfaces_.Find(link.next != kNoInterface ? link.next : beyond);
  return after != nullptr && after != &link ? &after->iface : nullptr;
}

void Track::ReserveIds(const NextIds& ids) {
  next_ids_ = {std::max(next_ids_.path, ids.path), std::max(next_ids_.iface, ids.iface),
               std::max(next_ids_.zone, ids.zone)};
}

void Track::Join(PathId path, InterfaceId previous, InterfaceId next) {
  Chain& chain = paths_.at(path);
  (previous != kNoInterface ? interfaces_.Write(previous).next : chain.first) = next;
  (next != kNoInterface ? interfaces_.Write(next).previous : chain.last) = previous;
}

void Track::Insert(PathId path, InterfaceId previous, Interface iface) {
  const InterfaceId id = iface.id;
  const Link* before = interfaces_.Find(previous);
  const InterfaceId next = before != nullptr ? before->next : paths_.at(path).first;
  attribute_bytes_ += AttributeBytes(iface);
  interfaces_.Write(id) = {std::move(iface), path};
  Join(path, previous, id);
  Join(path, id, next);
}

void Track::Replace(Interface iface) {
  Link& link = interfaces_.Write(iface.id);
  attribute_bytes_ += AttributeBytes(iface) - AttributeBytes(link.iface);
  link.iface = std::move(iface);
}

void Track::Erase(InterfaceId id) {
  const Link& link = interfaces_.Write(id);
  attribute_bytes_ -= AttributeBytes(link.iface);
  Join(link.path, link.previous, link.next);
  interfaces_.Erase(id);
}

void Track::StampChanges(const Track& before, std::uint64_t revision) {
  std::vector<std::pair<InterfaceId, std::uint64_t>> stamps;
  InterfaceTable::Compare(before.interfaces_, interfaces_, [&](const Link* was, const Link* is) {
    if (is == nullptr) return;
    stamps.emplace_back(is->iface.id,
                        was != nullptr && was->iface == is->iface ? was->revision : revision);
  });
  for (const auto& [id, stamp] : stamps) interfaces_.Write(id).revision = stamp;
}

TrackChange Track::ChangeFrom(const Track& before) const {
  TrackChange change;
  if (pose_ != before.pose_) change.pose = pose_;
  if (next_ids_ != before.next_ids_) change.next_ids = next_ids_;
  auto old = before.paths_.begin();
  for (const auto& [id, chain] : paths_) {
    for (; old != before.paths_.end() && old->first < id; ++old)
      change.deleted_paths.push_back(old->first);
    const bool is_new = old == before.paths_.end() || old->first != id;
    if (is_new || (old++)->second.path != chain.path) change.paths.push_back(chain.path);
  }
  for (; old != before.paths_.end(); ++old) change.deleted_paths.push_back(old->first);
  InterfaceTable::Compare(before.interfaces_, interfaces_, [&](const Link* was, const Link* is) {
    if (is == nullptr) {
      change.deleted_interfaces.push_back(was->iface.id);
    } else if (was == nullptr || was->previous != is->previous || was->path != is->path ||
               was->iface != is->iface) {
      change.links.push_back({is->iface, is->path, is->previous, kNoInterface, is->revision});
    }
  });
  if (weather_grip_ != before.weather_grip_) change.weather_grip = weather_grip_;
  if (zones_ != before.zones_) {
    for (const Zone& zone : zones()) {
      const Zone* was = FindZone(before.zones(), zone.id);
      if (was == nullptr || *was != zone) change.zones.push_back(zone);
    }
    for (const Zone& was : before.zones()) {
      if (FindZone(zones(), was.id) == nullptr) change.deleted_zones.push_back(was.id);
    }
  }
  return change;
}

void Track::Apply(const TrackChange& change) {
  pose_ = change.pose.value_or(pose_);
  next_ids_ = change.next_ids.value_or(next_ids_);
  weather_grip_ = change.weather_grip.value_or(weather_grip_);
  WriteZones(change.zones, change.deleted_zones);
  for (const Path& path : change.paths) PutPath(path);

  // Everything that changes is cut loose from what preceded it, written, and joined on again.
  std::vector<InterfaceId> possible_ends;
  const auto cut_loose = [&](InterfaceId id) {
    const Link* link = interfaces_.Find(id);
    if (link == nullptr) return;
    Chain& chain = paths_[link->path];
    if (chain.first == id) chain.first = kNoInterface;
    if (chain.last == id) chain.last = kNoInterface;
    const InterfaceId previous = link->previous;
    if (interfaces_.Find(previous) == nullptr) return;
    interfaces_.Write(previous).next = kNoInterface;
    possible_ends.push_back(previous);
  };
  for (const Link& link : change.links) cut_loose(link.iface.id);
  for (const InterfaceId id : change.deleted_interfaces) cut_loose(id);
  for (const InterfaceId id : change.deleted_interfaces) {
    if (const Link* link = interfaces_.Find(id)) attribute_bytes_ -= AttributeBytes(link->iface);
    interfaces_.Erase(id);
  }
  for (const Link& link : change.links) {
    Link& stored = interfaces_.Write(link.iface.id);
    attribute_bytes_ += AttributeBytes(link.iface) - AttributeBytes(stored.iface);
    stored = {link.iface, link.path, link.previous, stored.next, link.revision};
    possible_ends.push_back(link.iface.id);
  }
  for (const Link& link : change.links) {
    (link.previous != kNoInterface ? interfaces_.Write(link.previous).next
                                   : paths_[link.path].first) = link.iface.id;
  }
  for (const InterfaceId id : possible_ends) {
    const Link* link = interfaces_.Find(id);
    if (link != nullptr && link->next == kNoInterface) paths_[link->path].last = id;
  }
  for (const PathId id : change.deleted_paths) ErasePath(id);
}

absl::Status Track::CheckPathAndJunctions(const Path& path) const {
  RETURN_IF_ERROR(CheckPath(path));
  for (const auto& [field, id] : {std::pair("from", path.from), std::pair("rejoin", path.rejoin)}) {
    if (id == kNoInterface) continue;
    const std::string context = fmt::format("path {}: {}", Number(path.id), field);
    const absl::StatusOr<const Link*> link = GetLink(id);
    if (!link.ok()) return Within(context, link.status());
    if ((*link)->path == path.id) {
      return Invalid("{} is interface {}, its own; it must be on another path", context,
                     Number(id));
    }
    if (path.id == paths_.begin()->first) {
      return Invalid("{} is set, but the main path cannot be a branch; clear it", context);
    }
  }
  return absl::OkStatus();
}

absl::Status Track::Check() const {
  RETURN_IF_ERROR(CheckPoint("pose.position", pose_.position));
  RETURN_IF_ERROR(CheckRotation("pose.rotation", pose_.rotation));
  size_t reached = 0;
  for (const auto& [id, chain] : paths_) {
    if (id == kNoPath || id != chain.path.id || Number(id) >= next_ids_.path) {
      return Invalid("path {} was never created", Number(id));
    }
    RETURN_IF_ERROR(CheckPathAndJunctions(chain.path));
    InterfaceId previous = kNoInterface;
    for (InterfaceId at = chain.first; at != kNoInterface; ++reached) {
      ASSIGN_OR_RETURN(const Link* link, GetLink(at));
      if (link->path != id || link->previous != previous || Number(at) >= next_ids_.iface) {
        return Invalid("interface {} is out of place in path {}", Number(at), Number(id));
      }
      RETURN_IF_ERROR(CheckInterface(link->iface));
      previous = std::exchange(at, link->next);
    }
    if (previous != chain.last) return Invalid("path {} is broken in two", Number(id));
  }
  if (reached != interfaces_.size())
    return Invalid("{} interfaces are on no path", interfaces_.size() - reached);
  RETURN_IF_ERROR(CheckWeatherGrip(weather_grip_));
  return CheckAllZones(*this);
}

}  // namespace trackd
