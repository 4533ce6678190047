// Ranges round a pose, as a lidar measures them.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/world/cast_scene.h"

namespace trackd {

inline constexpr std::uint32_t kMaxBeams = 65'536;

struct ScanOptions {
  std::uint32_t beams = 0;  // 1 to kMaxBeams. A single beam looks straight ahead.
  // From the first beam, on the left, to the last. Positive. With a whole turn, the most, the first
  // beam looks straight back and the last stops one spacing short of it.
  double arc_rad = 0;
  double range_m = 0;  // Positive, up to kMaxRangeM.
  CastFilter filter;
};

// Scan() checks this too. It is here for callers to use before they make room for the ranges.
absl::Status CheckScanOptions(const ScanOptions& options);

// Fills `ranges_m`, which must have an entry for each beam, from left to right. The beams lie in
// the XZ plane of `pose`, round its +Z; its rotation may have any length but zero. A beam gives the
// distance to the first surface or collider, shield or not, or else `range_m`. An error leaves
// `ranges_m` as it was. Thread-safe.
absl::Status Scan(const CastScene& scene, const Pose& pose, const ScanOptions& options,
                  std::span<float> ranges_m);

}  // namespace trackd
