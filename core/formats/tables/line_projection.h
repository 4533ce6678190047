// Putting a line that was drawn or driven elsewhere onto a track's interfaces.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/track/model/track.h"

namespace trackd {

// In world space, with at least two points. Their heights do not count.
struct DrivenLine {
  std::vector<Vec3> points;
  std::vector<double> speeds_mps;  // By point, or empty.
  bool closed = false;
};

struct ProjectedLine {
  Track track;
  double share_of_main_path = 0;  // Of its interfaces, how many the line crosses: 0 to 1.
};

// `track` with a node of line `number` where a smooth curve through the points crosses each
// interface. The line is followed along the road, so a crossing does not confuse it. Where it runs
// beyond a wall, by up to half the road's width, it is given the kerb that it needs. Fails if most
// of the line is off the road.
absl::StatusOr<ProjectedLine> ProjectLine(const Track& track, const DrivenLine& line, int number,
                                          std::vector<std::string>& notes);

}  // namespace trackd
