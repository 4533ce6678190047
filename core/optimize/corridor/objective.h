// What the optimiser minimises: lap time, the integral of squared curvature, or length.
#pragma once

#include <cstdint>

namespace trackd {

enum class Objective : std::uint8_t { kTime, kCurvature, kLength };

}  // namespace trackd
