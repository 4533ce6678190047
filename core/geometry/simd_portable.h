// The vector types of simd.h in standard C++, for compilers that have none, such as MSVC. Include
// simd.h, which chooses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace trackd::portable_simd {

template <typename T>
struct alignas(16) Lanes {
  static constexpr std::size_t kCount = 16 / sizeof(T);

  T& operator[](std::size_t lane) { return values[lane]; }
  T operator[](std::size_t lane) const { return values[lane]; }

  T values[kCount];  // NOLINT(modernize-avoid-c-arrays): one pair of braces fills it.
};

using Float4 = Lanes<float>;
using LaneBits = Lanes<std::int32_t>;
using Pair = Lanes<double>;

template <typename T, typename Function>
Lanes<T> EachLane(const Function& value_of) {
  Lanes<T> result{};
  for (std::size_t lane = 0; lane < Lanes<T>::kCount; ++lane) result[lane] = value_of(lane);
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define TRACKD_LANE_ARITHMETIC(op)                                     \
  template <typename T>                                                \
  Lanes<T> operator op(const Lanes<T>& a, const Lanes<T>& b) {         \
    return EachLane<T>([&](std::size_t i) { return a[i] op b[i]; });   \
  }                                                                    \
  template <typename T>                                                \
  Lanes<T> operator op(const Lanes<T>& a, std::type_identity_t<T> b) { \
    return EachLane<T>([&](std::size_t i) { return a[i] op b; });      \
  }                                                                    \
  template <typename T>                                                \
  Lanes<T> operator op(std::type_identity_t<T> a, const Lanes<T>& b) { \
    return EachLane<T>([&](std::size_t i) { return a op b[i]; });      \
  }                                                                    \
  template <typename T, typename Other>                                \
  Lanes<T>& operator op##=(Lanes<T>& a, const Other & b) {             \
    return a = a op b;                                                 \
  }

// A lane in which it holds has all its bits set.
#define TRACKD_LANE_COMPARISON(op)                                                       \
  inline LaneBits operator op(const Float4& a, const Float4& b) {                        \
    return EachLane<std::int32_t>([&](std::size_t i) { return a[i] op b[i] ? -1 : 0; }); \
  }                                                                                      \
  inline LaneBits operator op(const Float4& a, float b) { return a op Float4{b, b, b, b}; }
// NOLINTEND(bugprone-macro-parentheses)

TRACKD_LANE_ARITHMETIC(+)
TRACKD_LANE_ARITHMETIC(-)
TRACKD_LANE_ARITHMETIC(*)
TRACKD_LANE_ARITHMETIC(/)
TRACKD_LANE_ARITHMETIC(&)
TRACKD_LANE_ARITHMETIC(|)
TRACKD_LANE_COMPARISON(<)
TRACKD_LANE_COMPARISON(<=)
TRACKD_LANE_COMPARISON(>)
TRACKD_LANE_COMPARISON(>=)
TRACKD_LANE_COMPARISON(==)
#undef TRACKD_LANE_ARITHMETIC
#undef TRACKD_LANE_COMPARISON

template <typename T>
Lanes<T> operator-(const Lanes<T>& a) {
  return EachLane<T>([&](std::size_t i) { return -a[i]; });
}

inline Float4 Select(const LaneBits& held, const Float4& a, const Float4& b) {
  return EachLane<float>([&](std::size_t i) { return held[i] != 0 ? a[i] : b[i]; });
}
inline Float4 Min(const Float4& a, const Float4& b) { return Select(a < b, a, b); }
inline Float4 Max(const Float4& a, const Float4& b) { return Select(a > b, a, b); }

inline bool All(const LaneBits& held) { return (held[0] & held[1] & held[2] & held[3]) == -1; }

inline double Clamp01(double value) {
  const double positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}

inline Float4 Least(Float4 a) {
  a = Min(a, Float4{a[2], a[3], a[0], a[1]});
  return Min(a, Float4{a[1], a[0], a[3], a[2]});
}

}  // namespace trackd::portable_simd
