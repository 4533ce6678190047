// What the earlier stages of a tick ask of a car's driver.
#pragma once

#include "core/driver/plan/chosen_path.h"
#include "core/race/race_orders.h"

namespace trackd {

class PlannedPath;

// The default is for a car that has the road to itself.
struct DrivingAdvice {
  double speed_mps = kInfinity;  // To stop for others from, with the stated vehicle's brakes.
  double acceleration_mps2 = kInfinity;  // The most that is wanted. Negative to brake.
  const PlannedPath* lane = nullptr;     // A careful body's, if it departs from the driver's line.
  const ChosenPath* path = nullptr;      // A racer's, likewise.
  Pace pace;
  bool held = false;      // It is to stand, whichever way it faces.
  bool backs_up = false;  // It is to reverse straight, to get room to steer round something.
  bool in_wake = false;   // It is close behind another car, and may have less drag and downforce.
};

}  // namespace trackd
