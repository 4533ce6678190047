#include "core/track/model/zone_rules.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/track/model/edges.h"

namespace trackd {

std::array<StepRun, 2> StepsOfZone(const Layout& layout, const Zone& zone) {
  const Slot first = layout.SlotOf(zone.first);
  const Slot last = layout.SlotOf(zone.last);
  if (first == kNone || last == kNone) return {};
  const Section& start = layout.sections()[first];
  if (start.out == kNone || start.path != layout.sections()[last].path) return {};
  if (first < last) return {StepRun{start.out, start.out + (last - first)}};
  const PathLayout& path = layout.paths()[start.path];
  if (!path.path->closed) return {};
  return {StepRun{start.out, path.end_step},
          StepRun{path.first_step, path.first_step + (last - path.first)}};
}

Zone Mirrored(Zone zone) {
  constexpr double kNarrowest = 1e-15;  // Rounding must not close its span.
  std::swap(zone.first, zone.last);
  const double from_t = MirroredT(zone.to_t);
  zone.to_t = std::max(MirroredT(zone.from_t), kNarrowest);
  zone.from_t = from_t < zone.to_t ? from_t : zone.to_t - kNarrowest;
  return zone;
}

std::vector<Zone> CutAtStartLine(const Zone& zone, Track& track) {
  const Track::Chain& chain = track.paths().at(track.interfaces().Find(zone.first)->path);
  if (zone.first == zone.last && chain.first != chain.last) {
    Zone whole = zone;
    whole.first = chain.first;
    whole.last = chain.last;
    return {whole};
  }
  std::vector<Zone> pieces;
  if (zone.first != chain.last) pieces.emplace_back(zone).last = chain.last;
  if (zone.last != chain.first) pieces.emplace_back(zone).first = chain.first;
  if (pieces.size() == 2) pieces[1].id = track.NewZoneId();
  return pieces;
}

absl::Status CheckZoneOnTrack(const Zone& zone, const Track& track, InterfaceOrder& order) {
  RETURN_IF_ERROR(track.CheckZoneAndEnds(zone));
  const PathId path = track.interfaces().Find(zone.first)->path;
  if (track.paths().at(path).path.closed) return absl::OkStatus();
  if (zone.first == zone.last) {
    return Invalid(
        "zone {}: it starts and ends at interface {}, so on an open path it covers no road; give "
        "two interfaces",
        Number(zone.id), Number(zone.first));
  }
  if (order.Precedes(zone.first, zone.last)) return absl::OkStatus();
  return Invalid("zone {}: its last interface, {}, comes before its first, {}, on an open path; {}",
                 Number(zone.id), Number(zone.last), Number(zone.first), "swap them");
}

absl::Status CheckZoneCount(size_t count) {
  if (count <= kMaxZones) return absl::OkStatus();
  return Error(reason::kLimitExceeded, "the track would have {} zones; the most is {}", count,
               kMaxZones);
}

absl::Status CheckZoneCounts(const Track& track) {
  RETURN_IF_ERROR(CheckZoneCount(track.zones().size()));
  if (track.zones().size() <= kMaxZonesOnStep) return absl::OkStatus();
  struct End {
    int gained = 0;  // The zones that start here, less those that end here.
    size_t rank = 0;
  };
  absl::flat_hash_map<InterfaceId, End> ends;
  ends.reserve(2 * track.zones().size());
  std::map<PathId, int> crossing;  // By path with zones: how many cross its start line.
  for (const Zone& zone : track.zones()) {
    ++ends[zone.first].gained;
    --ends[zone.last].gained;
    crossing[track.interfaces().Find(zone.first)->path] = 0;
  }
  std::vector<const Link*> in_order;
  for (const auto& [path, count] : crossing) {
    track.ForEachIn(track.paths().at(path), [&](const Link& link) {
      const auto end = ends.find(link.iface.id);
      if (end == ends.end()) return;
      end->second.rank = in_order.size();
      in_order.push_back(&link);
    });
  }
  for (const Zone& zone : track.zones()) {
    const size_t first = ends.at(zone.first).rank;
    if (ends.at(zone.last).rank <= first) ++crossing.at(in_order[first]->path);
  }
  for (const Link* link : in_order) {
    const int count = crossing.at(link->path) += ends.at(link->iface.id).gained;
    if (count <= kMaxZonesOnStep) continue;
    return Error(reason::kLimitExceeded,
                 "{} zones would lie on the step after interface {}; the most is {}", count,
                 Number(link->iface.id), kMaxZonesOnStep);
  }
  return absl::OkStatus();
}

absl::Status CheckWeatherGrip(double grip) {
  return CheckRange("the weather's grip", grip, kLeastGrip, kMostGrip);
}

}  // namespace trackd
