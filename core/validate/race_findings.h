// Checks for the sectors and pit boxes that race control cannot use as they are meant.
#pragma once

#include "core/validate/findings.h"

namespace trackd {

std::vector<Finding> InspectRaceZones(const Site& site);

}  // namespace trackd
