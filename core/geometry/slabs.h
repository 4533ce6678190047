// Where a ray enters and leaves an axis-aligned box, by the slab method.
#pragma once

#include "core/geometry/vec3.h"

namespace trackd {

// From and to where a ray is in something. It misses if `enter` is above `leave`.
struct RayStretch {
  double enter = 0;
  double leave = kInfinity;
};

// In lengths of `direction`, and never behind `origin`.
inline RayStretch StretchIn(const Box& box, const Vec3& origin, const Vec3& direction) {
  RayStretch stretch;
  const auto narrow = [&](double low, double high, double step) {
    if (step != 0) {
      stretch.enter = std::max(stretch.enter, (step > 0 ? low : high) / step);
      stretch.leave = std::min(stretch.leave, (step > 0 ? high : low) / step);
    } else if (low > 0 || high < 0) {
      stretch.leave = -kInfinity;
    }
  };
  narrow(box.low.x - origin.x, box.high.x - origin.x, direction.x);
  narrow(box.low.y - origin.y, box.high.y - origin.y, direction.y);
  narrow(box.low.z - origin.z, box.high.z - origin.z, direction.z);
  return stretch;
}

}  // namespace trackd
