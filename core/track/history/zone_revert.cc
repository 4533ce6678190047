#include "core/track/history/zone_revert.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "core/base/errors.h"
#include "core/geometry/point_index.h"
#include "core/track/history/field_merge.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

InterfaceId IdOfLink(const Link& link) { return link.iface.id; }

// Each takes a list in order of id.
const Link* ListedLink(std::span<const Link> links, InterfaceId id) {
  const auto found = std::ranges::lower_bound(links, id, {}, IdOfLink);
  return found != links.end() && found->iface.id == id ? &*found : nullptr;
}

const Zone* ListedZone(std::span<const Zone> zones, ZoneId id) {
  const auto found = std::ranges::lower_bound(zones, id, {}, &Zone::id);
  return found != zones.end() && found->id == id ? &*found : nullptr;
}

// Positive if the road runs at `now` as it did at `then`, negative if it has been reversed, and
// zero if these two cannot tell. Their order is better evidence than the way that they face.
int DirectionEvidence(const Link* then, const Link* now) {
  if (then == nullptr || now == nullptr) return 0;
  if (then->previous != kNoInterface && then->previous == now->previous) return 2;
  if (then->previous != kNoInterface && then->previous == now->next) return -2;
  const bool moved = then->iface.id == now->iface.id &&
                     Distance(then->iface.position, now->iface.position) > then->iface.width_m;
  if (moved) return 0;
  return Dot(then->iface.look(), now->iface.look()) < 0 ? -1 : 1;
}

// The interfaces of one path, by position.
class PathPoints {
 public:
  PathPoints(const Track& track, const Track::Chain& chain) {
    track.ForEachIn(chain, [&](const Link& link) {
      links_.push_back(&link);
      points_.push_back(link.iface.position);
    });
    const std::uint32_t end = points_.size();
    index_ = PointIndex(points_, {&end, 1});
  }

  const Link* Nearest(const Vec3& point) const { return links_[index_.Nearest(point)]; }

 private:
  std::vector<const Link*> links_;
  std::vector<Vec3> points_;
  PointIndex index_;
};

class ZoneReverter {
 public:
  ZoneReverter(const TrackChange& done, const TrackChange& inverse, const Track* earlier,
               Track& track, std::vector<Skipped>& skipped)
      : done_(done), inverse_(inverse), earlier_(earlier), track_(track), skipped_(skipped) {}

  void Run() {
    for (const Zone& now : earlier_ != nullptr ? track_.zones() : std::span<const Zone>()) {
      if (IsReversedByUndo(now)) written_[now.id] = Mirrored(now);
    }
    std::vector<ZoneId> erased;
    for (const ZoneId id : inverse_.deleted_zones) {
      const Zone* now = ListedZone(track_.zones(), id);
      const Zone* made = ListedZone(done_.zones, id);
      if (now != nullptr && made != nullptr && *now == *made) {
        erased.push_back(id);
      } else if (now != nullptr) {
        Skip(id);
      }
    }
    for (const Zone& was : inverse_.zones) {
      const Zone* now = ListedZone(track_.zones(), was.id);
      const Zone* made = ListedZone(done_.zones, was.id);
      if (now != nullptr && made != nullptr) {
        Merge(was, *made, *now);
      } else if (now == nullptr && made == nullptr) {
        Revive(was);
      } else if (now == nullptr || *now != was) {
        Skip(was.id);
      }
    }
    std::vector<Zone> written;
    written.reserve(written_.size());
    for (auto& [id, zone] : written_) written.push_back(std::move(zone));
    track_.WriteZones(written, erased);
  }

 private:
  // A zone of the commit, on the present road.
  struct Placed {
    Zone zone;
    bool mirrored = false;
    bool valid = false;
  };

  void Skip(ZoneId id, const std::string& field = "") {
    skipped_.push_back(
        {.field = fmt::format("zones.{}{}{}", Number(id), field.empty() ? "" : ".", field)});
  }

  bool IsReversedByUndo(const Zone& now) const {
    if (earlier_ == nullptr) return false;
    const auto evidence = [&](InterfaceId end) {
      return DirectionEvidence(earlier_->interfaces().Find(end), track_.interfaces().Find(end));
    };
    return evidence(now.first) + evidence(now.last) < 0;
  }

  // The interface that has taken the place of one that is gone. Null if the road has left there.
  const Link* StandInFor(const Link& gone) {
    const auto chain = track_.paths().find(gone.path);
    if (chain == track_.paths().end() || chain->second.first == kNoInterface) return nullptr;
    const Vec3& point = gone.iface.position;
    const Link* nearest =
        points_.try_emplace(gone.path, track_, chain->second).first->second.Nearest(point);
    const Vec3& middle = nearest->iface.position;
    double reach_m = gone.iface.width_m;
    for (const Interface* other : {track_.Before(*nearest), track_.After(*nearest)}) {
      if (other != nullptr) reach_m = std::max(reach_m, Distance(middle, other->position));
    }
    return Distance(middle, point) <= reach_m ? nearest : nullptr;
  }

  Placed Place(const Zone& was) {
    Placed placed{was};
    int evidence = 0;
    for (InterfaceId* end : {&placed.zone.first, &placed.zone.last}) {
      const Link* then = ListedLink(inverse_.links, *end);
      const Link* now = track_.interfaces().Find(*end);
      if (now == nullptr && then != nullptr) now = StandInFor(*then);
      if (now != nullptr) *end = now->iface.id;
      evidence += DirectionEvidence(then, now);
    }
    placed.mirrored = evidence < 0;
    if (placed.mirrored) placed.zone = Mirrored(placed.zone);
    const bool collapsed = placed.zone.first == placed.zone.last && was.first != was.last;
    placed.valid = !collapsed && CheckZoneOnTrack(placed.zone, track_, order_).ok();
    return placed;
  }

  void Revive(const Zone& was) {
    Placed placed = Place(was);
    if (!placed.valid) return Skip(was.id);
    written_[was.id] = std::move(placed.zone);
  }

  void Merge(const Zone& was, const Zone& made, const Zone& now) {
    Placed before = Place(was);
    const bool reversed_by_undo = IsReversedByUndo(now);
    const Zone after = reversed_by_undo || before.mirrored ? Mirrored(made) : made;
    Zone merged = reversed_by_undo ? Mirrored(now) : now;
    const bool kept_its_ends = was.first == made.first && was.last == made.last;
    if (!before.valid || (kept_its_ends && !reversed_by_undo)) {
      before.zone.first = after.first;
      before.zone.last = after.last;
      if (!kept_its_ends) Skip(was.id, "interfaces");
    }
    for (const std::string& field : MergeBack(before.zone, after, merged)) Skip(was.id, field);
    written_[was.id] = std::move(merged);
  }

  const TrackChange& done_;
  const TrackChange& inverse_;
  const Track* earlier_;
  Track& track_;
  std::vector<Skipped>& skipped_;
  InterfaceOrder order_{track_};
  std::map<PathId, PathPoints> points_;
  std::map<ZoneId, Zone> written_;
};

}  // namespace

void AddZoneEnds(const Track& before, TrackChange& inverse) {
  std::set<InterfaceId> missing;
  for (const Zone& zone : inverse.zones) {
    for (const InterfaceId end : {zone.first, zone.last}) {
      if (ListedLink(inverse.links, end) == nullptr) missing.insert(end);
    }
  }
  const auto listed = std::ssize(inverse.links);
  for (const InterfaceId id : missing)
    inverse.links.emplace_back(*before.interfaces().Find(id)).next = kNoInterface;
  std::ranges::inplace_merge(inverse.links, inverse.links.begin() + listed, {}, IdOfLink);
}

void RevertZones(const TrackChange& done, const TrackChange& inverse, const Track* earlier,
                 Track& track, std::vector<Skipped>& skipped) {
  ZoneReverter(done, inverse, earlier, track, skipped).Run();
}

void CutZonesOfOpened(const std::vector<PathId>& loops, Track& track) {
  if (loops.empty()) return;
  InterfaceOrder order(track);
  std::vector<Zone> written;
  std::vector<ZoneId> erased;
  for (const Zone& zone : track.zones()) {
    const Link* first = track.interfaces().Find(zone.first);
    if (first == nullptr || !std::ranges::binary_search(loops, first->path) ||
        track.paths().at(first->path).path.closed || !track.CheckZoneAndEnds(zone).ok() ||
        order.Precedes(zone.first, zone.last))
      continue;
    const std::vector<Zone> pieces = CutAtStartLine(zone, track);
    if (pieces.empty()) erased.push_back(zone.id);
    written.insert(written.end(), pieces.begin(), pieces.end());
  }
  std::ranges::sort(written, {}, &Zone::id);
  track.WriteZones(written, erased);
}

}  // namespace trackd
