// The small filters that the driver estimates with. They keep floats, as a driver's memory travels
// with every state of its car, and they give the same results at any rate of ticks.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>

#include "core/geometry/simd.h"

namespace trackd {

// The nearest number that a float can hold. GCC 12 may drop a cast to float and back.
inline double RoundedToFloat(double value) {
  const double scaled = value * (0x1p29 + 1);
  return scaled - (scaled - value);
}

inline std::array<float, 3> ToFloats(const Vec3& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

// A number to about 14 digits, as the sum of two floats.
struct WideFloat {
  void Set(double value) {
    high = static_cast<float>(RoundedToFloat(value));
    low = static_cast<float>(value - RoundedToFloat(value));
  }
  double Get() const { return static_cast<double>(high) + low; }

  float high = 0;
  float low = 0;
};

struct WidePoint {
  void Set(const Vec3& point) {
    x.Set(point.x);
    y.Set(point.y);
    z.Set(point.z);
  }
  Vec3 Get() const { return {x.Get(), y.Get(), z.Get()}; }

  WideFloat x, y, z;
};

// How far a first-order lag moves towards its input in one tick. Its mean delay is `lag_s`.
inline double LagGain(double tick_s, double lag_s) { return tick_s / (tick_s + lag_s); }

// Values that have all but died away become zero, as subnormal numbers are slow.
inline void Approach(float& value, double target, double gain) {
  const double next = value + gain * (target - value);
  value = std::abs(next) < 1e-15 ? 0 : static_cast<float>(next);
}

inline void ChangeBy(float& value, double change, double least, double most) {
  value = static_cast<float>(std::min(std::max(value + change, least), most));
}

// 0 at `from`, 1 at `to`, and level beyond them.
inline double RampBetween(double value, double from, double to) {
  return std::clamp((value - from) * (1 / (to - from)), 0.0, 1.0);
}

inline double WithinPlusMinus(double value, double most) { return std::clamp(value, -most, most); }

// Three first-order lags in a row, for each of N signals. Together they are close to a pure delay
// of three lags, and they smooth the signals alike, so that those can be compared.
template <size_t N>
struct LagChain {
  using Signals = std::array<float, N>;

  void Reset(const Signals& signals) { stages = {signals, signals, signals}; }

  void Add(const Signals& signals, float gain) {
    static_assert(N % 4 == 0);
    // It keeps a signal that dies away from reaching the subnormal numbers, which are slow.
    constexpr float kFloor = 1e-12F;
    for (size_t i = 0; i < N; i += 4) {
      Float4 values = Float4{signals[i], signals[i + 1], signals[i + 2], signals[i + 3]} + kFloor;
      for (Signals& stage : stages) {
        Float4 was;
        std::memcpy(&was, &stage[i], sizeof was);
        values = was + gain * (values - was);
        std::memcpy(&stage[i], &values, sizeof values);
      }
    }
  }

  double operator[](size_t i) const { return stages[2][i]; }
  double RateOf(size_t i, double lag_s) const { return (stages[1][i] - stages[2][i]) / lag_s; }

  std::array<Signals, 3> stages{};
};

// The uncertainty of N unknowns that are fitted to measurements one at a time: a Kalman filter for
// constants that may drift. The caller keeps the unknowns themselves.
template <size_t N>
struct RunningFit {
  using Numbers = std::array<double, N>;

  // `deviations` say how far the first guesses may be out.
  explicit RunningFit(const Numbers& deviations) {
    for (size_t i = 0; i < N; ++i) covariance[i][i] = deviations[i] * deviations[i];
  }

  // Each unknown may have drifted by `share` of its first variance, which it never exceeds.
  void Loosen(const Numbers& deviations, double share) {
    for (size_t i = 0; i < N; ++i) {
      const double first = deviations[i] * deviations[i];
      if (covariance[i][i] < first) covariance[i][i] += share * first;
    }
  }

  // How far to move each unknown for an error of 1 in a measurement that has this variance, and
  // these slopes with respect to them. If it `narrows`, they are known better afterwards.
  Numbers Gains(const Numbers& slopes, double variance, bool narrows = true) {
    Numbers spread{};
    double explained = 0;
    for (size_t i = 0; i < N; ++i) {
      for (size_t j = 0; j < N; ++j) spread[i] += covariance[i][j] * slopes[j];
      explained += spread[i] * slopes[i];
    }
    const double scale = 1 / (variance + std::abs(explained));
    Numbers gains;
    for (size_t i = 0; i < N; ++i) {
      gains[i] = spread[i] * scale;
      if (!narrows) continue;
      for (size_t j = 0; j < N; ++j) covariance[i][j] -= spread[i] * spread[j] * scale;
    }
    return gains;
  }

  std::array<std::array<float, N>, N> covariance{};
};

}  // namespace trackd
