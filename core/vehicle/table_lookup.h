// Reads a vehicle's tables between their points, for plain numbers and for those that carry
// derivatives. vehicle_model.h is its only user.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace trackd {

// Like the functions of core/geometry/scalar.h, these are overloaded for the optimiser's numbers.
inline double ValueOf(double a) { return a; }
inline double Power(double base, double exponent) { return std::pow(base, exponent); }

// Where a value lies among the rising points of a table's axis. Beyond them it is at the nearest.
template <typename Number>
struct AxisPlace {
  AxisPlace(const std::vector<double>& axis, const Number& value) {
    high = std::upper_bound(axis.begin(), axis.end(), ValueOf(value)) - axis.begin();
    if (high == 0) return;
    low = high - 1;
    if (high == axis.size()) {
      high = low;
    } else {
      share = (value - axis[low]) * (1 / (axis[high] - axis[low]));
    }
  }

  // The value there of a column whose entries for this axis start at `first`.
  Number Read(const std::vector<double>& column, size_t first = 0) const {
    return share * (column[first + high] - column[first + low]) + column[first + low];
  }

  size_t low = 0;
  size_t high = 0;
  Number share{0};  // Of the way from `low` to `high`.
};

// The same on a grid that has a row of `row_size` entries for each point of its first axis.
template <typename Number>
struct TablePlace {
  Number Read(const std::vector<double>& column) const {
    const Number below = in_row.Read(column, row.low * row_size);
    return (in_row.Read(column, row.high * row_size) - below) * row.share + below;
  }

  AxisPlace<Number> row;
  AxisPlace<Number> in_row;
  size_t row_size = 0;
};

}  // namespace trackd
