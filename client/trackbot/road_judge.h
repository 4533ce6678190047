// The bot's own judge of whether a car is on the road. It looks at the interfaces' walls, and takes
// nothing from the answers that the car is steered by, or from the code that gives them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/geometry/box_tree.h"
#include "core/track/model/track.h"

namespace trackd {

// In track space.
class RoadJudge {
 public:
  explicit RoadJudge(const Track& track);

  // The road's normal, if `point`, seen from above, is between the walls of a stretch of road at
  // its height.
  std::optional<Vec3> NormalUnder(const Vec3& point) const;

 private:
  struct Quad {
    std::array<Vec3, 4> corners;
    Vec3 entry_up;
    Vec3 exit_up;
  };

  std::vector<Quad> quads_;
  BoxTree tree_;
};

}  // namespace trackd
