#include "core/ship/road_vicinity.h"

#include <vector>

namespace trackd {

RoadVicinity::RoadVicinity(const Track& track, double margin_m) {
  std::vector<Box> boxes;
  const auto add = [&](const Interface& iface, Box& box) {
    const auto beyond_m = [](const Edge& edge) { return edge.kerb_m + edge.runoff_m; };
    const double reach_m =
        margin_m + std::max(beyond_m(iface.edges()[0]), beyond_m(iface.edges()[1]));
    const Vec3 reach{reach_m, 0, reach_m};
    for (const double t : {0.0, 1.0}) {
      const Vec3 wall = Horizontal(track.pose().ToWorld(iface.PointAt(t)));
      box.Add(Box{wall - reach, wall + reach});
    }
  };
  for (const auto& [id, chain] : track.paths()) {
    track.ForEachIn(chain, [&](const Link& link) {
      Box& box = boxes.emplace_back();
      add(link.iface, box);
      if (const Interface* next = track.After(link)) add(*next, box);
      if (const Interface* fork = link.iface.id == chain.first ? track.Before(link) : nullptr)
        add(*fork, box);
    });
  }
  if (!boxes.empty()) steps_ = BoxTree(boxes);
}

bool RoadVicinity::Touches(const Triangle& triangle) const {
  Box bounds;
  for (const Vec3& corner : triangle) bounds.Add(corner);
  double limit = 0;
  steps_.Walk(
      [&](const Box& box) {
        const bool apart = box.low.x > bounds.high.x || box.high.x < bounds.low.x ||
                           box.low.z > bounds.high.z || box.high.z < bounds.low.z;
        return apart ? kInfinity : 0;
      },
      limit, [&](std::uint32_t /*step*/) { limit = -1; });
  return limit < 0;
}

GroundPatch RoadVicinity::Crop(const GroundPatch& patch) const {
  constexpr std::uint32_t kUnused = ~0U;
  GroundPatch kept{patch.layer, patch.origin};
  std::vector<std::uint32_t> indexes(patch.vertices.size(), kUnused);
  for (size_t i = 0; i < patch.triangles.size(); ++i) {
    const Triangle triangle = patch.TriangleAt(i);
    if (!HasPlanArea(triangle) || !Touches(triangle)) continue;
    for (std::uint32_t& corner : kept.triangles.emplace_back(patch.triangles[i])) {
      if (indexes[corner] == kUnused) {
        indexes[corner] = static_cast<std::uint32_t>(kept.vertices.size());
        kept.vertices.push_back(patch.vertices[corner]);
      }
      corner = indexes[corner];
    }
  }
  return kept;
}

}  // namespace trackd
