// Functions of one plain number. The optimiser's jet.h overloads each for numbers that carry
// derivatives, so a formula that is written with these serves with and without derivatives.
#pragma once

#include <cmath>

namespace trackd {

inline double Square(double a) { return a * a; }
inline double Root(double a) { return std::sqrt(a); }
inline double Reciprocal(double a) { return 1 / a; }

}  // namespace trackd
