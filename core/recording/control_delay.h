// How long a recorded car takes to answer its controls.
#pragma once

#include <optional>

#include "core/recording/motion.h"
#include "core/recording/recording.h"

namespace trackd {

// The lag, of up to half a second, at which changes of the pedals best explain those of the car's
// acceleration. Without pedals it is that of the steering and the path's curvature, which includes
// the time that the car takes to turn in. Unset if the log has no controls, or they explain little.
std::optional<double> ControlDelayS(const Recording& recording, const Motion& motion);

}  // namespace trackd
