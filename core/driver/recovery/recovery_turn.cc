#include "core/driver/recovery/recovery_turn.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/geometry/scalar.h"
#include "core/geometry/vec3.h"

namespace trackd {
namespace {

constexpr double kRecoveryHalfTurnRad = std::numbers::pi;
constexpr double kRecoveryStepRad = 0.06;  // The turn of one simulated step at full lock.

double OutsideLaneM(const RecoveryTurn& turn, const RoadPose& pose) {
  return pose.lateral_m - std::clamp(pose.lateral_m, turn.lane_left_m, turn.lane_right_m);
}

RoadPose RolledOn(const RecoveryTurn& turn, const RoadPose& pose, double gear) {
  const double turned_rad = RecoveryTurn::LockShare(turn.RemainingRad(pose)) * kRecoveryStepRad;
  const double halfway_rad = pose.heading_rad + turned_rad / 2;
  return {pose.lateral_m + gear * turn.radius_m * kRecoveryStepRad * std::sin(halfway_rad) +
              turned_rad * turn.wheelbase_m / 2 * std::cos(halfway_rad),
          std::remainder(pose.heading_rad + turned_rad, 2 * kRecoveryHalfTurnRad)};
}

// The share of a step after which this end of the car moves out past a limit. Above 1 if it does
// not.
double ShareBeforeLimit(const RecoveryTurn& turn, const RoadPose& from, const RoadPose& to,
                        double end) {
  for (const double side : {-1, 1}) {
    const double limit_m = turn.limits_m[IndexOfSide(side)];
    const double after_m = turn.ExtentM(to, end, side);
    if (after_m <= limit_m) continue;
    const double before_m = turn.ExtentM(from, end, side);
    if (after_m > before_m) return std::max(0.0, (limit_m - before_m) / (after_m - before_m));
  }
  return kInfinity;
}

}  // namespace

// An arc of radius r that ends along the lane, from d beside it, starts at cos h = 1 - d / r.
double RecoveryTurn::RemainingRad(const RoadPose& pose) const {
  constexpr double kLargeTurnRad = 1.5;
  const double outside_m = OutsideLaneM(*this, pose);
  const double cosine = std::max(steepest_cosine, 1 - std::abs(outside_m) / (1.6 * radius_m));
  const double turn_rad = std::remainder(
      -std::copysign(std::acos(cosine), outside_m) - pose.heading_rad, 2 * kRecoveryHalfTurnRad);
  return turn_rad * side < -kLargeTurnRad ? turn_rad + side * 2 * kRecoveryHalfTurnRad : turn_rad;
}

double RecoveryTurn::LockShare(double remaining_rad) {
  constexpr double kFullLockRad = 0.25;
  return std::clamp(remaining_rad / kFullLockRad, -1.0, 1.0);
}

double RecoveryTurn::ExtentM(const RoadPose& pose, double end, double to_side) const {
  return to_side * (pose.lateral_m + end * length_m / 2 * std::sin(pose.heading_rad)) +
         width_m / 2 * std::abs(std::cos(pose.heading_rad));
}

// In a right turn about a centre at the offset c, the front left corner is at c - r cos(h + a).
// Here r is that corner's radius, and a its angle ahead of the rear axle. So on the way up to h = 0
// it is furthest to the right at h = -pi - a, and furthest to the left at h = -a.
bool RecoveryTurn::CanDriveOut(const RoadPose& pose, double spare_m) const {
  const double remaining_rad = RemainingRad(pose);
  const double heading_rad =
      std::remainder(pose.heading_rad + remaining_rad, 2 * kRecoveryHalfTurnRad) - remaining_rad;
  const double way = heading_rad < 0 ? 1 : -1;
  const double ahead_m = (length_m + wheelbase_m) / 2;
  const double corner_m = std::sqrt(Square(ahead_m) + Square(radius_m + width_m / 2)) + spare_m;
  const double past_rad = std::abs(heading_rad) - std::atan(ahead_m / (radius_m + width_m / 2));
  const double centre_m = way * (pose.lateral_m - wheelbase_m / 2 * std::sin(heading_rad)) +
                          radius_m * std::cos(heading_rad);
  return (past_rad <= 0 || corner_m - centre_m <= limits_m[IndexOfSide(-way)]) &&
         (past_rad <= kRecoveryHalfTurnRad || corner_m + centre_m <= limits_m[IndexOfSide(way)]);
}

double RecoveryTurn::LegM(RoadPose pose, double gear, double most_m) const {
  constexpr int kMaxSteps = 100;
  const double step_m = radius_m * kRecoveryStepRad;
  for (int step = 0; step < kMaxSteps && step * step_m <= most_m; ++step) {
    if (gear > 0 && CanDriveOut(pose)) break;
    if (gear < 0 && CanDriveOut(pose, reserve_m)) return step * step_m;
    const RoadPose next = RolledOn(*this, pose, gear);
    const double share = ShareBeforeLimit(*this, pose, next, gear);
    if (share <= 1) return (step + share) * step_m;
    pose = next;
  }
  return kInfinity;
}

double RecoveryTurn::CostM(RoadPose pose, double gear, double shift_m) const {
  constexpr int kMaxSteps = 120;
  // The end that swings out may scrape along a wall, which is slow but does not stop the car.
  constexpr double kScrapeCost = 20;
  double cost_m = 0;
  bool has_rolled = true;
  for (int step = 0; step < kMaxSteps; ++step) {
    const bool drives_out = gear > 0 && CanDriveOut(pose);
    if (drives_out && std::abs(RemainingRad(pose)) < 0.3)
      return cost_m + std::abs(OutsideLaneM(*this, pose));
    const RoadPose next = RolledOn(*this, pose, gear);
    if ((gear < 0 && CanDriveOut(pose, reserve_m)) ||
        (!drives_out && ShareBeforeLimit(*this, pose, next, gear) <= 1)) {
      if (!has_rolled) break;
      has_rolled = false;
      gear = -gear;
      cost_m += shift_m;
      continue;
    }
    for (const double to_side : {-1, 1}) {
      const double from_m = std::max(ExtentM(pose, -gear, to_side), limits_m[IndexOfSide(to_side)]);
      cost_m += kScrapeCost * std::max(0.0, ExtentM(next, -gear, to_side) - from_m);
    }
    has_rolled = true;
    pose = next;
    cost_m += radius_m * kRecoveryStepRad;
  }
  return 100 * radius_m * (1 + std::abs(RemainingRad(pose))) + cost_m;
}

}  // namespace trackd
