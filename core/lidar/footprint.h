// A car as a lidar sees it, and as other cars touch it: a rectangle on the ground.
#pragma once

#include <array>

#include "core/geometry/vec3.h"

namespace trackd {

struct Footprint {
  // In order round it.
  std::array<Vec3, 4> Corners() const;

  Vec3 position;         // Of its middle.
  Vec3 forward = kLook;  // These two are square to each other, and of unit length.
  Vec3 up = kUp;
  double length_m = 0;
  double width_m = 0;
};

// Whether the two overlap as seen along the first one's up. Each is half as high as it is wide, so
// a car on a bridge does not touch one below it.
bool Touch(const Footprint& a, const Footprint& b);

}  // namespace trackd
