// All that a driver remembers from one tick to the next. It is saved as its bytes, so it holds no
// pointers and no padding: but for the corner table, it is all floats.
#pragma once

#include <array>
#include <type_traits>

#include "core/driver/car_control.h"
#include "core/driver/car_estimate.h"
#include "core/driver/car_learner.h"
#include "core/driver/corner_table.h"
#include "core/driver/line_plan.h"
#include "core/driver/motion_filter.h"

namespace trackd {

struct DriverMemory {
  // Raise it whenever a member's meaning changes, so that older bytes are refused.
  static constexpr float kLayout = 1;

  // Whether a driver can go on from it.
  bool IsSound() const;

  MotionFilter filter;
  LinePlan plan;
  float layout = kLayout;
  float overridden = 0;             // 1 if the last controls were not the driver's own.
  std::array<float, 3> controls{};  // The last wheel angle, throttle and brake that it gave.
  std::array<float, 3> stated{};    // The vehicle's wheelbase, grip and top speed.
  Footing footing;
  CarEstimate car;
  SteeringControl steering;
  PedalControl pedals;
  CarLearner learner;
  CornerTable corners;  // It must be the last.
};

static_assert(std::is_trivially_copyable_v<DriverMemory>);
static_assert(alignof(DriverMemory) == alignof(float));

}  // namespace trackd
