// One car's pit stop, from the call to the end of the pit lane.
//
// A car that is called takes the lane of its box from the first moment at which it could still stop
// before the lane's entry. So a call that comes too late waits for the next lap:
//
//   needed_m = v^2 / (2 * 0.6 braking) + 0.5 s * v
#pragma once

#include "absl/status/status.h"
#include "core/race/race_moment.h"
#include "core/race/race_orders.h"

namespace trackd {

// Whether the call's wait is in range, and its zone is a pit box that the car can drive to.
absl::Status CheckPitCall(const Road& road, const PitCall& call, bool reversed);

// It is saved as its bytes.
class PitStop {
 public:
  // The call must have passed CheckPitCall().
  void Call(const PitCall& call);

  // Adds the halt at its box, if it has one to make, and the speed from which it can stop there.
  void Order(const DriverQueries& driver, const Place& place, RaceOrders& orders) const;

  // `lane_is_busy` says that a car is coming up behind, and keeps it in its box a while longer.
  void Advance(const RaceMoment& now, bool lane_is_busy);

  PitState state() const { return state_; }
  std::uint32_t stops() const { return stops_; }

  // The branch that it must take on top of its route, or kNoPath.
  PathId lane() const { return lane_; }

  bool IsSound() const;

 private:
  ZoneId box_{};
  PathId lane_ = kNoPath;
  double wait_s_ = kInfinity;
  double stopped_s_ = 0;  // How long it has stood in its box.
  double held_s_ = 0;     // How much of that was for traffic.
  Vec3 still_point_;      // Where it has lately kept close to,
  double still_s_ = 0;    // and for how long.
  PitState state_ = PitState::kNone;
  std::uint32_t stops_ = 0;
  std::uint64_t on_its_way_ = 0;  // 1 once there has been room to make for the box.
};

}  // namespace trackd
