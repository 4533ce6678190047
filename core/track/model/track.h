// A whole track as it is stored: its paths, and each path's interfaces as a doubly linked list.
//
// This is the form for editing. An insertion touches only its neighbours, and a copy shares nearly
// all its memory with the original, so each revision of a session can be a Track of its own. Code
// that drives on a track reads a Layout, which has the same interfaces in arrays.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/interruption.h"
#include "core/track/model/interface_table.h"
#include "core/track/model/model.h"
#include "core/track/model/zone.h"

namespace trackd {

// The ids that the next new path, interface and zone will get.
struct NextIds {
  std::uint64_t path = 1;
  std::uint64_t iface = 1;
  std::uint64_t zone = 1;

  bool operator==(const NextIds&) const = default;
};

// What differs between two tracks, as resulting values. Each list is in order of id.
struct TrackChange {
  std::optional<Pose> pose;
  std::optional<NextIds> next_ids;
  std::vector<Path> paths;
  std::vector<PathId> deleted_paths;
  std::vector<Link> links;  // Those whose interface, path or `previous` differs. `next` is unset.
  std::vector<InterfaceId> deleted_interfaces;
  std::vector<Zone> zones;
  std::vector<ZoneId> deleted_zones;
  std::optional<double> weather_grip;

  bool operator==(const TrackChange&) const = default;
};

// A value: copies are cheap and independent. The mutators keep each path's chain whole and check
// nothing else; TrackManager is what turns users' edits into valid tracks.
class Track {
 public:
  struct Chain {
    Path path;
    InterfaceId first{};
    InterfaceId last{};
  };

  const Pose& pose() const { return pose_; }
  const NextIds& next_ids() const { return next_ids_; }
  const InterfaceTable& interfaces() const { return interfaces_; }

  // Of all interfaces and nodes: see AttributeBytes().
  size_t attribute_bytes() const { return attribute_bytes_; }

  // In order of id. The first is the main path.
  const std::map<PathId, Chain>& paths() const { return paths_; }

  // In order of id.
  std::span<const Zone> zones() const { return zones_ ? *zones_ : std::span<const Zone>(); }

  // The factor by which the weather multiplies the grip of every surface.
  double weather_grip() const { return weather_grip_; }

  // NOT_FOUND if unknown. The result is valid until this track next changes.
  absl::StatusOr<const Chain*> GetPath(PathId id) const;
  absl::StatusOr<const Link*> GetLink(InterfaceId id) const;
  absl::StatusOr<const Zone*> GetZone(ZoneId id) const;

  // Calls `visit(link)` for each of a path's interfaces in driving order.
  template <typename Visitor>
  void ForEachIn(const Chain& chain, const Visitor& visit) const {
    for (const Link* link = interfaces_.Find(chain.first); link != nullptr;
         link = interfaces_.Find(link->next)) {
      CheckInterruptionSometimes();
      visit(*link);
    }
  }

  // The neighbours that a car would pass: along the path, round a closed one's start, and through
  // a branch's junctions. Null at an open end.
  const Interface* Before(const Link& link) const;
  const Interface* After(const Link& link) const;

  PathId NewPathId() { return PathId{next_ids_.path++}; }
  InterfaceId NewInterfaceId() { return InterfaceId{next_ids_.iface++}; }
  ZoneId NewZoneId() { return ZoneId{next_ids_.zone++}; }

  // Makes sure that no id below these is handed out.
  void ReserveIds(const NextIds& ids);

  void SetPose(const Pose& pose) { pose_ = pose; }
  void SetWeatherGrip(double grip) { weather_grip_ = grip; }

  // Adds or changes `written`, and erases `erased`. Both are in order of id. It copies all zones,
  // so give it many at once.
  void WriteZones(std::span<const Zone> written, std::span<const ZoneId> erased = {});

  // Adds a path, or changes the one with its id.
  void PutPath(const Path& path) { paths_[path.id].path = path; }

  // Erases a path that has no interfaces.
  void ErasePath(PathId id) { paths_.erase(id); }

  // Adds a new interface to a known path, after `previous`, or first if that is none.
  void Insert(PathId path, InterfaceId previous, Interface iface);

  // Each takes a known interface.
  void Replace(Interface iface);
  void Erase(InterfaceId id);

  // Gives `revision` to each interface whose own values differ from `before`, and keeps the
  // others'.
  void StampChanges(const Track& before, std::uint64_t revision);

  // What turns `before` into this track. Costs little where one is a copy of the other.
  TrackChange ChangeFrom(const Track& before) const;

  // Applies what ChangeFrom() gave. If that may have been damaged, call Check() afterwards.
  void Apply(const TrackChange& change);

  // Whether a path's own fields and its junctions are valid in this track.
  absl::Status CheckPathAndJunctions(const Path& path) const;

  // Whether a zone's own fields are valid, and its interfaces are on one path of this track.
  absl::Status CheckZoneAndEnds(const Zone& zone) const;

  // Whether the whole track is valid. Visits everything.
  absl::Status Check() const;

  bool operator==(const Track& other) const { return ChangeFrom(other) == TrackChange{}; }

 private:
  // Makes `next` follow `previous` in `path`. Either may be none, for the path's end.
  void Join(PathId path, InterfaceId previous, InterfaceId next);

  Pose pose_;
  NextIds next_ids_;
  std::map<PathId, Chain> paths_;
  InterfaceTable interfaces_;
  size_t attribute_bytes_ = 0;
  Shared<std::vector<Zone>> zones_;
  double weather_grip_ = 1;
};

}  // namespace trackd
