// The forces on a recorded car, moment by moment. They come from its positions, smoothed no more
// than their noise needs; where that would blur them, its logged speed and yaw rate help. What is
// not driving is left out: standing, flight, time off the road, and the seconds round a crash.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/recording/recording.h"
#include "core/recording/road_from_above.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// Its forces are acceleration less gravity, in the road's own axes, as in vehicle_model.h.
struct ForceSample {
  size_t index = 0;  // In the recording.
  double time_s = 0;
  double speed_mps = 0;
  double along_mps2 = 0;  // From the tyres and drag together.
  double side_mps2 = 0;
  double load_mps2 = 0;
  double surface_grip = 1;
};

struct Motion {
  std::vector<ForceSample> samples;  // In order of time, and never empty.
  double step_s = 0;                 // From one to the next, where none was left out.
  double reach_s = 0;                // How far either way in time `along_mps2` is smoothed.
  double along_noise_mps2 = 0;       // Standard deviations.
  double side_noise_mps2 = 0;
};

// `road` is null if the drive lies on none that is known. `stated` helps to tell a crash. Fails if
// the car hardly moves, or if the log is too coarse or its units cannot be right.
absl::StatusOr<Motion> MotionOf(const Recording& recording, const RoadFromAbove* road,
                                const Vehicle& stated, std::vector<std::string>& notes);

}  // namespace trackd
