// Edits of the zones and the weather.
#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/track/edit/draft.h"

namespace trackd {
namespace {

absl::Status CheckZoneCount(size_t count) {
  if (count <= kMaxZones) return absl::OkStatus();
  return Error(reason::kLimitExceeded, "the track would have {} zones; the most is {}", count,
               kMaxZones);
}

}  // namespace

Draft::Result Draft::WriteZone(Zone zone, const ZonePatch& patch) {
  for (const auto& [ref, end] :
       {std::pair(&patch.first, &zone.first), std::pair(&patch.last, &zone.last)}) {
    if (!*ref) continue;
    ASSIGN_OR_RETURN(const Link* link, Find(**ref));
    *end = link->interface.id;
  }
  zone.name = patch.name.value_or(zone.name);
  zone.kind = patch.kind.value_or(zone.kind);
  zone.from_t = patch.from_t.value_or(zone.from_t);
  zone.to_t = patch.to_t.value_or(zone.to_t);
  zone.grip = patch.grip.value_or(zone.grip);
  RETURN_IF_ERROR(track().CheckZoneAndEnds(zone));
  track().WriteZones({&zone, 1});
  return EditResult{.zone = zone.id};
}

Draft::Result Draft::Apply(const CreateZone& edit) {
  if (!edit.fields.first || !edit.fields.last)
    return Invalid("a new zone needs first_interface and last_interface");
  RETURN_IF_ERROR(CheckZoneCount(track().zones().size() + 1));
  return WriteZone({.id = track().NewZoneId()}, edit.fields);
}

Draft::Result Draft::Apply(const UpdateZone& edit) {
  ASSIGN_OR_RETURN(const Zone* zone, track().GetZone(edit.id));
  return WriteZone(*zone, edit.fields);
}

Draft::Result Draft::Apply(const DeleteZone& edit) {
  RETURN_IF_ERROR(track().GetZone(edit.id).status());
  track().WriteZones({}, {&edit.id, 1});
  return EditResult{.zone = edit.id};
}

Draft::Result Draft::Apply(const SetWeather& edit) {
  RETURN_IF_ERROR(CheckRange("the weather's grip", edit.grip, kLeastGrip, kMostGrip));
  track().SetWeatherGrip(edit.grip);
  return EditResult{};
}

Draft::Result Draft::Apply(const WriteSurfaces& edit) {
  for (const auto& [id, edges] : edit.edges) {
    ASSIGN_OR_RETURN(const Link* link, track().GetLink(id));
    Interface interface = link->interface;
    interface.SetEdges(edges);
    RETURN_IF_ERROR(CheckInterface(interface));
    track().Replace(std::move(interface));
  }
  std::vector<Zone> zones = edit.new_zones;
  for (Zone& zone : zones) {
    zone.id = track().NewZoneId();
    RETURN_IF_ERROR(track().CheckZoneAndEnds(zone));
  }
  track().WriteZones(zones, edit.deleted_zones);
  RETURN_IF_ERROR(CheckZoneCount(track().zones().size()));
  return EditResult{};
}

}  // namespace trackd
