// Edits of paths, and of the track as a whole.
#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/track/edit/draft.h"

namespace trackd {
namespace {

// The edit's track, with each id that its file did not name moved past those in `used`.
Track Renumbered(const ReplaceTrack& edit, const NextIds& used) {
  const auto renumber = []<typename Id>(Id id, std::uint64_t named, std::uint64_t next) {
    return Number(id) < named ? id : Id{Number(id) - named + std::max(named, next)};
  };
  const auto path_id = [&](PathId id) { return renumber(id, edit.named_ids.path, used.path); };
  const auto interface_id = [&](InterfaceId id) {
    return renumber(id, edit.named_ids.iface, used.iface);
  };
  const auto zone_id = [&](ZoneId id) { return renumber(id, edit.named_ids.zone, used.zone); };
  Track result;
  result.ReserveIds(used);
  result.SetPose(edit.track.pose());
  result.ReserveIds({Number(path_id(PathId{edit.track.next_ids().path})),
                     Number(interface_id(InterfaceId{edit.track.next_ids().iface})),
                     Number(zone_id(ZoneId{edit.track.next_ids().zone}))});
  for (const auto& [id, chain] : edit.track.paths()) {
    Path path = chain.path;
    path.id = path_id(path.id);
    path.from = interface_id(path.from);
    path.rejoin = interface_id(path.rejoin);
    result.PutPath(path);
    edit.track.ForEachIn(chain, [&](const Link& link) {
      Interface iface = link.iface;
      iface.id = interface_id(iface.id);
      result.Insert(path.id, interface_id(link.previous), std::move(iface));
    });
  }
  std::vector<Zone> zones(edit.track.zones().begin(), edit.track.zones().end());
  for (Zone& zone : zones) {
    zone.id = zone_id(zone.id);
    zone.first = interface_id(zone.first);
    zone.last = interface_id(zone.last);
  }
  result.WriteZones(zones);
  return result;
}

// A switch leads one way, so setting it to `path` takes it from the other branches that meet there.
absl::Status SetSwitch(Track& track, Path& path, const char* end, std::optional<bool> set,
                       InterfaceId Path::* junction, bool Path::* switched) {
  path.*switched = set.value_or(path.*switched) && path.*junction != kNoInterface;
  if (!set.value_or(false)) return absl::OkStatus();
  if (path.*junction == kNoInterface) {
    return Invalid("path {} has no {}_interface, so there is no switch to set", Number(path.id),
                   end);
  }
  for (const auto& [id, chain] : track.paths()) {
    if (id == path.id || chain.path.*junction != path.*junction || !(chain.path.*switched))
      continue;
    Path other = chain.path;
    other.*switched = false;
    track.PutPath(other);
  }
  return absl::OkStatus();
}

}  // namespace

Draft::Result Draft::WritePath(Path path, const PathPatch& patch) {
  const bool was_closed = path.closed;
  path.name = patch.name.value_or(path.name);
  path.closed = patch.closed.value_or(path.closed);
  path.speed_limit_mps = patch.speed_limit_mps.value_or(path.speed_limit_mps);
  path.ai_avoid = patch.ai_avoid.value_or(path.ai_avoid);
  path.two_way = patch.two_way.value_or(path.two_way);
  const auto join = [&](const std::optional<InterfaceRef>& ref, InterfaceId& end) -> absl::Status {
    if (!ref) return absl::OkStatus();
    end = kNoInterface;
    if (*ref == InterfaceRef(kNoInterface)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Link* link, Find(*ref));
    end = link->iface.id;
    return absl::OkStatus();
  };
  if (patch.from_switched.value_or(false) || patch.rejoin_switched.value_or(false))
    RETURN_IF_ERROR(CountWork(track().paths().size() / kPathsAsWork));
  RETURN_IF_ERROR(Within("from", join(patch.from, path.from)));
  RETURN_IF_ERROR(Within("rejoin", join(patch.rejoin, path.rejoin)));
  RETURN_IF_ERROR(
      SetSwitch(track(), path, "from", patch.from_switched, &Path::from, &Path::from_switched));
  RETURN_IF_ERROR(SetSwitch(track(), path, "rejoin", patch.rejoin_switched, &Path::rejoin,
                            &Path::rejoin_switched));
  track().PutPath(path);
  RETURN_IF_ERROR(track().CheckPathAndJunctions(path));
  if (was_closed && !path.closed) RETURN_IF_ERROR(CutZonesAtStartLine(path.id));
  return EditResult{.path = path.id};
}

Draft::Result Draft::Apply(const CreatePath& edit) {
  RETURN_IF_ERROR(CheckRoom(track().paths().size() + 1, 0));
  const Path path{.id = track().NewPathId(), .name = track().paths().empty() ? "main" : ""};
  RETURN_IF_ERROR(NameTemporarily(edit.temp_id, path.id));
  return WritePath(path, edit.fields);
}

Draft::Result Draft::Apply(const UpdatePath& edit) {
  ASSIGN_OR_RETURN(const Track::Chain* chain, Find(edit.path));
  return WritePath(chain->path, edit.fields);
}

Draft::Result Draft::Apply(const DeletePath& edit) {
  ASSIGN_OR_RETURN(const Track::Chain* chain, Find(edit.path));
  const PathId id = chain->path.id;
  if (id == track().paths().begin()->first && track().paths().size() > 1) {
    return Error(reason::kPathInUse, "path {} is the main path; delete the other paths first",
                 Number(id));
  }
  RETURN_IF_ERROR(CountWork(track().paths().size() / kPathsAsWork));
  ASSIGN_OR_RETURN(const std::vector<Zone> zones, ZonesOn(id));
  for (const Zone& zone : zones) zones_.Erase(zone.id);
  absl::flat_hash_set<InterfaceId> erased;
  while (chain->last != kNoInterface) {
    erased.insert(chain->last);
    track().Erase(chain->last);
  }
  track().ErasePath(id);
  for (const auto& [other_id, other] : track().paths()) {
    if (!erased.contains(other.path.from) && !erased.contains(other.path.rejoin)) continue;
    Path path = other.path;
    if (erased.contains(path.from)) path.from = kNoInterface;
    if (erased.contains(path.rejoin)) path.rejoin = kNoInterface;
    track().PutPath(path);
  }
  return EditResult{.path = id};
}

Draft::Result Draft::Apply(const SetTrackPose& edit) {
  RETURN_IF_ERROR(CheckPoint("position", edit.pose.position));
  RETURN_IF_ERROR(CheckRotation("rotation", edit.pose.rotation));
  track().SetPose({edit.pose.position, Normalized(edit.pose.rotation)});
  return EditResult{};
}

Draft::Result Draft::Apply(const ReplaceTrack& edit) {
  RETURN_IF_ERROR(CheckRoom(edit.track.paths().size(), edit.track.interfaces().size()));
  RETURN_IF_ERROR(CheckAttributeRoom(track().attribute_bytes(), edit.track.attribute_bytes()));
  RETURN_IF_ERROR(edit.track.Check());
  const SetWeather weather{edit.weather_grip.value_or(track().weather_grip())};
  ReleaseTrack();
  track() = Renumbered(edit, track().next_ids());
  RETURN_IF_ERROR(Apply(weather).status());
  if (edit.settings) RETURN_IF_ERROR(Adopt(*edit.settings));
  for (const auto& [name, vehicle] : edit.vehicles) RETURN_IF_ERROR(Store(name, vehicle));
  return EditResult{};
}

}  // namespace trackd
