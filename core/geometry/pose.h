// Rotations and rigid poses.
#pragma once

#include "core/geometry/vec3.h"

namespace trackd {

// A rotation. Functions here expect unit length; q and -q are the same rotation.
struct Quat {
  double x = 0;
  double y = 0;
  double z = 0;
  double w = 1;

  bool operator==(const Quat&) const = default;
};

// The rotation `b`, then `a`.
Quat operator*(const Quat& a, const Quat& b);

inline Quat Inverse(const Quat& q) { return {-q.x, -q.y, -q.z, q.w}; }

inline Vec3 Rotate(const Quat& q, const Vec3& v) {
  const Vec3 axis{q.x, q.y, q.z};
  const Vec3 twice = Cross(axis, v) * 2;
  return v + twice * q.w + Cross(axis, twice);
}

double Length(const Quat& q);

// `q`, which must not be zero, at unit length. One that already is comes back bit for bit.
Quat Normalized(const Quat& q);

// A turn about a unit axis. About kUp, a positive angle turns right.
Quat AboutAxis(const Vec3& axis, double angle_rad);

// The rotation that faces `look`, with its up as near to `up` as it can be.
Quat LookAlong(const Vec3& look, const Vec3& up = kUp);

// The rotation `share` of the way from `a` to `b`, the short way round.
Quat Blend(const Quat& a, const Quat& b, double share);

// Places a local space in the world. The identity leaves values bit for bit.
struct Pose {
  Vec3 position;
  Quat rotation;

  Vec3 ToWorld(const Vec3& point) const { return Rotate(rotation, point) + position; }
  Vec3 ToLocal(const Vec3& point) const { return Rotate(Inverse(rotation), point - position); }
  Quat ToWorld(const Quat& q) const { return Normalized(rotation * q); }
  Quat ToLocal(const Quat& q) const { return Normalized(Inverse(rotation) * q); }

  bool operator==(const Pose&) const = default;
};

}  // namespace trackd
