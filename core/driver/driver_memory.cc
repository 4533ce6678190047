#include "core/driver/driver_memory.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace trackd {

bool DriverMemory::IsSound() const {
  std::array<float, (sizeof(DriverMemory) - sizeof(CornerTable)) / sizeof(float)> numbers;
  std::memcpy(numbers.data(), this, sizeof numbers);
  const auto is_pedal = [](float value) { return value >= 0 && value <= 1; };
  return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); }) &&
         layout == kLayout && car.IsSound() && corners.IsSound() && std::abs(controls[0]) <= 1.5 &&
         is_pedal(controls[1]) && is_pedal(controls[2]);
}

}  // namespace trackd
