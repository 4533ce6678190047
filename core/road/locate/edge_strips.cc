#include "core/road/locate/edge_strips.h"

namespace trackd {

std::vector<Strip> StripsOf(const Layout& layout, const PathLayout& path, bool right,
                            Boundary boundary) {
  const auto sides_at = [&](Slot slot) {
    const Section& section = layout.sections()[slot];
    const Vec3 wall = right ? section.half : -section.half;
    const Vec3 inner =
        layout.middles()[slot] +
        (boundary == Boundary::kKerb ? wall : ToBoundary(section, right, Boundary::kKerb));
    const Vec3 outer = layout.middles()[slot] + ToBoundary(section, right, boundary);
    return right ? std::array{inner, outer} : std::array{outer, inner};
  };
  std::vector<Strip> strips;
  bool goes_on = false;
  for (StepIndex step = path.first_step; step < path.end_step; ++step) {
    const std::array<Vec3, 2> from = sides_at(layout.steps()[step].from);
    const std::array<Vec3, 2> to = sides_at(layout.steps()[step].to);
    const bool went_on = std::exchange(goes_on, from[0] != from[1] || to[0] != to[1]);
    if (!goes_on) continue;
    if (!went_on) strips.emplace_back().push_back(from);
    strips.back().push_back(to);
  }
  return strips;
}

}  // namespace trackd
