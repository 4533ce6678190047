#include "client/trackbot/walls.h"

#include "core/geometry/triangle.h"

namespace trackd {

Walls::Walls(const Track& track) {
  std::vector<Box> boxes;
  const auto join = [&](const Interface* a, const Interface* b) {
    if (a == nullptr || b == nullptr) return;
    quads_.push_back({a->PointAt(0), a->PointAt(1), b->PointAt(1), b->PointAt(0)});
    Box& box = boxes.emplace_back();
    for (const Vec3& corner : quads_.back()) box.Add(corner);
  };
  for (const auto& entry : track.paths()) {
    const Track::Chain& chain = entry.second;
    track.ForEachIn(chain, [&](const Link& link) {
      if (link.previous == kNoInterface && !chain.path.closed)
        join(track.Before(link), &link.interface);
      join(&link.interface, track.After(link));
    });
  }
  tree_ = BoxTree(boxes);
}

bool Walls::Contain(const Vec3& point) const {
  constexpr float kSameLevelM = 2;
  BoxTree::Search search(tree_, point);
  search.Narrow(kSameLevelM);
  bool inside = false;
  tree_.Visit(search, [&](std::uint32_t index) {
    const std::array<Vec3, 4>& quad = quads_[index];
    const Vec3 centre = (quad[0] + quad[1] + quad[2] + quad[3]) / 4;
    for (size_t i = 0; i < 4; ++i)
      inside = inside || TriangleCovers(centre, quad[i], quad[(i + 1) % 4], kUp, point);
  });
  return inside;
}

}  // namespace trackd
