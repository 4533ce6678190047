// Random numbers that are the same on every platform, so that a seed always gives the same run.
// The standard fixes what std::mt19937_64 returns, but not what its distributions make of that.
#pragma once

#include <cstdint>

namespace trackd {

// Turns 64 random bits into a uniform number in [0, 1), from the 53 that a double can hold.
inline double UniformFromBits(std::uint64_t bits) {
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace trackd
