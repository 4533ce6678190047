// A track's layout with the spatial indexes that drivers' queries need.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/box_tree.h"
#include "core/geometry/point_index.h"
#include "core/track/layout.h"

namespace trackd {

// In track space, so it outlives a change of the track's pose. Immutable and thread-safe.
class Road : public Layout {
 public:
  explicit Road(Track track);

  // See Layout.
  Road(Track track, const Road& earlier, std::span<const Slot> changed);

  bool empty() const { return sections().empty(); }

  // The interface whose middle is nearest, on any path. The road must not be empty.
  Slot NearestInterface(const Vec3& point) const { return middles_index_.Nearest(point); }

  // The step of least `cost`, the first if several tie. A step's cost must be no less than
  // SurfaceDistanceM(); `cost` is given the least so far, and may return anything above that
  // for a step that cannot beat it. The road must not be empty.
  StepIndex CheapestStep(const Vec3& point,
                         absl::FunctionRef<double(StepIndex, double least)> cost) const;

  // The corners of a step's surface, in order round it.
  std::array<Vec3, 4> Corners(StepIndex step) const;

  // A step's surface is four triangles that meet at its centre, which holds the line of middles
  // even where the road twists.
  double SurfaceDistanceM(StepIndex step, const Vec3& point) const;

  // Whether `point`, seen along `up`, is on the step's surface.
  bool Covers(StepIndex step, const Vec3& up, const Vec3& point) const;

  // The greater of the widths at the step's ends.
  double WidthM(StepIndex step) const;

 private:
  PointIndex middles_index_;
  BoxTree steps_index_;
  std::vector<StepIndex> box_firsts_;  // Box i holds the steps from [i] up to [i + 1].
};

}  // namespace trackd
