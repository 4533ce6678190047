// What the road is made of at each point: its zones, its kerbs and run-off, and the weather.
#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "core/track/model/layout.h"

namespace trackd {

struct Surface {
  double grip = 1;  // As a share of dry road's, with the weather.
  ZoneId zone{};    // A hole if there is one, else the zone that sets the grip, else a jump.
  bool jump = false;
  bool hole = false;
};

// An index of one Layout's zones by step. Immutable and thread-safe.
class SurfaceMap {
 public:
  SurfaceMap() = default;
  explicit SurfaceMap(const Layout& layout);

  // The same as building afresh, for a layout whose interfaces are in the order of `earlier`'s.
  SurfaceMap(const Layout& layout, const SurfaceMap& earlier);

  // Calls `visit` for each zone that covers some of the step's width.
  void ForEachZoneOn(StepIndex step, absl::FunctionRef<void(const Zone&)> visit) const;

  // Under a car that is `width_m` wide, and whose middle is at `t`, `share` of the way along a step
  // of `layout`. The lowest grip under any part of it counts; docs/surfaces.md has the rules.
  Surface At(const Layout& layout, StepIndex step, double share, double t, double width_m) const;

 private:
  struct Index;

  std::shared_ptr<const Index> index_;  // Null if there are no zones.
};

// The kerbs and run-off `share` of the way along a step.
Edges EdgesAt(const Layout& layout, StepIndex step, double share);

}  // namespace trackd
