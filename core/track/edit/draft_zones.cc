// Edits of the zones and the weather, and how zones follow the edits of their interfaces.
#include "core/base/errors.h"
#include "core/track/edit/draft.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

// Deleting `link` joins its two steps into one. This gives `zone` that step if it covered at least
// 40% of it, so that two zones that met there leave no gap, and evenly spaced interfaces favour
// neither by a rounding. The result is unset if nothing is left.
std::optional<Zone> WithoutEnd(Zone zone, const Link& link, const Link* before, const Link* after) {
  constexpr double kLeastShare = 0.4;
  const auto takes_step = [&](const Link* inside, const Link* outside) {
    if (inside == nullptr || outside == nullptr) return false;
    const double inside_m = Distance(link.iface.position, inside->iface.position);
    const double outside_m = Distance(link.iface.position, outside->iface.position);
    return inside_m >= kLeastShare * (inside_m + outside_m);
  };
  const bool starts_here = zone.first == link.iface.id;
  const Link* inside = starts_here ? after : before;
  const Link* outside = starts_here ? before : after;
  if (inside == nullptr) return std::nullopt;
  if (zone.first == zone.last) {
    zone.first = zone.last = inside->iface.id;
    return zone;
  }
  const bool grows = takes_step(inside, outside);
  (starts_here ? zone.first : zone.last) = (grows ? outside : inside)->iface.id;
  return grows || zone.first != zone.last ? std::optional(zone) : std::nullopt;
}

}  // namespace

absl::Status Draft::MoveZonesOff(const Link& link, InterfaceId before, InterfaceId after) {
  const std::vector<Zone> zones = zones_.WithEnd(link.iface.id);
  for (const Zone& zone : zones) {
    if (const std::optional<Zone> moved = WithoutEnd(zone, link, track().interfaces().Find(before),
                                                     track().interfaces().Find(after))) {
      zones_.Put(*moved);
    } else {
      zones_.Erase(zone.id);
    }
  }
  return CountWork(zones.size());
}

absl::StatusOr<std::vector<Zone>> Draft::ZonesOn(PathId path) {
  std::vector<Zone> zones;
  if (zones_.size() == 0) return zones;
  size_t visited = 0;
  track().ForEachIn(track().paths().at(path), [&](const Link& link) {
    ++visited;
    for (Zone& zone : zones_.WithEnd(link.iface.id)) {
      if (zone.first == link.iface.id) zones.push_back(std::move(zone));
    }
  });
  RETURN_IF_ERROR(CountWork(visited / kMeasuredAsWork + zones.size()));
  return zones;
}

absl::Status Draft::CutZonesAtStartLine(PathId path) {
  ASSIGN_OR_RETURN(const std::vector<Zone> zones, ZonesOn(path));
  for (const Zone& zone : zones) {
    if (order_.Precedes(zone.first, zone.last)) continue;
    zones_.Erase(zone.id);
    for (const Zone& piece : CutAtStartLine(zone, track())) zones_.Put(piece);
  }
  return CountWork(order_.TakeVisits() / kMeasuredAsWork);
}

Draft::Result Draft::WriteZone(Zone zone, const ZonePatch& patch) {
  for (const auto& [ref, end] :
       {std::pair(&patch.first, &zone.first), std::pair(&patch.last, &zone.last)}) {
    if (!*ref) continue;
    ASSIGN_OR_RETURN(const Link* link, Find(**ref));
    *end = link->iface.id;
  }
  zone.name = patch.name.value_or(zone.name);
  zone.kind = patch.kind.value_or(zone.kind);
  zone.from_t = patch.from_t.value_or(zone.from_t);
  zone.to_t = patch.to_t.value_or(zone.to_t);
  zone.grip = patch.grip.value_or(zone.grip);
  RETURN_IF_ERROR(CheckZoneOnTrack(zone, track(), order_));
  if (zone.kind != Zone::Kind::kSurface && patch.grip.value_or(1) != 1)
    return Invalid("zone {}: only a surface has a grip; add a second zone for it", Number(zone.id));
  RETURN_IF_ERROR(CountWork(order_.TakeVisits() / kMeasuredAsWork));
  zones_.Put(zone);
  return EditResult{.path = track().interfaces().Find(zone.first)->path, .zone = zone.id};
}

Draft::Result Draft::Apply(const CreateZone& edit) {
  if (!edit.fields.first || !edit.fields.last)
    return Invalid("a new zone needs first_interface and last_interface");
  RETURN_IF_ERROR(CheckZoneCount(zones_.size() + 1));
  return WriteZone({.id = track().NewZoneId()}, edit.fields);
}

Draft::Result Draft::Apply(const UpdateZone& edit) {
  ASSIGN_OR_RETURN(const Zone* zone, zones_.Get(edit.id));
  return WriteZone(*zone, edit.fields);
}

Draft::Result Draft::Apply(const DeleteZone& edit) {
  RETURN_IF_ERROR(zones_.Get(edit.id).status());
  zones_.Erase(edit.id);
  return EditResult{.zone = edit.id};
}

Draft::Result Draft::Apply(const SetWeather& edit) {
  RETURN_IF_ERROR(CheckWeatherGrip(edit.grip));
  track().SetWeatherGrip(edit.grip);
  return EditResult{};
}

}  // namespace trackd
