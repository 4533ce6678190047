// What casts and scans go against.
#pragma once

#include "core/ground/body_set.h"
#include "core/world/walls.h"
#include "core/world/world.h"

namespace trackd {

inline constexpr double kMaxRangeM = 100'000;

// It owns nothing, and any part may be null. The rays that Embree is given, for walls too, are
// added to the world's counter.
struct CastScene {
  const World* world = nullptr;
  const Walls* walls = nullptr;
  Pose track_pose;  // Places the walls. As a Track holds it: in bounds, with a unit rotation.
  const BodySet* bodies = nullptr;
};

// What can be hit.
struct CastFilter {
  LayerMask layers = LayerMask::All();  // Walls are on layer 0.
  bool skip_meshes = false;
  bool skip_walls = false;
  bool skip_bodies = false;
  BodyId ignore_body = kNoBody;  // It need not exist.

  bool Admits(int layer) const { return (layers.bits & LayerMask::Of(layer).bits) != 0; }
  bool Admits(const Body& body) const {
    return !skip_bodies && body.id != ignore_body && Admits(body.layer);
  }
  // If not, a caller need not have them built.
  bool AdmitsWalls() const { return !skip_walls && Admits(0); }
};

}  // namespace trackd
