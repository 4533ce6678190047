// The surface that a track lies on, as edits see it.
//
// An edit that snaps an interface needs only the height of the ground at a point. It asks through
// this class, so that the track's code needs no ray tracer. World gives the answers of real meshes.
#pragma once

#include <optional>

#include "core/ground/snap.h"

namespace trackd {

// By itself this is no ground at all, so every snap misses.
class Ground {
 public:
  virtual ~Ground() = default;

  virtual bool empty() const { return true; }

  // The surface above or below `point`, which is in world space, or nullopt.
  virtual std::optional<SnapHit> Snap(const Vec3& /*point*/, const SnapOptions& /*options*/) const {
    return std::nullopt;
  }
};

}  // namespace trackd
