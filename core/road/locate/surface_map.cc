#include "core/road/locate/surface_map.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <vector>

#include "core/track/model/edges.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

// A car that was placed against the side of a kerb or a zone is not on it, however that was
// rounded.
constexpr double kLeastOverlapM = 1e-3;

// Zones that are closer together than this, in `t`, leave no bare road between them.
constexpr double kLeastGapT = 1e-9;

// The lowest grip of the kerb and the run-off under a car that reaches from `inner_m` to `outer_m`
// beyond the wall. The outermost of them goes on for ever. Infinite if the car is on neither.
double GripOfEdge(const Edge& edge, double inner_m, double outer_m) {
  if (outer_m <= 0) return kInfinity;
  const bool on_runoff = edge.runoff_m > 0 && outer_m > edge.kerb_m;
  const bool on_kerb = edge.kerb_m > 0 && (inner_m < edge.kerb_m || !on_runoff);
  return std::min(on_kerb ? edge.kerb_grip : kInfinity, on_runoff ? edge.runoff_grip : kInfinity);
}

// The road from `left_t` to `right_t`, which may be a single point, without the weather. `zones`
// are in order of from_t.
Surface SurfaceOfRoad(std::span<const Zone* const> zones, double left_t, double right_t) {
  const Zone* lowest = nullptr;
  ZoneId hole = kNoZone;
  ZoneId jump = kNoZone;
  double covered_t = left_t;  // Surfaces cover the road from left_t up to here.
  for (const Zone* zone : zones) {
    if (zone->from_t > right_t) break;
    const bool overlaps =
        left_t < right_t ? zone->from_t < right_t && zone->to_t > left_t : zone->to_t >= left_t;
    if (!overlaps || zone->IsRule()) continue;
    if (zone->kind != Zone::Kind::kSurface) {
      ZoneId& first = zone->kind == Zone::Kind::kHole ? hole : jump;
      if (first == kNoZone || zone->id < first) first = zone->id;
      continue;
    }
    if (lowest == nullptr || std::tie(zone->grip, zone->id) < std::tie(lowest->grip, lowest->id))
      lowest = zone;
    if (zone->from_t <= covered_t + kLeastGapT) covered_t = std::max(covered_t, zone->to_t);
  }
  Surface surface{.zone = jump, .jump = jump != kNoZone, .hole = hole != kNoZone};
  if (lowest != nullptr) {
    surface.grip = covered_t + kLeastGapT >= right_t ? lowest->grip : std::min(lowest->grip, 1.0);
    surface.zone = lowest->id;
  }
  if (surface.hole) surface.zone = hole;
  return surface;
}

}  // namespace

// The steps from one zone's end to the next share a list. There are at most 4 * kMaxZones lists of
// kMaxZonesOnStep zones, however long the track and its zones are.
struct SurfaceMap::Index {
  explicit Index(const Layout& layout);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  std::span<const Zone* const> On(StepIndex step) const {
    const std::uint32_t list = list_of_step[step];
    return {listed.data() + list_starts[list], listed.data() + list_starts[list + 1]};
  }

  std::vector<Zone> zones;
  std::vector<std::uint32_t> list_of_step;
  std::vector<std::uint32_t> list_starts;  // List i is listed[[i]] up to listed[[i + 1]].
  std::vector<const Zone*> listed;         // Each list is in order of from_t.
};

SurfaceMap::Index::Index(const Layout& layout)
    : zones(layout.track().zones().begin(), layout.track().zones().end()) {
  struct End {
    StepIndex step;
    bool starts;
    const Zone* zone;
  };
  std::vector<End> ends;
  for (const Zone& zone : zones) {
    for (const auto [first, end] : StepsOfZone(layout, zone)) {
      if (first != end) ends.insert(ends.end(), {{first, true, &zone}, {end, false, &zone}});
    }
  }
  std::ranges::sort(ends, {}, [](const End& end) { return std::pair(end.step, end.starts); });

  const auto across = [](const Zone* zone) { return std::pair(zone->from_t, zone->id); };
  std::vector<const Zone*> current;
  list_of_step.reserve(layout.steps().size());
  for (auto end = ends.begin(); list_of_step.size() < layout.steps().size();) {
    for (; end != ends.end() && end->step == list_of_step.size(); ++end) {
      const auto at = std::ranges::lower_bound(current, across(end->zone), {}, across);
      if (end->starts) {
        current.insert(at, end->zone);
      } else {
        current.erase(at);
      }
    }
    list_of_step.resize(end != ends.end() ? end->step : layout.steps().size(), list_starts.size());
    list_starts.push_back(listed.size());
    listed.insert(listed.end(), current.begin(), current.end());
  }
  list_starts.push_back(listed.size());
}

SurfaceMap::SurfaceMap(const Layout& layout)
    : index_(layout.track().zones().empty() ? nullptr : std::make_shared<const Index>(layout)) {}

SurfaceMap::SurfaceMap(const Layout& layout, const SurfaceMap& earlier)
    : SurfaceMap(earlier.index_ && std::ranges::equal(earlier.index_->zones, layout.track().zones())
                     ? earlier
                     : SurfaceMap(layout)) {}

void SurfaceMap::ForEachZoneOn(StepIndex step, absl::FunctionRef<void(const Zone&)> visit) const {
  if (index_ == nullptr) return;
  for (const Zone* zone : index_->On(step)) visit(*zone);
}

Surface SurfaceMap::At(const Layout& layout, StepIndex step, double share, double t,
                       double width_m) const {
  const Interface& from = *layout.sections()[layout.steps()[step].from].iface;
  const Interface& to = *layout.sections()[layout.steps()[step].to].iface;
  const double weather = layout.track().weather_grip();
  const auto zones = index_ != nullptr ? index_->On(step) : std::span<const Zone* const>();
  if (zones.empty() && !from.stored_edges && !to.stored_edges) return {.grip = weather};

  const double road_m = from.width_m + (to.width_m - from.width_m) * share;
  const double half_t = std::max(width_m / 2 - kLeastOverlapM, 0.0) / road_m;
  const double left_t = t - half_t;
  const double right_t = t + half_t;
  Surface surface =
      SurfaceOfRoad(zones, std::clamp(left_t, 0.0, 1.0), std::clamp(right_t, 0.0, 1.0));
  if (left_t < 0 || right_t > 1) {
    const Edges edges = BlendEdges(from.edges(), to.edges(), share);
    const double left = GripOfEdge(edges[0], -right_t * road_m, -left_t * road_m);
    const double right = GripOfEdge(edges[1], (left_t - 1) * road_m, (right_t - 1) * road_m);
    // Beyond a wall that has no edge, the road goes on as it is at the wall.
    const bool off_road = (right_t <= 0 && left < kInfinity) || (left_t >= 1 && right < kInfinity);
    if (off_road) surface = {.grip = kInfinity, .jump = surface.jump};
    surface.grip = std::min({surface.grip, left, right});
  }
  surface.grip *= weather;
  return surface;
}

Edges EdgesAt(const Layout& layout, StepIndex step, double share) {
  return BlendEdges(layout.sections()[layout.steps()[step].from].iface->edges(),
                    layout.sections()[layout.steps()[step].to].iface->edges(), share);
}

}  // namespace trackd
