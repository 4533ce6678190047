// Four floats at a time. GCC and Clang have vector types, which become SSE2 on x86 and NEON on Arm.
// Any other compiler gets simd_portable.h, which gives the same bits.
//
// Use only what both have: braces, [], + - * / between vectors or with a number, comparisons, & and
// | of their results, and the functions here. Write Select() in place of `?:`.
#pragma once

#include <bit>
#include <cstdint>

#include "core/geometry/vec3.h"

#if !defined(__GNUC__) || defined(TRACKD_PORTABLE_SIMD)
#include "core/geometry/simd_portable.h"
#endif

namespace trackd {

#if defined(__GNUC__) && !defined(TRACKD_PORTABLE_SIMD)

using Float4 = float __attribute__((vector_size(16)));
using LaneBits = int32_t __attribute__((vector_size(16)));
using Pair = double __attribute__((vector_size(16)));

// In each lane, `a` where the comparison held and `b` where it did not.
inline Float4 Select(LaneBits held, Float4 a, Float4 b) { return held ? a : b; }
inline Float4 Min(Float4 a, Float4 b) { return a < b ? a : b; }
inline Float4 Max(Float4 a, Float4 b) { return a > b ? a : b; }

// Whether a comparison held in every lane.
inline bool All(LaneBits held) {
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  const auto halves = std::bit_cast<Halves>(held);
  return (halves[0] & halves[1]) == ~std::uint64_t{0};
}

// std::clamp(value, 0, 1), which compilers are apt to give branches. NaN becomes 0.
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

#else

using portable_simd::All;
using portable_simd::Clamp01;
using portable_simd::Float4;
using portable_simd::LaneBits;
using portable_simd::Least;
using portable_simd::Max;
using portable_simd::Min;
using portable_simd::Pair;
using portable_simd::Select;

#endif

inline Float4 Broadcast(float value) { return Float4{value, value, value, value}; }

// Non-negative values with their lowest four bits replaced by `first`, `first` + 1 and so on, so
// that a minimum also tells where it was found. A value changes by under 2e-6 of itself, and grows
// by 1e-30 to stay clear of the slow subnormal range.
inline Float4 Tag(Float4 values, int32_t first) {
  const auto bits = std::bit_cast<LaneBits>(values + 1e-30F);
  return std::bit_cast<Float4>((bits & ~15) | (LaneBits{0, 1, 2, 3} + first));
}

inline uint32_t TagOf(Float4 tagged) { return std::bit_cast<LaneBits>(tagged)[0] & 15; }

// A value that stands for "nothing here": finite when squared and summed, and beyond any bound.
inline constexpr float kFarLane = 1e18F;

// `values`, with the one that equals `taken` put out of reach.
inline Float4 Without(Float4 values, Float4 taken) {
  return Select(values == taken, Broadcast(kFarLane * kFarLane), values);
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

// Asks the processor to bring this into its cache. It changes no result.
inline void PrefetchMemory([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace trackd
