// Moving many points between a pose's space and the world, without a quaternion for each.
#pragma once

#include "core/geometry/pose.h"

namespace trackd {

// A pose as an origin and three unit axes, which is the quicker form for moving many points.
struct Axes {
  Vec3 origin;
  Vec3 right = kRight;
  Vec3 up = kUp;
  Vec3 look = kLook;

  static Axes Of(const Pose& pose) {
    return {pose.position, Rotate(pose.rotation, kRight), Rotate(pose.rotation, kUp),
            Rotate(pose.rotation, kLook)};
  }

  // Faces exactly along `look`, with its up as near to `up` as it can be. Both are of unit length.
  static Axes Facing(const Vec3& origin, const Vec3& look, const Vec3& up) {
    Vec3 across = Cross(up, look);
    if (SquaredLength(across) < 1e-18) across = std::abs(look.y) < 0.9 ? Cross(kUp, look) : kRight;
    const Vec3 square_up = DirectionOr(Cross(look, across), kUp);
    return {origin, Cross(square_up, look), square_up, look};
  }

  Vec3 TurnToLocal(const Vec3& v) const { return {Dot(right, v), Dot(up, v), Dot(look, v)}; }
  Vec3 TurnToWorld(const Vec3& v) const { return right * v.x + up * v.y + look * v.z; }
  Vec3 ToLocal(const Vec3& point) const { return TurnToLocal(point - origin); }
  Vec3 ToWorld(const Vec3& point) const { return TurnToWorld(point) + origin; }
  Axes ToLocal(const Axes& other) const {
    return {ToLocal(other.origin), TurnToLocal(other.right), TurnToLocal(other.up),
            TurnToLocal(other.look)};
  }

  // The half sides of the least axis-aligned box round one that has these in the other space.
  Vec3 HalfToLocal(const Vec3& half) const {
    return {Dot(Abs(right), half), Dot(Abs(up), half), Dot(Abs(look), half)};
  }
  Vec3 HalfToWorld(const Vec3& half) const {
    return Abs(right) * half.x + Abs(up) * half.y + Abs(look) * half.z;
  }

 private:
  static Vec3 Abs(const Vec3& v) { return {std::abs(v.x), std::abs(v.y), std::abs(v.z)}; }
};

}  // namespace trackd
