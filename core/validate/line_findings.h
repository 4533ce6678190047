// The findings that depend on how a vehicle drives a line: crests that would launch it, bends that
// need more than its steering lock, and holes in its way.
#pragma once

#include <vector>

#include "core/validate/findings.h"

namespace trackd {

// False if the vehicle's envelope would be over its budget. InspectLine() then finds nothing.
bool CanInspectLine(const Road& road, const Vehicle& vehicle, int line);

// One finding for each stretch that has a fault, at its worst place. `route_view` must take no
// branch, and must not be reversed.
std::vector<Finding> InspectLine(const RouteView& route_view, const Vehicle& vehicle, int line);

}  // namespace trackd
