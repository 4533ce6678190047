// Four floats at a time, in the compiler's portable vector types: SSE2 on x86, NEON on Arm.
#pragma once

#include <cstdint>

#include "core/geometry/vec3.h"

namespace trackd {

using Float4 = float __attribute__((vector_size(16)));
using LaneBits = int32_t __attribute__((vector_size(16)));
using Pair = double __attribute__((vector_size(16)));

inline Float4 Broadcast(float value) { return Float4{value, value, value, value}; }
inline Float4 Min(Float4 a, Float4 b) { return a < b ? a : b; }
inline Float4 Max(Float4 a, Float4 b) { return a > b ? a : b; }

// Whether a comparison held in every lane.
inline bool All(LaneBits held) {
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  const auto halves = __builtin_bit_cast(Halves, held);
  return (halves[0] & halves[1]) == ~std::uint64_t{0};
}

// std::clamp(value, 0, 1), which compilers are apt to give branches.
inline double Clamp01(double value) {
  Pair pair = {value, value};
  pair = pair > Pair{0, 0} ? pair : Pair{0, 0};
  return (pair < Pair{1, 1} ? pair : Pair{1, 1})[0];
}

// The least of the four values, in every lane.
inline Float4 Least(Float4 a) {
  a = Min(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
  return Min(a, __builtin_shufflevector(a, a, 1, 0, 3, 2));
}

// Non-negative values with their lowest four bits replaced by `first`, `first` + 1 and so on, so
// that a minimum also tells where it was found. A value changes by under 2e-6 of itself, and grows
// by 1e-30 to stay clear of the slow subnormal range.
inline Float4 Tag(Float4 values, int32_t first) {
  const auto bits = __builtin_bit_cast(LaneBits, values + 1e-30F);
  return __builtin_bit_cast(Float4, (bits & ~15) | (LaneBits{0, 1, 2, 3} + first));
}

inline uint32_t TagOf(Float4 tagged) { return __builtin_bit_cast(LaneBits, tagged)[0] & 15; }

// A value that stands for "nothing here": finite when squared and summed, and beyond any bound.
inline constexpr float kFarLane = 1e18F;

// `values`, with the one that equals `taken` put out of reach.
inline Float4 Without(Float4 values, Float4 taken) {
  return values == taken ? Broadcast(kFarLane * kFarLane) : values;
}

struct Point4 {
  Float4 x;
  Float4 y;
  Float4 z;
};

inline void SetLane(Point4& lanes, size_t lane, const Vec3& point) {
  lanes.x[lane] = static_cast<float>(point.x);
  lanes.y[lane] = static_cast<float>(point.y);
  lanes.z[lane] = static_cast<float>(point.z);
}

}  // namespace trackd
