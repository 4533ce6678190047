// The racing line between two nodes. Nodes only say where the line crosses each interface; this is
// the smooth curve through them that cars aim at, and it stays inside the walls, or on the kerbs
// where its nodes use them.
#pragma once

#include <array>

#include "core/road/locate/route_view.h"

namespace trackd {

// The line across one step, as the car drives it: a cubic Bezier curve. At each node it follows
// the circle through that node and its two neighbours. Its handles are shortened to lie inside the
// walls, and so does the curve, which stays within their hull. If one of those four nodes is on a
// kerb, the kerbs' outer sides take the place of the walls.
class LineCurve {
 public:
  // A curve depends on nothing that is more than this many steps from its own.
  static constexpr int kStepsInSight = 5;

  LineCurve(const RouteView& route_view, StepIndex step, int line);

  // `parameter` runs from 0 at the step's entry to 1 at its exit.
  Vec3 At(double parameter) const;

  // How far along the chord between the nodes a point lies, from 0 to 1.
  double ShareOf(const Vec3& point) const { return ClosestShare(points_[0], points_[3], point); }

  // The point of the curve that has this ShareOf().
  Vec3 AtShare(double share) const;

  double ChordM() const { return Distance(points_[0], points_[3]); }

 private:
  std::array<Vec3, 4> points_;
};

}  // namespace trackd
