// The largest surface that can be traced, and a quick measure of a surface against it. Tracing
// takes time and memory for each tile, and a tile's size goes by the road's width, so the limit is
// a length in road widths.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "core/world/world.h"

namespace trackd {

inline constexpr double kMaxTracedWidths = 28'000;

// RESOURCE_EXHAUSTED if the level faces cover more ground than kMaxTracedWidths of a road `width_m`
// wide. Faces above each other count once. With a `start`, only those count that are joined to it,
// across gaps of up to a road's width or two.
absl::Status CheckTraceSize(const World& world, LayerMask layers, double width_m,
                            const std::optional<Vec3>& start);

// The error for a surface that is over the limit.
absl::Status TooLargeToTrace(double width_m);

}  // namespace trackd
