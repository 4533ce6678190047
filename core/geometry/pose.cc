#include "core/geometry/pose.h"

namespace trackd {
namespace {

double QuatDot(const Quat& a, const Quat& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

Quat FromAxes(const Vec3& right, const Vec3& up, const Vec3& look) {
  // Four forms of one answer, each scaled by one component; the largest is the best conditioned.
  const double w = 1 + right.x + up.y + look.z;
  const double x = 1 + right.x - up.y - look.z;
  const double y = 1 - right.x + up.y - look.z;
  const double z = 1 - right.x - up.y + look.z;
  const double largest = std::max({w, x, y, z});
  if (largest == w) return Normalized({up.z - look.y, look.x - right.z, right.y - up.x, w});
  if (largest == x) return Normalized({x, up.x + right.y, look.x + right.z, up.z - look.y});
  if (largest == y) return Normalized({up.x + right.y, y, look.y + up.z, look.x - right.z});
  return Normalized({look.x + right.z, look.y + up.z, z, right.y - up.x});
}

}  // namespace

Quat operator*(const Quat& a, const Quat& b) {
  return {
      a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
      a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

double Length(const Quat& q) { return std::sqrt(QuatDot(q, q)); }

Quat Normalized(const Quat& q) {
  const double length = Length(q);
  if (std::abs(length - 1) < 1e-14) return q;
  return {q.x / length, q.y / length, q.z / length, q.w / length};
}

Quat AboutAxis(const Vec3& axis, double angle_rad) {
  const Vec3 part = axis * std::sin(angle_rad / 2);
  return {part.x, part.y, part.z, std::cos(angle_rad / 2)};
}

Quat LookAlong(const Vec3& look, const Vec3& up) {
  const Vec3 forward = DirectionOr(look, kLook);
  const Vec3 any_right = DirectionOr(Cross(kUp, forward), kRight);
  const Vec3 right = DirectionOr(Cross(up, forward), any_right);
  return FromAxes(right, Cross(forward, right), forward);
}

Quat Blend(const Quat& a, const Quat& b, double share) {
  const double keep = 1 - share;
  const double take = QuatDot(a, b) < 0 ? -share : share;
  return Normalized({a.x * keep + b.x * take, a.y * keep + b.y * take, a.z * keep + b.z * take,
                     a.w * keep + b.w * take});
}

}  // namespace trackd
