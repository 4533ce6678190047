#include "core/track/history/revert.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/interruption.h"
#include "core/track/history/field_merge.h"
#include "core/track/history/zone_revert.h"

namespace trackd {
namespace {

using Links = absl::flat_hash_map<InterfaceId, const Link*>;
using Paths = absl::flat_hash_map<PathId, const Path*>;

// The links that `change` really writes, which `opposite` writes too or deletes. The rest are only
// there to say where its zones lay: see AddZoneEnds().
Links ChangedLinks(const TrackChange& change, const TrackChange& opposite) {
  Links by_id;
  for (const Link& link : change.links) {
    const InterfaceId id = link.iface.id;
    if (change.zones.empty() || std::ranges::binary_search(opposite.deleted_interfaces, id) ||
        std::ranges::binary_search(opposite.links, id, {},
                                   [](const Link& one) { return one.iface.id; }))
      by_id[id] = &link;
  }
  return by_id;
}

Paths ById(const std::vector<Path>& paths) {
  Paths by_id;
  for (const Path& path : paths) by_id[path.id] = &path;
  return by_id;
}

// An id in `after` alone was created by the commit, and one in `before` alone was deleted by it.
class TrackReverter {
 public:
  TrackReverter(const Revert& edit, Track& track, std::vector<Skipped>& skipped)
      : done_(edit.done.track), inverse_(edit.inverse.track), track_(track), skipped_(skipped) {}

  void Run() {
    Pose pose = track_.pose();
    if (inverse_.pose && !MergeWhole(*inverse_.pose, done_.pose.value_or(pose), pose))
      skipped_.push_back({.field = "pose"});
    double weather = track_.weather_grip();
    if (inverse_.weather_grip &&
        !MergeWhole(*inverse_.weather_grip, done_.weather_grip.value_or(weather), weather))
      skipped_.push_back({.field = "weather_grip"});
    if (Reordered() || (!done_.deleted_paths.empty() && !inverse_.deleted_paths.empty())) {
      if (!RewindWhole()) skipped_.push_back({.field = "paths"});
    } else {
      const std::vector<PathId> loops = LoopsThatMayOpen();
      RevivePaths();
      ReviveInterfaces();
      MergeInterfaces();
      MergePaths();
      RevertZones(done_, inverse_, nullptr, track_, skipped_);
      DeleteCreatedInterfaces();
      CutZonesOfOpened(loops, track_);
      DeleteCreatedPaths();
      ClearBrokenJunctions();
    }
    track_.SetPose(pose);
    track_.SetWeatherGrip(weather);
  }

 private:
  const Link* Now(InterfaceId id) const { return track_.interfaces().Find(id); }

  std::vector<PathId> LoopsThatMayOpen() const {
    std::vector<PathId> loops;
    for (const Path& was : inverse_.paths) {
      const auto now = track_.paths().find(was.id);
      if (!was.closed && now != track_.paths().end() && now->second.path.closed)
        loops.push_back(was.id);
    }
    return loops;
  }

  // Whether interfaces that the commit kept changed places, as an import or a restore can make
  // them.
  bool Reordered() const {
    const auto kept_before = [](const Link* link, const Links& side, const Links& other) {
      InterfaceId id = link->previous;
      while (side.contains(id) && !other.contains(id)) id = side.at(id)->previous;
      return id;
    };
    return std::any_of(inverse_.links.begin(), inverse_.links.end(), [&](const Link& was) {
      const auto made = after_.find(was.iface.id);
      return made != after_.end() &&
             (made->second->path != was.path ||
              kept_before(&was, before_, after_) != kept_before(made->second, after_, before_));
    });
  }

  // Half of one layout and half of another is no track. So a commit that reordered interfaces or
  // replaced paths goes back whole, or, if that would lose someone's work, not at all.
  bool RewindWhole() {
    for (const Link& made : done_.links) {
      if (!after_.contains(made.iface.id)) continue;
      const Link* now = Now(made.iface.id);
      if (now == nullptr || now->previous != made.previous || now->path != made.path) return false;
      if (!before_.contains(made.iface.id) && now->iface != made.iface) return false;
    }
    for (const Path& made : done_.paths) {
      if (!track_.paths().contains(made.id) || track_.paths().at(made.id).path != made)
        return false;
    }
    TrackChange back = inverse_;
    back.zones.clear();
    back.deleted_zones.clear();
    std::erase_if(back.links, [&](const Link& link) { return !before_.contains(link.iface.id); });
    std::vector<Skipped> kept;
    for (Link& link : back.links) {
      const InterfaceId id = link.iface.id;
      if (!after_.contains(id) && Now(id) != nullptr) return false;
      if (!after_.contains(id)) continue;
      const Interface was = std::exchange(link.iface, Now(id)->iface);
      for (std::string& field : MergeBack(was, after_.at(id)->iface, link.iface))
        kept.push_back({.iface = id, .field = std::move(field)});
    }
    Track rewound = track_;
    rewound.Apply(back);
    rewound.ReserveIds(track_.next_ids());
    RevertZones(done_, inverse_, &track_, rewound, kept);
    CutZonesOfOpened(LoopsThatMayOpen(), rewound);
    if (!rewound.Check().ok()) return false;
    track_ = std::move(rewound);
    skipped_.insert(skipped_.end(), kept.begin(), kept.end());
    return true;
  }

  void RevivePaths() {
    for (Path was : inverse_.paths) {
      if (paths_after_.contains(was.id) || track_.paths().contains(was.id)) continue;
      revived_paths_.insert(was.id);
      was.from = was.rejoin = kNoInterface;  // Their interfaces may not be back yet.
      track_.PutPath(was);
    }
  }

  void ReviveInterfaces() {
    const auto gone = [&](InterfaceId id) {
      return before_.contains(id) && !after_.contains(id) && Now(id) == nullptr;
    };
    Links followers;
    for (const Link& was : inverse_.links) {
      if (was.previous != kNoInterface) followers[was.previous] = &was;
    }
    for (const Link& first : inverse_.links) {
      if (!gone(first.iface.id)) continue;
      if (!track_.paths().contains(first.path)) {
        skipped_.push_back({.iface = first.iface.id});
        continue;
      }
      if (gone(first.previous)) continue;
      CheckInterruption();
      // Interfaces that were deleted side by side return together.
      std::vector<const Link*> run;
      const Link* next = &first;
      for (; next != nullptr && gone(next->iface.id); next = followers[next->iface.id])
        run.push_back(next);
      const auto on_path = [&](InterfaceId id) {
        return Now(id) != nullptr && Now(id)->path == first.path;
      };
      InterfaceId previous = on_path(first.previous) ? first.previous : kNoInterface;
      const InterfaceId follower = next != nullptr ? next->iface.id : kNoInterface;
      for (const Link* link : run) {
        // The first may have to look through the whole path. The rest are near it.
        constexpr size_t kNearby = 64;
        const size_t most = link == &first ? track_.interfaces().size() : kNearby;
        track_.Insert(first.path, PlaceFor(*link, previous, follower, most), link->iface);
        previous = link->iface.id;
      }
    }
  }

  // What `was` should follow, from `previous` on and short of `follower`. Those two are next to
  // each other unless someone has edited here; then it takes, of `most` places, the smallest
  // detour.
  InterfaceId PlaceFor(const Link& was, InterfaceId previous, InterfaceId follower,
                       size_t most) const {
    const Vec3& at = was.iface.position;
    InterfaceId best = previous;
    double least_m = kInfinity;
    for (const Link* from = Now(previous); most > 0; --most) {
      const Link* to = Now(from != nullptr ? from->next : track_.paths().at(was.path).first);
      const double detour_m = DetourM(from != nullptr ? &from->iface : nullptr, at,
                                      to != nullptr ? &to->iface : nullptr);
      if (detour_m < least_m) {
        least_m = detour_m;
        best = from != nullptr ? from->iface.id : kNoInterface;
      }
      if (to == nullptr || to->iface.id == follower) break;
      from = to;
    }
    return best;
  }

  void MergeInterfaces() {
    for (const Link& was : inverse_.links) {
      const InterfaceId id = was.iface.id;
      if (!after_.contains(id) || after_.at(id)->iface == was.iface) continue;
      if (Now(id) == nullptr) {
        skipped_.push_back({.iface = id});
        continue;
      }
      Interface merged = Now(id)->iface;
      for (std::string& field : MergeBack(was.iface, after_.at(id)->iface, merged)) {
        skipped_.push_back({.iface = id, .field = std::move(field)});
      }
      track_.Replace(std::move(merged));
    }
  }

  void MergePaths() {
    for (const Path& was : inverse_.paths) {
      if (!track_.paths().contains(was.id)) {
        skipped_.push_back({.path = was.id});
        continue;
      }
      const Path now = track_.paths().at(was.id).path;
      Path merged = revived_paths_.contains(was.id) ? was : now;
      if (paths_after_.contains(was.id)) {
        for (std::string& field : MergeBack(was, *paths_after_.at(was.id), merged))
          skipped_.push_back({.path = was.id, .field = std::move(field)});
      }
      const auto keep_if_gone = [&](InterfaceId& end, InterfaceId current, const char* field) {
        if (end == kNoInterface || Now(end) != nullptr) return;
        end = current;
        skipped_.push_back({.path = was.id, .field = field});
      };
      keep_if_gone(merged.from, now.from, "from_interface");
      keep_if_gone(merged.rejoin, now.rejoin, "rejoin_interface");
      if (track_.CheckPathAndJunctions(merged).ok()) {
        track_.PutPath(merged);
      } else {
        skipped_.push_back({.path = was.id});
      }
    }
  }

  bool IsCreatedAndUnchanged(const Path& now) const {
    return !paths_before_.contains(now.id) && paths_after_.contains(now.id) &&
           *paths_after_.at(now.id) == now;
  }

  void DeleteCreatedInterfaces() {
    if (inverse_.deleted_interfaces.empty()) return;
    absl::flat_hash_set<InterfaceId> joined;
    for (const Zone& zone : track_.zones()) joined.insert({zone.first, zone.last});
    for (const auto& [id, chain] : track_.paths()) {
      if (!IsCreatedAndUnchanged(chain.path)) joined.insert({chain.path.from, chain.path.rejoin});
    }
    for (const InterfaceId id : inverse_.deleted_interfaces) {
      if (Now(id) == nullptr) continue;
      if (Now(id)->iface == after_.at(id)->iface && !joined.contains(id)) {
        track_.Erase(id);
      } else {
        skipped_.push_back({.iface = id});
      }
    }
  }

  void DeleteCreatedPaths() {
    for (const PathId id : inverse_.deleted_paths) {
      if (!track_.paths().contains(id)) continue;
      const Track::Chain& chain = track_.paths().at(id);
      if (chain.first == kNoInterface && IsCreatedAndUnchanged(chain.path)) {
        track_.ErasePath(id);
      } else {
        skipped_.push_back({.path = id});
      }
    }
  }

  // A path that had to stay may have lost what it was joined to, or have become the main one.
  void ClearBrokenJunctions() {
    for (const auto& [id, chain] : track_.paths()) {
      Path path = chain.path;
      for (InterfaceId* end : {&path.from, &path.rejoin}) {
        if (Now(*end) == nullptr || id == track_.paths().begin()->first) *end = kNoInterface;
      }
      track_.PutPath(path);
    }
  }

  const TrackChange& done_;
  const TrackChange& inverse_;
  Track& track_;
  std::vector<Skipped>& skipped_;
  const Links before_ = ChangedLinks(inverse_, done_);
  const Links after_ = ChangedLinks(done_, inverse_);
  const Paths paths_before_ = ById(inverse_.paths);
  const Paths paths_after_ = ById(done_.paths);
  std::set<PathId> revived_paths_;
};

void RevertMeshes(const Revert& edit, Workspace& workspace, std::vector<Skipped>& skipped) {
  const auto listed = [](const Change& change, const std::string& name) {
    const auto found = std::find_if(change.meshes.begin(), change.meshes.end(),
                                    [&](const MeshEntry& mesh) { return mesh.name == name; });
    return found != change.meshes.end() ? std::optional(*found) : std::nullopt;
  };
  std::vector<std::string> names = edit.inverse.deleted_meshes;
  for (const MeshEntry& mesh : edit.inverse.meshes) names.push_back(mesh.name);
  for (const std::string& name : names) {
    std::optional<MeshEntry> now = workspace.FindMesh(name);
    if (!MergeWhole(listed(edit.inverse, name), listed(edit.done, name), now))
      skipped.push_back({.field = "meshes." + name});
    workspace.meshes.erase(name);
    if (now) workspace.meshes[name] = *now;
  }
}

void RevertVehicles(const Revert& edit, Vehicles& vehicles, std::vector<Skipped>& skipped) {
  const auto find = [](const Vehicles& among, const std::string& name) {
    return among.contains(name) ? std::optional(among.at(name)) : std::nullopt;
  };
  std::vector<std::string> names = edit.inverse.deleted_vehicles;
  for (const auto& [name, vehicle] : edit.inverse.vehicles) names.push_back(name);
  for (const std::string& name : names) {
    const std::optional<Vehicle> before = find(edit.inverse.vehicles, name);
    const std::optional<Vehicle> after = find(edit.done.vehicles, name);
    std::optional<Vehicle> now = find(vehicles, name);
    if (before && after && now) {
      Vehicle merged = *now;
      const auto merge = [&](const char* field, auto member) {
        if (!MergeWhole(*before.*member, *after.*member, merged.*member))
          skipped.push_back({.field = "vehicles." + name + "." + field});
      };
      for (const VehicleField& field : kVehicleFields) merge(field.name, field.value);
      merge("engine_curve", &Vehicle::engine_curve);
      merge("tyre_curve", &Vehicle::tyre_curve);
      merge("grip_table", &Vehicle::grip_table);
      if (CheckVehicle(name, merged).ok()) {
        now = std::move(merged);
      } else {
        skipped.push_back({.field = "vehicles." + name});
      }
    } else if (!MergeWhole(before, after, now)) {
      skipped.push_back({.field = "vehicles." + name});
    }
    vehicles.erase(name);
    if (now) vehicles[name] = *now;
  }
}

}  // namespace

std::vector<Skipped> TakeBack(const Revert& edit, Workspace& workspace) {
  std::vector<Skipped> skipped;
  TrackReverter(edit, workspace.track, skipped).Run();
  RevertMeshes(edit, workspace, skipped);
  RevertVehicles(edit, workspace.vehicles, skipped);
  if (edit.inverse.settings && edit.done.settings) {
    for (std::string& field :
         MergeBack(*edit.inverse.settings, *edit.done.settings, workspace.settings)) {
      skipped.push_back({.field = std::move(field)});
    }
  }
  return skipped;
}

}  // namespace trackd
