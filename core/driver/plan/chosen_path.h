// How a racer tells its driver where to go in place of the racing line.
#pragma once

#include <cstdint>

#include "core/road/locate/road.h"

namespace trackd {

// A path that leaves the driver's line, as for a pass. The driver steers along it, and plans its
// speed for its bends. `ahead_m` is how far along the line `place` is from the car. The driver asks
// in rising order of that, as far as it needs to stop. Points are in track space.
class ChosenPath {
 public:
  virtual Vec3 PointAt(const Place& place, double ahead_m, const Vec3& on_line) const = 0;

  // Seen from above. Positive turns right, as the car drives.
  virtual double CurvaturePerM(const Place& place, double ahead_m, double line_per_m) const = 0;

  // The driver plans again as soon as this changes, and otherwise a few times a second.
  virtual std::uint8_t revision() const = 0;

 protected:
  ~ChosenPath() = default;
};

}  // namespace trackd
