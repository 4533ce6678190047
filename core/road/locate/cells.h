// The fast path of locating a car. Each step of the road has a cell: the space round it in which
// that step is sure to be the nearest of its stretch of road. A car that is still in the cell of
// its hint is located with no search:
//
//   share = clamp(dot(position - cell.from, cell.along), 0, 1)
#pragma once

#include <array>
#include <span>

#include "core/geometry/simd.h"
#include "core/road/locate/shared_pages.h"
#include "core/track/model/layout.h"

namespace trackd {

// A car within this height of a surface may be standing on it.
inline constexpr double kStandingM = 2;

// A cell ends at the planes that halve the bends to the next steps, which is where those become
// nearer. To the sides, up and down, it stops short of where any such planes nearby cross. Near a
// junction or a step of no length it is empty.
struct alignas(64) Cell {
  // How far a point is from the back plane, the front plane, the sides, and top and bottom. The
  // first is negative outside, and the others are over 1 in size.
  Float4 Measure(const Vec3& offset) const {
    return planes.x * Broadcast(static_cast<float>(offset.x)) +
           planes.y * Broadcast(static_cast<float>(offset.y)) +
           planes.z * Broadcast(static_cast<float>(offset.z));
  }

  static bool Holds(Float4 measure) {
    constexpr float kAny = std::numeric_limits<float>::infinity();
    // The front stands back by the rounding, which on a long step is more than a hair.
    return All((measure >= Float4{0, -kAny, -1, -1}) & (measure <= Float4{kAny, 1 - 1e-6F, 1, 1}));
  }

  Vec3 from;               // What offsets are measured from.
  Vec3 along;              // An offset's dot product with this is its share of the step.
  std::uint64_t hint = 0;  // HintFor() without its guess at the step, which insertions change.
  float calm_m = 0;  // Within this distance along the road, none has a smaller `radius_m` than it.
  float radius_m = 0;  // Its own two planes cross no nearer than this.
  Point4 planes;
};

// Immutable and thread-safe.
class Cells {
 public:
  Cells() = default;
  explicit Cells(const Layout& layout);

  // The same, for a layout that differs from `earlier`'s only at the slots `moved`. It shares all
  // that those cannot affect. Both must have one path, or both several.
  Cells(const Layout& layout, const Cells& earlier, std::span<const Slot> moved);

  const Cell& operator[](StepIndex step) const {
    const StepKey key = keys_[step];
    return pages_[key / kPageSteps][key % kPageSteps];
  }

 private:
  // Makes the cells of `steps` anew. `context` is all that lies within `calmest_m_` of them.
  void Rebuild(const Layout& layout, std::span<const StepIndex> steps,
               std::span<const StepIndex> context);

  // Lowers the `calm_m` of the cells either side of a tight one.
  void Spread(const Layout& layout, StepIndex tight);

  Cell& Write(StepIndex step) {
    return pages_.Own(keys_[step] / kPageSteps)[keys_[step] % kPageSteps];
  }

  double calmest_m_ = 0;  // No `calm_m` is greater.
  StepKeys keys_;
  SharedPages<std::array<Cell, kPageSteps>> pages_;
};

}  // namespace trackd
