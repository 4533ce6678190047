// A designer's controls for one driver. driver.proto describes each field.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/status.h"

namespace trackd {

struct AdaptivePace {
  std::uint64_t car_id = 0;
  double lead_s = 0;
  double least_pace = 0.7;
  double most_pace = 1;

  bool operator==(const AdaptivePace&) const = default;
};

struct DriverStyle {
  double aggression = 0.5;
  double consistency = 1;
  double mistakes_per_lap = 0;
  std::uint64_t seed = 0;
  double target_lap_s = 0;
  std::optional<AdaptivePace> adapts;

  bool operator==(const DriverStyle&) const = default;
};

// Names the first value that is out of range.
absl::Status CheckStyle(const DriverStyle& style);

}  // namespace trackd
