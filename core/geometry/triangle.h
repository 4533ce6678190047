// Tests of a point against a segment or a triangle, for finding the road under a car.
#pragma once

#include "core/geometry/vec3.h"

namespace trackd {

inline double SquaredDistanceToSegment(const Vec3& a, const Vec3& b, const Vec3& point) {
  return SquaredLength(point - Lerp(a, b, ClosestShare(a, b, point)));
}

// Whether `point`, seen along `axis`, lies in the triangle or within a micrometre of it.
inline bool TriangleCovers(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& axis,
                           const Vec3& point) {
  constexpr double kSquaredSlack = 1e-12;
  const double area = Dot(Cross(b - a, c - a), axis);
  if (std::abs(area) < 1e-12) return false;
  const auto inside = [&](const Vec3& from, const Vec3& to) {
    const double side = Dot(Cross(to - from, point - from), axis);
    return side * area >= 0 || side * side <= kSquaredSlack * SquaredLength(to - from);
  };
  return inside(a, b) && inside(b, c) && inside(c, a);
}

inline double SquaredDistanceToTriangle(const Vec3& a, const Vec3& b, const Vec3& c,
                                        const Vec3& point) {
  const Vec3 normal = DirectionOr(Cross(b - a, c - a), {});
  if (TriangleCovers(a, b, c, normal, point)) {
    const double height = Dot(point - a, normal);
    return height * height;
  }
  return std::min({SquaredDistanceToSegment(a, b, point), SquaredDistanceToSegment(b, c, point),
                   SquaredDistanceToSegment(c, a, point)});
}

}  // namespace trackd
