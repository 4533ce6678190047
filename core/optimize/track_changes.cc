// What the edits between two revisions mean to the optimiser: whether a result that was computed
// from the earlier one still holds, and where a line has to be redone.
#include "core/base/errors.h"
#include "core/optimize/optimizer.h"

namespace trackd {
namespace {

// All of an interface that a line depends on, or that writing one changes.
Interface Essence(Interface iface) {
  iface.hidden = false;
  iface.attributes = {};
  for (Node& node : iface.nodes) {
    node.hidden = false;
    node.attributes = {};
  }
  return iface;
}

Path Essence(const Path& path) {
  return {.closed = path.closed,
          .speed_limit_mps = path.speed_limit_mps,
          .ai_avoid = path.ai_avoid,
          .from = path.from,
          .rejoin = path.rejoin};
}

Zone Essence(Zone zone) {
  zone.name = zone.layer = {};
  return zone;
}

// The zones of `track` that `other` lacks, or has otherwise.
std::vector<Zone> ZonesNotIn(const Track& track, const Track& other) {
  std::vector<Zone> zones;
  if (track.zones().data() == other.zones().data()) return zones;
  for (const Zone& zone : track.zones()) {
    const absl::StatusOr<const Zone*> same = other.GetZone(zone.id);
    if (!same.ok() || Essence(**same) != Essence(zone)) zones.push_back(zone);
  }
  return zones;
}

bool VehicleDiffers(std::string_view name, const Workspace& then, const Workspace& now) {
  return FindVehicle(name, then.vehicles).value_or(Vehicle()) !=
         FindVehicle(name, now.vehicles).value_or(Vehicle());
}

void AddInterfacesOf(const Track& track, const Zone& zone, std::vector<InterfaceId>& ids) {
  const Link* link = track.interfaces().Find(zone.first);
  const InterfaceId start = track.paths().at(link->path).first;
  for (size_t left = track.interfaces().size(); left > 0; --left) {
    CheckInterruptionSometimes();
    ids.push_back(link->iface.id);
    link = track.interfaces().Find(link->next != kNoInterface ? link->next : start);
    if (link->iface.id == zone.last) break;
  }
  ids.push_back(zone.last);
}

}  // namespace

absl::Status CheckStillFits(const Optimized& optimized, const Track& then, const Track& now) {
  const auto conflict = [](const char* kind, std::uint64_t id) {
    return Error(reason::kConflict, "{} {} was changed while the line was optimised; run it again",
                 kind, id);
  };
  if (now.weather_grip() != then.weather_grip())
    return Error(reason::kConflict,
                 "the weather was changed while the line was optimised; run it again");
  for (const PathId id : optimized.read) {
    const Track::Chain& was = then.paths().at(id);
    const auto is = now.paths().find(id);
    if (is == now.paths().end() || is->second.first != was.first || is->second.last != was.last ||
        Essence(is->second.path) != Essence(was.path))
      return conflict("path", Number(id));
  }
  // A new junction fixes the node that it joins.
  for (const Path& path : now.ChangeFrom(then).paths) {
    const auto was = then.paths().find(path.id);
    const Path old = was != then.paths().end() ? was->second.path : Path();
    for (const auto& [end, old_end] : {std::pair(path.from, old.from), {path.rejoin, old.rejoin}}) {
      const Link* joined = now.interfaces().Find(end);
      if (joined != nullptr && optimized.read.contains(joined->path) &&
          (end != old_end || path.ai_avoid != old.ai_avoid))
        return conflict("path", Number(path.id));
    }
  }
  const TrackChange change = then.ChangeFrom(now);
  for (const Link& was : change.links) {
    const Link* is = now.interfaces().Find(was.iface.id);
    if (optimized.read.contains(was.path) &&
        (is == nullptr || is->previous != was.previous || Essence(is->iface) != Essence(was.iface)))
      return conflict("interface", Number(was.iface.id));
  }
  for (const auto& [track, other] : {std::pair(&then, &now), {&now, &then}}) {
    for (const Zone& zone : ZonesNotIn(*track, *other)) {
      if (optimized.read.contains(track->interfaces().Find(zone.first)->path))
        return conflict("zone", Number(zone.id));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckStillFits(const Optimized& optimized, std::string_view vehicle,
                            const Workspace& then, const Workspace& now) {
  if (VehicleDiffers(vehicle, then, now))
    return Error(reason::kConflict,
                 "the vehicle was changed while the line was optimised; run it again");
  return CheckStillFits(optimized, then.track, now.track);
}

std::vector<InterfaceId> InterfacesAffected(std::string_view vehicle, const Workspace& then,
                                            const Workspace& now) {
  std::vector<InterfaceId> ids;
  const bool all =
      VehicleDiffers(vehicle, then, now) || now.track.weather_grip() != then.track.weather_grip();
  for (const auto& [id, chain] : now.track.paths()) {
    const auto was = then.track.paths().find(id);
    if (!all && was != then.track.paths().end() && Essence(was->second.path) == Essence(chain.path))
      continue;
    now.track.ForEachIn(chain, [&](const Link& link) { ids.push_back(link.iface.id); });
    ids.insert(ids.end(), {chain.path.from, chain.path.rejoin});
  }
  const TrackChange change = now.track.ChangeFrom(then.track);
  for (const Link& is : change.links) {
    const Link* was = then.track.interfaces().Find(is.iface.id);
    if (was == nullptr || was->previous != is.previous || Essence(was->iface) != Essence(is.iface))
      ids.push_back(is.iface.id);
  }
  for (const InterfaceId id : change.deleted_interfaces)
    ids.push_back(then.track.interfaces().Find(id)->previous);
  for (const auto& [track, other] :
       {std::pair(&then.track, &now.track), {&now.track, &then.track}}) {
    for (const Zone& zone : ZonesNotIn(*track, *other)) AddInterfacesOf(*track, zone, ids);
  }
  std::erase_if(ids, [&](InterfaceId id) { return now.track.interfaces().Find(id) == nullptr; });
  return ids;
}

}  // namespace trackd
