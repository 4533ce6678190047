// Works out a vehicle's numbers from a recorded drive. A log shows what the driver used, so the
// result is a car that can do what was done, and perhaps more.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/recording/recording.h"
#include "core/recording/road_from_above.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// What became of one of a vehicle's numbers.
struct FittedNumber {
  double Vehicle::* value;
  // Null if the log shows it. Else it is why the stated value was kept, or moved only as far as the
  // log demands.
  const char* unseen;
};

struct VehicleFit {
  Vehicle vehicle;  // It has no tables.
  std::vector<FittedNumber> numbers;
  std::optional<double> delay_s;  // See ControlDelayS().
  double driven_s = 0;            // How much of the log was used.
  std::vector<std::string> notes;
};

// Fits top speed, grip, braking, drive, power, drag and downforce, and takes the rest from
// `stated`. `road` is null if the drive lies on none that is known; the road is then taken to be
// dry and not banked. It fails as MotionOf() does.
absl::StatusOr<VehicleFit> FitVehicle(const Recording& recording, const RoadFromAbove* road,
                                      const Vehicle& stated);

}  // namespace trackd
