#include "core/race/driver_style.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {

absl::Status CheckStyle(const DriverStyle& style) {
  constexpr double kLongestS = 86'400;
  RETURN_IF_ERROR(CheckRange("aggression", style.aggression, 0, 1));
  RETURN_IF_ERROR(CheckRange("consistency", style.consistency, 0, 1));
  RETURN_IF_ERROR(CheckRange("mistakes_per_lap", style.mistakes_per_lap, 0, 100));
  RETURN_IF_ERROR(CheckRange("target_lap_s", style.target_lap_s, 0, kLongestS));
  if (!style.adapts) return absl::OkStatus();
  RETURN_IF_ERROR(CheckRange("adapts.lead_s", style.adapts->lead_s, -kLongestS, kLongestS));
  RETURN_IF_ERROR(CheckRange("adapts.most_pace", style.adapts->most_pace, 0.1, 1));
  return CheckRange("adapts.least_pace", style.adapts->least_pace, 0.1, style.adapts->most_pace);
}

}  // namespace trackd
