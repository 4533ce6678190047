// Automatic differentiation. A Jet is a number that carries its exact first and second derivatives
// through arithmetic, so the solver gets gradients and Hessians from the formula that gives values.
//
// Its type says which variables it depends on, and whether it is linear in them, so no time goes
// into derivatives that are always zero. A formula that uses `auto` serves for doubles too.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "core/geometry/scalar.h"

namespace trackd {

// Where the derivative by variables `i` and `j` is in a list of second derivatives. `j` <= `i`.
constexpr int PairOf(int i, int j) { return i * (i + 1) / 2 + j; }

// A function at one point. Bit i of `kMask` is set if it depends on variable i.
template <unsigned kMask, bool kTaylord = true>
struct Jet {
  static constexpr int kCount = std::popcount(kMask);
  static constexpr int kPairs = kTaylord ? PairOf(kCount, 0) : 0;

  // Adding this changes no number, so the compiler drops the addition.
  static constexpr double kNothing = -0.0;

  static constexpr bool Has(int i) { return (kMask >> i & 1) != 0; }
  static constexpr int RankOf(int i) { return std::popcount(kMask & ((1U << i) - 1)); }

  // `first_by(i)` and `second_by(i, j)` give its derivatives.
  template <typename First, typename Second>
  static Jet Of(double value, const First& first_by, const Second& second_by) {
    return [&]<size_t... kRank, size_t... kPair>(std::index_sequence<kRank...>,
                                                 std::index_sequence<kPair...>) {
      return Jet{
          value,
          {first_by(kVariable<kRank>)...},
          {second_by(kVariable<RowOf(kPair)>, kVariable<kPair - PairOf(RowOf(kPair), 0)>)...}};
    }(std::make_index_sequence<kCount>(), std::make_index_sequence<kPairs>());
  }

  // Its derivatives by any variables, times `factor`. `j` is at most `i`.
  double FirstBy(int i, double factor = 1) const {
    return Has(i) ? first[RankOf(i)] * factor : kNothing;
  }
  double SecondBy(int i, int j, double factor = 1) const {
    if constexpr (kTaylord) {
      if (Has(i) && Has(j)) return second[PairOf(RankOf(i), RankOf(j))] * factor;
    }
    return kNothing;
  }

  double value = 0;
  std::array<double, kCount> first{};
  std::array<double, kPairs> second{};

 private:
  static constexpr int RowOf(int pair) {
    int row = 0;
    while (PairOf(row + 1, 0) <= pair) ++row;
    return row;
  }
  static constexpr int VariableOf(int rank) {
    unsigned rest = kMask;
    for (; rank > 0; --rank) rest &= rest - 1;
    return std::countr_zero(rest);
  }
  template <int kRank>
  static constexpr int kVariable = VariableOf(kRank);
};

template <int kIndex>
Jet<1U << kIndex, false> Variable(double value) {
  return {value, {1}};
}

template <unsigned kA, bool kTaylord>
double ValueOf(const Jet<kA, kTaylord>& a) {
  return a.value;
}

// The same function, of other variables that are as many and in the same order.
template <unsigned kTo>
double Renamed(double a) {
  return a;
}

template <unsigned kTo, unsigned kA, bool kTaylord>
Jet<kTo, kTaylord> Renamed(const Jet<kA, kTaylord>& a) {
  return {a.value, a.first, a.second};
}

// The same function, as one of more variables.
template <unsigned kTo>
double Among(double a) {
  return a;
}

template <unsigned kTo, unsigned kA, bool kCurved>
Jet<kTo, kCurved> Among(const Jet<kA, kCurved>& a) {
  return Jet<kTo, kCurved>::Of(
      a.value, [&](int i) { return a.FirstBy(i); }, [&](int i, int j) { return a.SecondBy(i, j); });
}

// The derivative of `a` by variable i, times that of `b` by j, times `factor`.
template <typename A, typename B>
double CrossTerm(const A& a, int i, const B& b, int j, double factor = 1) {
  return A::Has(i) && B::Has(j) ? a.FirstBy(i, factor) * b.FirstBy(j) : A::kNothing;
}

// A function of one number at one point, with its two derivatives.
struct Taylor {
  double value = 0;
  double slope = 0;
  double bend = 0;
};

// f(a), where `f` is taken at the value of `a`.
inline double Through(const Taylor& f, double /*a*/) { return f.value; }

template <unsigned kA, bool kTaylord>
Jet<kA> Through(const Taylor& f, const Jet<kA, kTaylord>& a) {
  return Jet<kA>::Of(
      f.value, [&](int i) { return a.FirstBy(i, f.slope); },
      [&](int i, int j) { return a.SecondBy(i, j, f.slope) + CrossTerm(a, i, a, j, f.bend); });
}

// f(a, b), where `f` is a function of variables 0 and 1 that is taken at their values.
inline double Through(const Jet<3>& f, double /*a*/, double /*b*/) { return f.value; }

template <unsigned kA, bool kTaylordA, unsigned kB, bool kTaylordB>
Jet<kA | kB> Through(const Jet<3>& f, const Jet<kA, kTaylordA>& a, const Jet<kB, kTaylordB>& b) {
  return Jet < kA |
         kB > ::Of(
                  f.value,
                  [&](int i) { return a.FirstBy(i, f.first[0]) + b.FirstBy(i, f.first[1]); },
                  [&](int i, int j) {
                    return a.SecondBy(i, j, f.first[0]) + b.SecondBy(i, j, f.first[1]) +
                           CrossTerm(a, i, a, j, f.second[0]) + CrossTerm(a, i, b, j, f.second[1]) +
                           CrossTerm(a, j, b, i, f.second[1]) + CrossTerm(b, i, b, j, f.second[2]);
                  });
}

template <unsigned kA, bool kTaylordA, unsigned kB, bool kTaylordB>
auto operator+(const Jet<kA, kTaylordA>& a, const Jet<kB, kTaylordB>& b) {
  return Jet<(kA | kB), (kTaylordA || kTaylordB)>::Of(
      a.value + b.value, [&](int i) { return a.FirstBy(i) + b.FirstBy(i); },
      [&](int i, int j) { return a.SecondBy(i, j) + b.SecondBy(i, j); });
}

template <unsigned kA, bool kTaylordA, unsigned kB, bool kTaylordB>
auto operator-(const Jet<kA, kTaylordA>& a, const Jet<kB, kTaylordB>& b) {
  return Jet<(kA | kB), (kTaylordA || kTaylordB)>::Of(
      a.value - b.value, [&](int i) { return a.FirstBy(i) + b.FirstBy(i, -1); },
      [&](int i, int j) { return a.SecondBy(i, j) + b.SecondBy(i, j, -1); });
}

template <unsigned kA, bool kTaylordA, unsigned kB, bool kTaylordB>
Jet<kA | kB> operator*(const Jet<kA, kTaylordA>& a, const Jet<kB, kTaylordB>& b) {
  return Jet < kA | kB > ::Of(
                             a.value * b.value,
                             [&](int i) { return a.FirstBy(i, b.value) + b.FirstBy(i, a.value); },
                             [&](int i, int j) {
                               return a.SecondBy(i, j, b.value) + b.SecondBy(i, j, a.value) +
                                      CrossTerm(a, i, b, j) + CrossTerm(a, j, b, i);
                             });
}

template <unsigned kA, bool kTaylord>
Jet<kA, kTaylord> operator*(const Jet<kA, kTaylord>& a, double b) {
  return Jet<kA, kTaylord>::Of(
      a.value * b, [&](int i) { return a.FirstBy(i, b); },
      [&](int i, int j) { return a.SecondBy(i, j, b); });
}

template <unsigned kA, bool kTaylord>
Jet<kA, kTaylord> operator+(const Jet<kA, kTaylord>& a, double b) {
  return {a.value + b, a.first, a.second};
}

template <unsigned kA, bool kTaylord>
Jet<kA, kTaylord> operator-(const Jet<kA, kTaylord>& a, double b) {
  return a + -b;
}

// The functions of scalar.h, with their derivatives.

template <unsigned kA, bool kTaylord>
Jet<kA> Square(const Jet<kA, kTaylord>& a) {
  return Through({a.value * a.value, 2 * a.value, 2}, a);
}

template <unsigned kA, bool kTaylord>
Jet<kA> Root(const Jet<kA, kTaylord>& a) {
  const double root = std::sqrt(a.value);
  const double slope = 0.5 / root;
  return Through({root, slope, -2 * slope * slope * slope}, a);
}

template <unsigned kA, bool kTaylord>
Jet<kA> Reciprocal(const Jet<kA, kTaylord>& a) {
  const double over = 1 / a.value;
  return Through({over, -over * over, 2 * over * over * over}, a);
}

}  // namespace trackd
