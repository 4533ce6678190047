// A lidar that works on the map: it measures the level distances from a car's middle to the walls
// and to other cars. So a hill neither hides a wall nor lets a beam pass over one. On level ground
// it gives what a scan of the walls and the bodies gives (core/world/scan.h), with no ray tracer.
//
// It casts no rays. Each segment that is in range covers a run of neighbouring beams, which the
// bearings of its two ends give. Along that run the reciprocal of the range is linear in the beam's
// direction d. For ends a and b, measured from the lidar,
//
//   1 / range = cross(d, b - a) / cross(a, b)
//
// and each beam keeps the greatest. Segments that share an end share its bearing, so no beam slips
// between them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/lidar/footprint.h"
#include "core/lidar/wall_plan.h"

namespace trackd {

// As ScanOptions has them.
struct LidarOptions {
  std::uint32_t beams = 0;
  double arc_rad = 0;
  double range_m = 0;
};

struct LidarTarget {
  Footprint footprint;
  Level level;  // From WallPlan::LevelOf().
};

// Immutable and thread-safe.
class Lidar {
 public:
  static absl::StatusOr<Lidar> Create(const LidarOptions& options);

  const LidarOptions& options() const { return options_; }

  // Scans from the middle of `cars[own]`, which it does not see. `ranges_m` must have an entry for
  // each beam, and gets them from left to right. It allocates nothing.
  void Scan(const WallPlan& walls, std::span<const LidarTarget> cars, size_t own,
            std::span<float> ranges_m) const;

 private:
  // A point in the lidar's own axes.
  struct End {
    double aside_m = 0;
    double ahead_m = 0;
    double bearing_rad = 0;  // From -pi to pi; positive is right.
  };

  explicit Lidar(const LidarOptions& options);

  size_t BeamsBefore(double bearing_rad) const;
  void Cover(const End& a, const End& b, std::span<float> reciprocals) const;

  LidarOptions options_;
  double first_rad_ = 0;
  double beams_per_rad_ = 1;
  std::vector<float> asides_;  // Each beam's direction.
  std::vector<float> aheads_;
};

}  // namespace trackd
