#include "core/validate/race_findings.h"

#include <set>

#include "core/base/errors.h"
#include "core/race/pit_stop.h"
#include "core/race/timing/sectors.h"

namespace trackd {

std::vector<Finding> InspectRaceZones(const Site& site) {
  const Road& road = site.route_view.road();
  std::vector<Finding> findings;
  const auto add = [&](Slot slot, const std::string& what) {
    findings.push_back(
        {Finding::Kind::kRaceZone, slot,
         fmt::format("interface {} {}", Number(road.sections()[slot].iface->id), what)});
  };
  std::set<Slot> sector_starts = {road.paths()[0].first};
  for (const Zone& zone : road.track().zones()) {
    const Slot slot = road.SlotOf(zone.first);
    const Section& first = road.sections()[slot];
    if (zone.kind == Zone::Kind::kSector && first.path == 0) {
      sector_starts.insert(slot);
    } else if (zone.kind == Zone::Kind::kSector) {
      add(slot, fmt::format("starts sector zone {}, which is not timed; put it on the main path",
                            Number(zone.id)));
    }
    if (zone.kind != Zone::Kind::kPitBox) continue;
    const double t = (zone.from_t + zone.to_t) / 2;
    const double room_m = std::min(t, 1 - t) * first.iface->width_m;
    if (const absl::Status status = CheckPitCall(road, {.box = zone.id}, false); !status.ok()) {
      add(slot, "starts a pit box that no car can reach: " + MessageOf(status));
    } else if (room_m < site.vehicle.width_m / 2 - 1e-9) {
      add(slot, fmt::format("starts pit box {}, whose middle is {:.2f} m from the wall, and the "
                            "vehicle is {} m wide; widen the box",
                            Number(zone.id), room_m, site.vehicle.width_m));
    }
  }
  if (sector_starts.size() > kMaxSectors) {
    add(*std::next(sector_starts.begin(), kMaxSectors),
        fmt::format("starts a sector beyond the {} that are timed; the lap has {}", kMaxSectors,
                    sector_starts.size()));
  }
  return findings;
}

}  // namespace trackd
