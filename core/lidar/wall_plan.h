// A track's walls as seen from above, for lidars that follow the road over its hills.
//
// Seen from above, a bridge's walls would stand across the road below it. So whatever lies over or
// under another road has a Level, which says from which heights it can be seen.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/box_tree.h"
#include "core/road/locate/road.h"

namespace trackd {

// The heights, at one point of the map, that are nearer to something than to the roads that pass
// over or under it there.
struct Level {
  // Whether a car at `position` would be within them, if its own slope went on as far as `at`.
  bool SeenFrom(const Vec3& position, const Vec3& up) const {
    if (low_m == -kInfinity && high_m == kInfinity) return true;
    const double height_m = position.y - Dot(Horizontal(at - position), up) / std::max(up.y, 0.5);
    return height_m >= low_m && height_m <= high_m;
  }

  Vec3 at;
  double low_m = -kInfinity;
  double high_m = kInfinity;
};

// In track space. Immutable and thread-safe.
class WallPlan {
 public:
  struct Segment {
    Vec3 from;
    Vec3 to;
    Level level;
  };

  // Of the walls that WallQuads() gives, and it fails as that does.
  static absl::StatusOr<WallPlan> Build(const Road& road);

  // Those of one wall follow each other, and each starts exactly where the last one ends, unless
  // the wall has a gap there.
  std::span<const Segment> segments() const { return segments_; }

  // Calls `visit` with spans of segments, which together have all that come within `range_m`.
  template <typename Visitor>
  void ForEachNear(const Vec3& point, double range_m, const Visitor& visit) const {
    BoxTree::Search search(runs_, Horizontal(point));
    search.Narrow(static_cast<float>(range_m));
    runs_.Visit(search, [&](size_t run) {
      visit(segments().subspan(run * kRun, std::min(kRun, segments_.size() - run * kRun)));
    });
  }

  // Of something that stands on the road along this line, which may be a single point.
  Level LevelOf(const Vec3& from, const Vec3& to) const;

 private:
  static constexpr size_t kRun = 8;

  std::vector<Segment> segments_;
  BoxTree runs_;                            // Of kRun segments each, at height 0.
  std::vector<std::array<Vec3, 4>> quads_;  // The road's steps, out to their walls.
  BoxTree steps_;                           // Of those, at height 0.
};

}  // namespace trackd
