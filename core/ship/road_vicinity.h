// The part of the ground that lies near a track, seen from above. A model's scenery may be many
// times larger than its road, and no car is put there.
#pragma once

#include "core/geometry/box_tree.h"
#include "core/ground/triangle_ground.h"
#include "core/track/model/track.h"

namespace trackd {

class RoadVicinity {
 public:
  // It reaches at least `margin_m` beyond the kerbs and the run-off, at any height.
  RoadVicinity(const Track& track, double margin_m);

  // The triangles that come within it and are not upright, with just the vertices that they use.
  GroundPatch Crop(const GroundPatch& patch) const;

 private:
  bool Touches(const Triangle& triangle) const;

  BoxTree steps_;
};

}  // namespace trackd
