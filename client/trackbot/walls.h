// The bot's own judge of whether a car is on the road. It looks at the walls that GetTrack gives,
// and takes nothing from the answers that the car is steered by.
#pragma once

#include <array>
#include <vector>

#include "core/geometry/box_tree.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {

class Walls {
 public:
  explicit Walls(const v1::GetTrackResponse& track);

  // Whether `point`, seen from above, is between the walls of a stretch of road at its height.
  bool Contain(const Vec3& point) const;

 private:
  std::vector<std::array<Vec3, 4>> quads_;
  BoxTree tree_;
};

}  // namespace trackd
