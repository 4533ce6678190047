// Vectors in the wire frame: left-handed, +X right, +Y up, +Z look, in metres.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace trackd {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;

  bool operator==(const Vec3&) const = default;
};

inline constexpr Vec3 kRight{1, 0, 0};
inline constexpr Vec3 kUp{0, 1, 0};
inline constexpr Vec3 kLook{0, 0, 1};

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
inline Vec3 operator*(const Vec3& a, double k) { return {a.x * k, a.y * k, a.z * k}; }
inline Vec3 operator/(const Vec3& a, double k) { return {a.x / k, a.y / k, a.z / k}; }

inline double Dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Cross(kUp, kLook) is kRight.
inline Vec3 Cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline double SquaredLength(const Vec3& a) { return Dot(a, a); }
inline double Length(const Vec3& a) { return std::sqrt(Dot(a, a)); }
inline double Distance(const Vec3& a, const Vec3& b) { return Length(a - b); }
inline Vec3 Lerp(const Vec3& a, const Vec3& b, double share) { return a + (b - a) * share; }
inline Vec3 Horizontal(const Vec3& a) { return {a.x, 0, a.z}; }

// `a` at unit length, or `fallback` if it is too short to have a direction.
inline Vec3 DirectionOr(const Vec3& a, const Vec3& fallback) {
  const double length = Length(a);
  return length > 1e-12 ? a * (1 / length) : fallback;
}

// How far from `a` (0) to `b` (1) lies the point of that segment that is closest to `point`.
inline double ClosestShare(const Vec3& a, const Vec3& b, const Vec3& point) {
  const Vec3 along = b - a;
  const double squared = SquaredLength(along);
  return squared > 0 ? std::clamp(Dot(point - a, along) / squared, 0.0, 1.0) : 0;
}

// An axis-aligned box, empty until something is added.
struct Box {
  Vec3 low{kInfinity, kInfinity, kInfinity};
  Vec3 high{-kInfinity, -kInfinity, -kInfinity};

  void Add(const Vec3& p) { Add(Box{p, p}); }
  void Add(const Box& b) {
    low = {std::min(low.x, b.low.x), std::min(low.y, b.low.y), std::min(low.z, b.low.z)};
    high = {std::max(high.x, b.high.x), std::max(high.y, b.high.y), std::max(high.z, b.high.z)};
  }
  Vec3 Centre() const { return (low + high) / 2; }

  bool operator==(const Box&) const = default;
};

}  // namespace trackd
