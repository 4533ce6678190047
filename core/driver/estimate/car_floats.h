// One number for each of four cars, so that a processor steers all four with each instruction. It
// has the arithmetic of a float, with Select() in place of `if`. Every operation is exactly rounded
// and acts on each car alone, so a car gets the same bits whichever others are beside it.
//
// A struct that is a template over its numbers is kept as floats by one car, and GatherCars() turns
// four of those into one of CarFloats.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "core/geometry/simd.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace trackd {

inline constexpr size_t kCarsAtOnce = 4;

template <typename T>
using ByCar = std::array<T, kCarsAtOnce>;

// For which of the cars something holds.
struct CarMask {
  bool ForAll() const { return All(bits); }

  friend CarMask operator&&(CarMask a, CarMask b) { return {a.bits & b.bits}; }
  friend CarMask operator||(CarMask a, CarMask b) { return {a.bits | b.bits}; }
  friend CarMask operator!(CarMask a) { return {-a.bits - 1}; }

  LaneBits bits;
};

class CarFloats {
 public:
  CarFloats() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a number in a formula stands for all the cars.
  CarFloats(double value) : values_(Broadcast(static_cast<float>(value))) {}
  explicit CarFloats(Float4 values) : values_(values) {}

  float operator[](size_t car) const { return values_[car]; }

  friend CarFloats operator-(CarFloats a) { return CarFloats(-a.values_); }
  friend CarFloats operator+(CarFloats a, CarFloats b) { return CarFloats(a.values_ + b.values_); }
  friend CarFloats operator-(CarFloats a, CarFloats b) { return CarFloats(a.values_ - b.values_); }
  friend CarFloats operator*(CarFloats a, CarFloats b) { return CarFloats(a.values_ * b.values_); }
  friend CarFloats operator/(CarFloats a, CarFloats b) { return CarFloats(a.values_ / b.values_); }
  friend CarMask operator<(CarFloats a, CarFloats b) { return {a.values_ < b.values_}; }
  friend CarMask operator>(CarFloats a, CarFloats b) { return {a.values_ > b.values_}; }
  friend CarMask operator>=(CarFloats a, CarFloats b) { return {a.values_ >= b.values_}; }
  friend CarMask operator==(CarFloats a, CarFloats b) { return {a.values_ == b.values_}; }

  friend CarFloats Select(CarMask held, CarFloats a, CarFloats b);

  // Both give `b` if `a` is not a number.
  friend CarFloats Min(CarFloats a, CarFloats b) { return CarFloats(Min(a.values_, b.values_)); }
  friend CarFloats Max(CarFloats a, CarFloats b) { return CarFloats(Max(a.values_, b.values_)); }

  friend CarFloats Abs(CarFloats a) {
    return CarFloats(std::bit_cast<Float4>(std::bit_cast<LaneBits>(a.values_) & 0x7FFFFFFF));
  }
  friend CarFloats Square(CarFloats a) { return a * a; }
  friend CarFloats Root(CarFloats a) {
#if defined(__GNUC__) && defined(__SSE__) && !defined(TRACKD_PORTABLE_SIMD)
    return CarFloats(_mm_sqrt_ps(a.values_));
#else
    return CarFloats(Float4{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])});
#endif
  }

 private:
  Float4 values_;
};

inline CarFloats Select(CarMask held, CarFloats a, CarFloats b) {
  return CarFloats(Select(held.bits, a.values_, b.values_));
}

// With these and scalar.h, one formula serves one car in doubles, and four in CarFloats.
inline double Min(double a, double b) { return a < b ? a : b; }
inline double Max(double a, double b) { return a > b ? a : b; }

// What a struct that keeps a Number computes in.
template <typename Number>
using RealFor = std::conditional_t<std::is_same_v<Number, float>, double, Number>;

inline CarFloats Clamp(CarFloats value, CarFloats least, CarFloats most) {
  return Min(Max(value, least), most);
}

// Calls `copy(at)` for every block of four of N numbers. The last may overlap the one before it.
template <size_t N, typename Copy>
void ForEachBlockOfFour(const Copy& copy) {
  static_assert(N >= 4);
  [&]<size_t... kBlock>(std::index_sequence<kBlock...>) {
    (copy(4 * kBlock + 4 <= N ? 4 * kBlock : N - 4), ...);
  }(std::make_index_sequence<(N + 3) / 4>());
}

// Copies four rows of four floats, and makes the rows columns.
inline void CopyTransposed(const ByCar<const char*>& from, const ByCar<char*>& to) {
  const auto load = [&](size_t row) {
    Float4 values;
    std::memcpy(&values, from[row], sizeof values);
    return values;
  };
  const auto store = [&](size_t row, Float4 values) {
    std::memcpy(to[row], &values, sizeof values);
  };
  const auto low = [](Float4 a, Float4 b) { return Float4{a[0], b[0], a[1], b[1]}; };
  const auto high = [](Float4 a, Float4 b) { return Float4{a[2], b[2], a[3], b[3]}; };
  const Float4 low_even = low(load(0), load(2));
  const Float4 low_odd = low(load(1), load(3));
  const Float4 high_even = high(load(0), load(2));
  const Float4 high_odd = high(load(1), load(3));
  store(0, low(low_even, low_odd));
  store(1, high(low_even, low_odd));
  store(2, low(high_even, high_odd));
  store(3, high(high_even, high_odd));
}

template <template <typename> typename Struct>
void GatherCars(const ByCar<const Struct<float>*>& each, Struct<CarFloats>& all) {
  static_assert(sizeof all == kCarsAtOnce * sizeof(Struct<float>), "it must be all Numbers");
  ForEachBlockOfFour<sizeof all / sizeof(CarFloats)>([&](size_t at) {
    const auto from = [&](size_t car) { return reinterpret_cast<const char*>(each[car]) + 4 * at; };
    char* const to = reinterpret_cast<char*>(&all) + 16 * at;
    CopyTransposed({from(0), from(1), from(2), from(3)}, {to, to + 16, to + 32, to + 48});
  });
}

// The reverse of GatherCars().
template <template <typename> typename Struct>
void ScatterCars(const Struct<CarFloats>& all, const ByCar<Struct<float>*>& each) {
  static_assert(sizeof all == kCarsAtOnce * sizeof(Struct<float>), "it must be all Numbers");
  ForEachBlockOfFour<sizeof all / sizeof(CarFloats)>([&](size_t at) {
    const auto to = [&](size_t car) { return reinterpret_cast<char*>(each[car]) + 4 * at; };
    const char* const from = reinterpret_cast<const char*>(&all) + 16 * at;
    CopyTransposed({from, from + 16, from + 32, from + 48}, {to(0), to(1), to(2), to(3)});
  });
}

}  // namespace trackd
