// Where a road ends sideways. Outwards from the middle come the wall, which is the track's limit,
// the kerb's outer side, which is a line's limit, and the barrier behind the run-off.
#pragma once

#include <array>

#include "core/track/model/layout.h"

namespace trackd {

enum class Boundary : std::uint8_t { kKerb, kBarrier };

// How far beyond its wall a boundary of an edge lies.
inline double BeyondWallM(const Edge& edge, Boundary boundary) {
  return edge.kerb_m + (boundary == Boundary::kBarrier ? edge.runoff_m : 0);
}

// From an interface's middle to one of its boundaries, which lie in the plane of its road. With
// nothing beyond the wall, it leads to the wall, bit for bit.
inline Vec3 ToBoundary(const Section& section, bool right, Boundary boundary) {
  const Interface& iface = *section.iface;
  const double beyond_m = BeyondWallM(iface.edges()[right ? 1 : 0], boundary);
  return (right ? section.half : -section.half) * (1 + 2 * beyond_m / iface.width_m);
}

// As Road::Corners(), out to a boundary.
inline std::array<Vec3, 4> CornersAt(const Layout& layout, StepIndex step, Boundary boundary) {
  const auto corner = [&](Slot slot, bool right) {
    return layout.middles()[slot] + ToBoundary(layout.sections()[slot], right, boundary);
  };
  const Step& ends = layout.steps()[step];
  return {corner(ends.from, false), corner(ends.from, true), corner(ends.to, true),
          corner(ends.to, false)};
}

// Whether either end of a step has a kerb or run-off.
inline bool HasEdges(const Layout& layout, StepIndex step) {
  const Step& ends = layout.steps()[step];
  return layout.sections()[ends.from].iface->stored_edges ||
         layout.sections()[ends.to].iface->stored_edges;
}

}  // namespace trackd
