#include "core/trace/surfaces/path_zones.h"

#include <map>

#include "core/base/errors.h"
#include "core/trace/surfaces/areas.h"

namespace trackd {
namespace {

// A hole's corner may stick out between two rows, so its zone is this much wider on each side.
constexpr double kHoleSpareT = 0.01;

// The area round each group, by its number.
std::map<size_t, Area> GroupsOf(std::span<const Area> areas) {
  std::map<size_t, Area> groups;
  for (const Area& area : areas) {
    const auto [at, is_new] = groups.try_emplace(area.group, area);
    if (is_new) continue;
    Area& all = at->second;
    all.first_row = std::min(all.first_row, area.first_row);
    all.last_row = std::max(all.last_row, area.last_row);
    all.outer = {std::min(all.outer.from_t, area.outer.from_t),
                 std::max(all.outer.to_t, area.outer.to_t)};
    all.length_m += area.length_m;
    all.bare_m += area.bare_m;
  }
  return groups;
}

void AddVoids(std::span<const Area> areas, std::span<const ScanRow> rows, bool closed,
              PathZones& found) {
  std::map<size_t, Area> groups = GroupsOf(areas);
  for (auto at = groups.begin(); at != groups.end();) {
    const Area& all = at->second;
    const ScanRow& middle = rows[(all.first_row + all.last_row) / 2];
    const bool is_bare = 2 * all.bare_m >= all.length_m;
    const bool at_end = !closed && (all.first_row == 0 || all.last_row + 1 == rows.size());
    const bool is_across = all.outer.to_t - all.outer.from_t > 0.92;
    // An open road's last interface lies on the very end of its mesh.
    if (!is_across && !(at_end && all.last_row - all.first_row < 2)) {
      found.holes.push_back({middle.At((all.outer.from_t + all.outer.to_t) / 2), is_bare});
      ++at;
      continue;
    }
    const double length_m = rows[all.last_row].station_m - rows[all.first_row].station_m;
    if (all.length_m > middle.width_m / 10 && (at_end || length_m > 10 * middle.width_m)) {
      found.groundless_m += all.length_m;
    } else if (all.length_m > middle.width_m / 10 && is_bare) {
      found.zones.push_back({{.name = "gap", .kind = Zone::Kind::kJump, .layer = kNoLayerName},
                             all.first_row,
                             all.last_row});
    }
    at = groups.erase(at);
  }
  for (const Area& area : areas) {
    if (!groups.contains(area.group)) continue;
    found.zones.push_back({{.name = "hole",
                            .kind = Zone::Kind::kHole,
                            .from_t = std::max(0.0, area.outer.from_t - kHoleSpareT),
                            .to_t = std::min(1.0, area.outer.to_t + kHoleSpareT),
                            .layer = kNoLayerName},
                           area.first_row,
                           area.last_row});
  }
}

void AddSurfaces(std::span<const Area> areas, const LayerGrip& layer, PathZones& found) {
  for (const Area& area : areas) {
    // A slippery zone covers all of its patch. One with more grip must not promise too much.
    const RowSpan span = layer.grip > 1 ? area.Mean() : area.outer;
    found.zones.push_back({{.name = layer.name,
                            .from_t = span.from_t,
                            .to_t = span.to_t,
                            .grip = layer.grip,
                            .layer = layer.name},
                           area.first_row,
                           area.last_row});
  }
}

// Makes one zone of two that are alike, and meet at a loop's start line.
void JoinOverStartLine(std::vector<RowZone>& zones, size_t last_row) {
  constexpr double kAlikeT = 0.04;
  for (RowZone& before : zones) {
    if (before.last_row != last_row || before.first_row == 0) continue;
    const auto after = std::ranges::find_if(zones, [&](const RowZone& other) {
      return other.first_row == 0 && other.last_row > 0 && other.last_row < before.first_row &&
             other.zone.kind == before.zone.kind && other.zone.layer == before.zone.layer &&
             std::abs(other.zone.from_t - before.zone.from_t) < kAlikeT &&
             std::abs(other.zone.to_t - before.zone.to_t) < kAlikeT;
    });
    if (after == zones.end()) continue;
    before.zone.from_t = std::min(before.zone.from_t, after->zone.from_t);
    before.zone.to_t = std::max(before.zone.to_t, after->zone.to_t);
    before.last_row = std::exchange(after->last_row, 0);
  }
  std::erase_if(zones, [](const RowZone& zone) { return zone.last_row == 0; });
}

}  // namespace

absl::Status TooManyTracedZones() {
  return Error(reason::kLimitExceeded,
               "the track would have over {} zones and holes, which is the most; leave out layers "
               "of small patches, and check that the track lies on the road",
               kMaxZones);
}

absl::StatusOr<PathZones> FindZones(const World& world, const SurfaceLayers& layers, bool holes,
                                    std::span<const ScanRow> rows, bool closed,
                                    const ProgressCallback& on_progress) {
  PathZones found;
  RowScanner scanner(world, layers);
  AreaBuilder voids(rows);
  std::vector<AreaBuilder> surfaces(layers.zones.size(), AreaBuilder(rows));
  for (size_t row = 0; row < rows.size(); ++row) {
    if (row % 1024 == 0)
      RETURN_IF_ERROR(on_progress(static_cast<double>(row) / static_cast<double>(rows.size())));
    found.has_road |= scanner.MoveTo(rows[row]);
    if (holes) voids.Add(row, scanner.Voids());
    size_t count = voids.size();
    for (size_t i = 0; i < surfaces.size(); ++i) {
      surfaces[i].Add(row, scanner.SpansOn(layers.zones[i].layer));
      count += surfaces[i].size();
    }
    // Not every void becomes a zone.
    if (count > 4 * kMaxZones) return TooManyTracedZones();
  }
  AddVoids(std::move(voids).Finish(), rows, closed, found);
  for (size_t i = 0; i < surfaces.size(); ++i)
    AddSurfaces(std::move(surfaces[i]).Finish(), layers.zones[i], found);
  if (closed) JoinOverStartLine(found.zones, rows.size() - 1);
  return found;
}

}  // namespace trackd
