// Automatic differentiation. A Jet is a number that carries its exact first and second derivatives
// through arithmetic, so the solver gets gradients and Hessians from the formula that gives values.
#pragma once

#include <array>
#include <cmath>

#include "core/geometry/scalar.h"

namespace trackd {

// A function of N variables, at one point.
template <int N>
struct Jet {
  static constexpr int kPairs = N * (N + 1) / 2;

  // Where the derivative by variables `i` and `j` is in `second`. `j` is at most `i`.
  static constexpr int PairOf(int i, int j) { return i * (i + 1) / 2 + j; }

  static Jet Variable(int index, double value) {
    Jet jet{value};
    jet.first[index] = 1;
    return jet;
  }

  // The same function, with its variables as those from `offset` on of a longer list.
  template <int M>
  Jet<M> Among(int offset) const {
    Jet<M> wide{value};
    for (int i = 0; i < N; ++i) {
      wide.first[i + offset] = first[i];
      for (int j = 0; j <= i; ++j)
        wide.second[PairOf(i + offset, j + offset)] = second[PairOf(i, j)];
    }
    return wide;
  }

  // f(this), given f and its two derivatives at `value`.
  Jet Through(double f, double slope, double bend) const {
    Jet out = *this * slope;
    out.value = f;
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j <= i; ++j) out.second[PairOf(i, j)] += bend * first[i] * first[j];
    }
    return out;
  }

  // a * this + b * other.
  Jet Mixed(double a, const Jet& other, double b) const {
    Jet out{a * value + b * other.value};
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) out.first[i] = a * first[i] + b * other.first[i];
#pragma GCC unroll 32
    for (int i = 0; i < kPairs; ++i) out.second[i] = a * second[i] + b * other.second[i];
    return out;
  }

  friend Jet operator+(const Jet& a, const Jet& b) { return a.Mixed(1, b, 1); }
  friend Jet operator-(const Jet& a, const Jet& b) { return a.Mixed(1, b, -1); }
  friend Jet operator-(const Jet& a, double b) { return a + -b; }
  friend Jet operator/(const Jet& a, double b) { return a * (1 / b); }

  friend Jet operator+(Jet a, double b) {
    a.value += b;
    return a;
  }

  friend Jet operator*(Jet a, double b) {
    a.value *= b;
#pragma GCC unroll 8
    for (double& one : a.first) one *= b;
#pragma GCC unroll 32
    for (double& one : a.second) one *= b;
    return a;
  }

  friend Jet operator*(const Jet& a, const Jet& b) {
    Jet out = a.Mixed(b.value, b, a.value);
    out.value = a.value * b.value;
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j <= i; ++j)
        out.second[PairOf(i, j)] += a.first[i] * b.first[j] + a.first[j] * b.first[i];
    }
    return out;
  }

  double value = 0;
  std::array<double, N> first{};
  std::array<double, kPairs> second{};
};

// The functions of scalar.h, with their derivatives.

template <int N>
Jet<N> Square(const Jet<N>& a) {
  return a.Through(a.value * a.value, 2 * a.value, 2);
}

template <int N>
Jet<N> Root(const Jet<N>& a) {
  const double root = std::sqrt(a.value);
  return a.Through(root, 0.5 / root, -0.25 / (root * a.value));
}

template <int N>
Jet<N> Reciprocal(const Jet<N>& a) {
  const double over = 1 / a.value;
  return a.Through(over, -over * over, 2 * over * over * over);
}

}  // namespace trackd
