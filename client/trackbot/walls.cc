#include "client/trackbot/walls.h"

#include "absl/container/flat_hash_map.h"
#include "core/geometry/triangle.h"
#include "proto/model_codec.h"

namespace trackd {

Walls::Walls(const v1::GetTrackResponse& track) {
  absl::flat_hash_map<std::uint64_t, const v1::Interface*> by_id;
  for (const v1::Path& path : track.paths()) {
    for (const v1::Interface& interface : path.interfaces()) by_id[interface.id()] = &interface;
  }
  std::vector<Box> boxes;
  const auto join = [&](const v1::Interface* a, const v1::Interface* b) {
    if (a == nullptr || b == nullptr) return;
    quads_.push_back({Decode(a->left_wall()), Decode(a->right_wall()), Decode(b->right_wall()),
                      Decode(b->left_wall())});
    Box& box = boxes.emplace_back();
    for (const Vec3& corner : quads_.back()) box.Add(corner);
  };
  for (const v1::Path& path : track.paths()) {
    if (path.interfaces().empty()) continue;
    const v1::Interface* previous = by_id[path.from_interface_id()];
    for (const v1::Interface& interface : path.interfaces())
      join(std::exchange(previous, &interface), &interface);
    join(previous, path.closed() ? &path.interfaces(0) : by_id[path.rejoin_interface_id()]);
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
