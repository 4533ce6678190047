// The geometry of turning a car round on a road, in as many forward and reverse legs as it takes.
//
// The road is taken to be straight, and the car to roll without sliding. With y the offset of its
// middle, h its heading, k the curvature that its wheels steer, and s the distance driven:
//
//   dh/ds = k        dy/ds = sin h + k (wheelbase / 2) cos h
//
// Left and right are as the car's route runs. A sign is +1 for right or forwards, and -1 for left
// or backwards.
#pragma once

#include <array>

namespace trackd {

struct RoadPose {
  double lateral_m = 0;    // From the centreline.
  double heading_rad = 0;  // From the road's direction, -pi to pi.
};

// How far to the left and to the right of the centreline a car's corners may go.
using SideLimits = std::array<double, 2>;

inline size_t IndexOfSide(double side) { return side > 0 ? 1 : 0; }

// One way of turning one car round.
struct RecoveryTurn {
  // How far the car has yet to turn: to the arc that leads into its lane, or along the road once it
  // is there. A large turn goes the way of `side`, even if that is the longer way round.
  double RemainingRad(const RoadPose& pose) const;

  // The share of its lock, -1 to 1, that a car needs to go forwards through such a turn.
  static double LockShare(double remaining_rad);

  // How far to one side of the centreline its front or its back reaches.
  double ExtentM(const RoadPose& pose, double end, double to_side) const;

  // Whether it can turn until it faces along the road in one forward sweep, with `spare_m` to
  // spare.
  bool CanDriveOut(const RoadPose& pose, double spare_m = 0) const;

  // How far it can go in this gear before it must change to the other. Infinite if that is further
  // than `most_m`.
  double LegM(RoadPose pose, double gear, double most_m) const;

  // The distance of the whole turn if it starts in this gear, with `shift_m` added for each change
  // of gear. It is very large if the turn cannot be made within the limits.
  double CostM(RoadPose pose, double gear, double shift_m) const;

  double length_m = 0;
  double width_m = 0;
  double wheelbase_m = 0;
  double radius_m = 0;     // Of its rear axle's tightest circle.
  double lane_left_m = 0;  // The offsets between which its middle is to end up.
  double lane_right_m = 0;
  double steepest_cosine = 0.2;  // Of the angle at which it heads for them.
  SideLimits limits_m{};
  double side = 1;
  double reserve_m = 0;  // It reverses until it can drive out with this much to spare.
};

}  // namespace trackd
