// The transform of a node in a model file. Unlike a Pose, it may also scale, shear and mirror.
#pragma once

#include "core/geometry/vec3.h"

namespace trackd {

// Where a child's three axes and its origin lie in its parent.
struct Affine {
  Vec3 x = kRight;
  Vec3 y = kUp;
  Vec3 z = kLook;
  Vec3 origin;

  Vec3 Direction(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3 Point(const Vec3& p) const { return Direction(p) + origin; }
  Affine operator*(const Affine& child) const {
    return {Direction(child.x), Direction(child.y), Direction(child.z), Point(child.origin)};
  }
  bool Mirrors() const { return Dot(Cross(x, y), z) < 0; }

  static Affine Scaling(double factor) { return {kRight * factor, kUp * factor, kLook * factor}; }
};

}  // namespace trackd
