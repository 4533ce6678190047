// One car's drive, as a log has it: time, position, and whatever else was logged.
#pragma once

#include <vector>

#include "core/geometry/vec3.h"

namespace trackd {

// Each column has a value for each time, or is empty if it was not logged.
struct Recording {
  std::vector<double> time_s;  // Rising. There may be gaps.
  std::vector<Vec3> points;    // In the wire frame.
  bool has_heights = false;    // If not, the points are level.

  // Loggers seldom say which unit or sign these have, so they are compared with the points.
  std::vector<double> speed;
  bool speed_is_mps = false;  // The log did say.
  std::vector<double> yaw_rate;
  std::vector<double> steering;

  // 0 to 1.
  std::vector<double> throttle;
  std::vector<double> brake;
};

}  // namespace trackd
