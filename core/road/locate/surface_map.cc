#include "core/road/locate/surface_map.h"

#include <cmath>

namespace trackd {

struct SurfaceMap::Index {
  std::vector<Zone> zones;
  absl::flat_hash_map<StepIndex, std::vector<std::uint32_t>> by_step;
};

SurfaceMap::SurfaceMap(const Layout& layout) {
  const std::span<const Zone> zones = layout.track().zones();
  if (zones.empty()) return;
  Index index{{zones.begin(), zones.end()}};
  for (std::uint32_t number = 0; number < zones.size(); ++number) {
    const Slot last = layout.SlotOf(zones[number].last);
    for (Slot slot = layout.SlotOf(zones[number].first); slot != kNone && last != kNone;) {
      const StepIndex step = layout.sections()[slot].out;
      if (step == kNone || layout.steps()[step].junction) break;
      index.by_step[step].push_back(number);
      slot = layout.steps()[step].to;
      if (slot == last) break;
    }
  }
  index_ = std::make_shared<const Index>(std::move(index));
}

SurfaceMap::SurfaceMap(const Layout& layout, const SurfaceMap& earlier)
    : SurfaceMap(earlier.index_ && std::ranges::equal(earlier.index_->zones, layout.track().zones())
                     ? earlier
                     : SurfaceMap(layout)) {}

void SurfaceMap::ForEachZoneOn(StepIndex step, absl::FunctionRef<void(const Zone&)> visit) const {
  if (index_ == nullptr) return;
  const auto found = index_->by_step.find(step);
  if (found == index_->by_step.end()) return;
  for (const std::uint32_t number : found->second) visit(index_->zones[number]);
}

Surface SurfaceMap::At(const Layout& layout, StepIndex step, double share, double t,
                       double width_m) const {
  const Interface& from = *layout.sections()[layout.steps()[step].from].interface;
  const Interface& to = *layout.sections()[layout.steps()[step].to].interface;
  const double weather = layout.track().weather_grip();
  if (index_ == nullptr && !from.stored_edges && !to.stored_edges) return {.grip = weather};

  const double road_m = std::lerp(from.width_m, to.width_m, share);
  const double left_t = t - width_m / 2 / road_m;
  const double right_t = t + width_m / 2 / road_m;
  Surface surface{.grip = kInfinity};
  bool all_zoned = false;
  ForEachZoneOn(step, [&](const Zone& zone) {
    if (right_t <= zone.from_t || left_t >= zone.to_t) return;
    const bool lowest = zone.kind == Zone::Kind::kSurface && zone.grip < surface.grip;
    if (lowest) surface.grip = zone.grip;
    if (!surface.hole && (lowest || zone.kind == Zone::Kind::kHole || surface.zone == kNoZone))
      surface.zone = zone.id;
    surface.jump |= zone.kind == Zone::Kind::kJump;
    surface.hole |= zone.kind == Zone::Kind::kHole;
    all_zoned |= zone.kind == Zone::Kind::kSurface && zone.from_t <= std::max(left_t, 0.0) &&
                 zone.to_t >= std::min(right_t, 1.0);
  });
  if (!all_zoned) surface.grip = std::min(surface.grip, 1.0);
  const Edges edges = EdgesAt(layout, step, share);
  for (const auto& [edge, beyond_m] :
       {std::pair(edges[0], -left_t * road_m), std::pair(edges[1], (right_t - 1) * road_m)}) {
    if (beyond_m > 0 && edge.kerb_m > 0) surface.grip = std::min(surface.grip, edge.kerb_grip);
    if (beyond_m > edge.kerb_m && edge.runoff_m > 0)
      surface.grip = std::min(surface.grip, edge.runoff_grip);
  }
  surface.grip *= weather;
  return surface;
}

Edges EdgesAt(const Layout& layout, StepIndex step, double share) {
  const Edges& from = layout.sections()[layout.steps()[step].from].interface->edges();
  const Edges& to = layout.sections()[layout.steps()[step].to].interface->edges();
  Edges edges;
  for (size_t side = 0; side < edges.size(); ++side) {
    for (const auto field : {&Edge::kerb_m, &Edge::kerb_grip, &Edge::runoff_m, &Edge::runoff_grip})
      edges[side].*field = std::lerp(from[side].*field, to[side].*field, share);
  }
  return edges;
}

}  // namespace trackd
