// The speeds at which a racer drives one path among its rivals. Wherever a rival will be on that
// path, one of the two has to stay behind the other. This decides which, and holds the racer back.
#pragma once

#include "core/traffic/racecraft/race_plan.h"

namespace trackd {

// `plan` has its shape and its sides, and `speeds` is for that shape. Sets all else but the score.
void FollowRivals(const PlannerInputs& inputs, const SpeedForecast& speeds, RacePlan& plan);

}  // namespace trackd
