// Chooses a racer's path and speed among its rivals, for the next few seconds.
//
// A choice says on which side to pass each car ahead, if at all. For one choice it finds the
// smoothest path that leaves room for those cars and for any that are or will be alongside, and
// then the speeds at which the racer stays behind every car that is still in that path's way. It
// tries the last choice and a few changes to it, and takes the one that gets furthest.
#pragma once

#include "core/traffic/racecraft/race_plan.h"

namespace trackd {

RacePlan PlanRace(const PlannerInputs& inputs);

}  // namespace trackd
