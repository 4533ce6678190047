#include "client/trackbot/road_judge.h"

#include "core/geometry/triangle.h"

namespace trackd {

RoadJudge::RoadJudge(const Track& track) {
  std::vector<Box> boxes;
  const auto join = [&](const Interface* a, const Interface* b) {
    if (a == nullptr || b == nullptr) return;
    quads_.push_back(
        {{a->PointAt(0), a->PointAt(1), b->PointAt(1), b->PointAt(0)}, a->up(), b->up()});
    Box& box = boxes.emplace_back();
    for (const Vec3& corner : quads_.back().corners) box.Add(corner);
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

std::optional<Vec3> RoadJudge::NormalUnder(const Vec3& point) const {
  constexpr float kSameLevelM = 2;
  BoxTree::Search search(tree_, point);
  search.Narrow(kSameLevelM);
  const Quad* under = nullptr;
  tree_.Visit(search, [&](std::uint32_t index) {
    const std::array<Vec3, 4>& quad = quads_[index].corners;
    const Vec3 centre = (quad[0] + quad[1] + quad[2] + quad[3]) / 4;
    for (size_t i = 0; i < 4 && under == nullptr; ++i) {
      if (TriangleCovers(centre, quad[i], quad[(i + 1) % 4], kUp, point)) under = &quads_[index];
    }
  });
  if (under == nullptr) return std::nullopt;
  const auto& [left, right, next_right, next_left] = under->corners;
  const double t = ClosestShare(Lerp(left, next_left, 0.5), Lerp(right, next_right, 0.5), point);
  const Vec3 entry = Lerp(left, right, t);
  const Vec3 exit = Lerp(next_left, next_right, t);
  // An interface may stand upright on a hill, so the slope comes from the step.
  const Vec3 along = DirectionOr(exit - entry, {});
  const Vec3 up = Lerp(under->entry_up, under->exit_up, ClosestShare(entry, exit, point));
  return DirectionOr(up - along * Dot(up, along), kUp);
}

}  // namespace trackd
