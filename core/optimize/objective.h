#pragma once

#include <cstdint>

namespace trackd {

// What a line should have least of.
enum class Objective : std::uint8_t { kTime, kCurvature, kLength };

}  // namespace trackd
