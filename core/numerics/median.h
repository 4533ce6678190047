// The median, for estimates that a few wild values must not disturb.
#pragma once

#include <algorithm>
#include <vector>

namespace trackd {

// The upper one, of an even number. There must be at least one value.
inline double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace trackd
