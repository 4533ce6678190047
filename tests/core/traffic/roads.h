// Small layouts with merges, crossings and forks.
#pragma once

#include "tests/support/shapes.h"

namespace trackd {

// Every 5 m or so.
inline std::vector<Vec3> Line(const Vec3& from, const Vec3& to) {
  const int steps = static_cast<int>(std::ceil(Distance(from, to) / 5));
  std::vector<Vec3> points(steps + 1);
  for (int i = 0; i <= steps; ++i) points[i] = Lerp(from, to, static_cast<double>(i) / steps);
  return points;
}

// From z = -600 to 600. Interface 121 is at the origin.
inline Track Highway(double width_m = 12) {
  return OpenTrack(Line({0, 0, -600}, {0, 0, 600}), width_m);
}
inline constexpr InterfaceId kAtOrigin{121};

// The highway, and path 2 through the origin in this direction and at this height.
inline Track Crossroads(const Vec3& direction, double height_m = 0) {
  Track track = Highway();
  AddPath(track, {}, Line(direction * -600 + kUp * height_m, direction * 600 + kUp * height_m));
  return track;
}

// The highway, and path 2 that bends off to the right at the origin, or bends into it there.
inline Track WithBranch(bool merges) {
  std::vector<Vec3> points;
  for (int i = 1; i <= 100; ++i) {
    const double along_m = 5.0 * i;
    points.push_back({0.4 * (std::hypot(along_m, 60) - 60), 0, merges ? -along_m : along_m});
  }
  if (merges) std::ranges::reverse(points);
  Track track = Highway();
  AddPath(track, merges ? Path{.rejoin = kAtOrigin} : Path{.from = kAtOrigin}, points);
  return track;
}

inline Track Switched(Track track, bool set) {
  Path branch = track.paths().at(PathId{2}).path;
  branch.from_switched = set;
  track.PutPath(branch);
  return track;
}

}  // namespace trackd
