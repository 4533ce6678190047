// How recovery drives a car through the forward and reverse legs of a turn.
#include <algorithm>
#include <cmath>

#include "core/driver/recovery/recovery.h"
#include "core/driver/recovery/recovery_view.h"
#include "core/geometry/scalar.h"

namespace trackd {

// How long the wheels take from straight to full lock.
double Recovery::SwingS(const RecoveryView& view) const {
  return slowness_ * 0.28 * std::sqrt(view.vehicle.wheelbase_m);
}

RecoveryTurn Recovery::TurnFor(const RecoveryView& view) const {
  const Vehicle& vehicle = view.vehicle;
  const double lane_m = std::max(0.0, view.half_width_m - vehicle.width_m);
  RecoveryTurn turn{.length_m = vehicle.length_m,
                    .width_m = vehicle.width_m,
                    .wheelbase_m = vehicle.wheelbase_m,
                    .radius_m = view.radius_m / lock_share_,
                    .lane_left_m = detour_m_ > 0 ? detour_lateral_m_ : -lane_m,
                    .lane_right_m = detour_m_ > 0 ? detour_lateral_m_ : lane_m,
                    .side = side_};
  // Its nose would reach past a wall on a steep way into a lane beside that wall.
  if (detour_m_ > 0) turn.steepest_cosine = 0.86;
  // Its wheels take time to go over, and a bend or a loose surface may take more room still.
  turn.reserve_m = 0.1 * vehicle.length_m * (1 + std::min(short_legs_, 4.F));
  for (size_t side = 0; side < 2; ++side) {
    turn.limits_m[side] =
        leaves_road_ ? kInfinity : std::max<double>(view.edges_m[side], extent_m_[side]);
    if (walls_m_[side] > 0) turn.limits_m[side] = walls_m_[side];
  }
  return turn;
}

// Tries turning each way, starting in each gear, and with and without leaving the road. A gear of
// zero leaves the choice open.
void Recovery::Plan(const RecoveryView& view, double only_gear) {
  if (only_gear < 0) ++short_legs_;
  const double shift_m = view.turning_mps * (0.8 + 0.6 * view.pace_s);
  // There may be a barrier at the edge, above all if one has been met, unless the car is past it.
  const bool past_edge =
      std::abs(view.pose.lateral_m) > view.edges_m[IndexOfSide(view.pose.lateral_m)];
  const double leaving_m = view.turning_mps * (walls_m_[0] + walls_m_[1] > 0 ? 15
                                               : past_edge                   ? 1
                                                                             : 3);
  RecoveryTurn turn = TurnFor(view);
  for (const double side : {-1, 1}) {
    const double extent_m =
        std::max(turn.ExtentM(view.pose, 1, side), turn.ExtentM(view.pose, -1, side));
    extent_m_[IndexOfSide(side)] = static_cast<float>(extent_m);
    // A car that is past a wall has found its end.
    if (extent_m > walls_m_[IndexOfSide(side)] + view.vehicle.width_m)
      walls_m_[IndexOfSide(side)] = 0;
  }
  struct Choice {
    double cost_m = kInfinity;
    bool leaves_road = false;
    double side = 1;
    double gear = 1;
  } best;
  for (const bool leaves_road : {false, true}) {
    if (leaves_road && best.cost_m < leaving_m) break;
    leaves_road_ = leaves_road;
    turn = TurnFor(view);
    for (const double side : {side_, -side_}) {
      turn.side = side;
      for (const double gear : {1, -1}) {
        if (gear == -only_gear) continue;
        const double cost_m = turn.CostM(view.pose, gear, shift_m) + (leaves_road ? leaving_m : 0);
        if (cost_m < best.cost_m) best = {cost_m, leaves_road, side, gear};
      }
    }
  }
  leaves_road_ = best.leaves_road;
  side_ = static_cast<float>(best.side);
  phase_ = Phase::kTurning;
  StartLeg(best.gear, 0.04 * view.vehicle.length_m);
}

void Recovery::StartLeg(double gear, double least_m) {
  gear_ = static_cast<float>(gear);
  least_leg_m_ = static_cast<float>(least_m);
  leg_m_ = gained_m_ = stalled_s_ = full_lock_s_ = 0;
  best_share_ = -1;
}

// The car's path shows where its wheels are. While they are still going over, it is not blocked.
void Recovery::WatchWheels(const RecoveryView& view) {
  const double speed_mps = gear_ * view.motion.forward_mps;
  if (speed_mps < 0.2 * view.turning_mps || best_share_ > 0.7) return;
  const auto share = static_cast<float>(std::clamp(
      side_ * view.motion.yaw_rate_rps * view.radius_m / (lock_share_ * speed_mps), -1.0, 1.0));
  if (share < best_share_ + 0.08) return;
  best_share_ = share;
  stalled_s_ = full_lock_s_ = 0;
  const double lag = gear_ * side_ * wheels_ - share - view.reaction_s / SwingS(view);
  if (std::abs(lag) < 0.15) return;
  slowness_ = static_cast<float>(std::clamp(slowness_ * (1 + 0.5 * lag), 1.0, 6.0));
  wheels_ = static_cast<float>(std::clamp(wheels_ - gear_ * side_ * lag, -1.0, 1.0));
}

// Measures what the last tick achieved, and ends the leg if it is done or blocked.
void Recovery::FollowLeg(const RecoveryView& view) {
  const double length_m = view.vehicle.length_m;
  const RecoveryTurn turn = TurnFor(view);
  const double rolled_m =
      gear_ * Dot(view.inputs.located.point - last_position_, view.motion.forward);
  const double turned_m = -side_ * Dot(last_forward_, view.motion.right) * view.radius_m;
  const double speed_mps = gear_ * view.motion.forward_mps;
  leg_m_ = static_cast<float>(std::max(0.0, leg_m_ + rolled_m));
  if (gear_ > 0 && detour_m_ > 0) detour_m_ -= static_cast<float>(rolled_m);
  if (leg_m_ > 0.1 * length_m) dead_legs_ = 0;

  WatchWheels(view);

  // A car that slides along a wall rolls on, but does not turn.
  const bool turns = full_lock_s_ > 0.3 + 0.15 * view.pace_s;
  gained_m_ = static_cast<float>(std::max(
      0.0, gained_m_ + (turns ? 2.5 * turned_m - 0.7 * lock_share_ * rolled_m : rolled_m)));
  if (gained_m_ > 0.03 * length_m) {
    gained_m_ = stalled_s_ = 0;
  } else if (pushes_ || speed_mps > 0.5 * view.turning_mps) {
    // Only something solid turns it against its wheels.
    stalled_s_ += static_cast<float>(view.tick_s * (turns && turned_m < 0 ? 3 : 1));
  }
  if (turns && turned_m > 0.3 * rolled_m && speed_mps > 0.3 * view.turning_mps) {
    lock_share_ = static_cast<float>(
        std::clamp(lock_share_ + (turned_m - lock_share_ * rolled_m) / length_m, 0.4, 1.2));
  }
  // Getting under way may take a change of gear, and more throttle than it was first given.
  const double patience_s = leg_m_ > 0.1 * length_m
                                ? 0.2 + 0.15 * view.pace_s
                                : (0.5 + 0.4 * view.pace_s) * (1 + 0.5 * std::min(dead_legs_, 3.F));
  if (stalled_s_ > patience_s) return NoteBlocked(view);

  const double onward_mps = std::max(speed_mps, 0.0);
  const double stop_m = onward_mps * view.reaction_s + Square(onward_mps) / (2 * view.braking_mps2);
  if (view.MeetsHole(gear_, 1.3 * stop_m + 0.05 * length_m)) return NoteBlocked(view);
  // To brush the edge is better than two more changes of gear.
  if (gear_ > 0 && turn.CanDriveOut(view.pose, blocks_ > 0 ? 0 : -0.1 * view.vehicle.width_m))
    return;
  if (leg_m_ + stop_m >= least_leg_m_ && turn.LegM(view.pose, gear_, stop_m) <= stop_m)
    Plan(view, -gear_);
}

void Recovery::NoteBlocked(const RecoveryView& view) {
  const double length_m = view.vehicle.length_m;
  const double width_m = view.vehicle.width_m;
  const RecoveryTurn turn = TurnFor(view);
  const double gear = gear_;
  ++blocks_;
  if (phase_ == Phase::kTurning && leg_m_ < 0.1 * length_m) ++dead_legs_;

  // What stops the end of a car that is at the road's edge, and moving outwards, is a wall.
  const double side =
      view.pose.lateral_m + gear * length_m / 2 * std::sin(view.pose.heading_rad) > 0 ? 1 : -1;
  const double extent_m = turn.ExtentM(view.pose, gear, side);
  const bool is_wall = extent_m > view.half_width_m - width_m / 4 &&
                       side * gear * std::sin(view.pose.heading_rad) > -0.2;
  if (is_wall) walls_m_[IndexOfSide(side)] = static_cast<float>(extent_m);

  // Anything else that is in the way of a car that heads where it should is driven round.
  const bool detours =
      gear > 0 && std::abs(turn.RemainingRad(view.pose)) < 0.5 && (!is_wall || blocks_ > 2);
  const double back_m = detours ? StartDetour(view) : length_m * std::min(0.1 * blocks_, 0.5);
  Plan(view, -gear);
  least_leg_m_ = static_cast<float>(back_m);
}

// On the road it tries the side that has more room, and then each edge in turn. Beside the road it
// drives along it for a while. Two arcs of radius r take it d aside within 2 sqrt(r d).
double Recovery::StartDetour(const RecoveryView& view) {
  const double width_m = view.vehicle.width_m;
  const double from_m = view.pose.lateral_m;
  const double lane_m = std::max(0.0, view.half_width_m - 0.8 * width_m);
  double to_m = from_m + std::copysign(width_m, from_m);
  if (view.OnRoad(0)) {
    to_m = detour_m_ > 0 ? from_m - std::copysign(5 * width_m, detour_lateral_m_)
                         : from_m - std::copysign(2 * width_m, from_m);
    to_m = std::clamp(to_m, -lane_m, lane_m);
  }
  const double back_m =
      2 * std::sqrt(2 * view.radius_m * std::max(width_m, std::abs(to_m - from_m)));
  if (blocks_ <= 2) trying_s_ = std::min(trying_s_, 1.F);  // Each side gets its time.
  detour_lateral_m_ = static_cast<float>(to_m);
  detour_m_ = static_cast<float>(back_m + 2 * view.vehicle.length_m);
  return back_m;
}

double Recovery::Throttle(const RecoveryView& view, double wanted_mps) {
  const CarMotion& motion = view.motion;
  const double speed_mps = gear_ * motion.forward_mps;
  const double push_mps2 =
      view.traction_mps2 * std::min(1.0, 3 * (wanted_mps - speed_mps) / view.turning_mps + 0.2);
  // A car that turns faster than it rolls is spinning its wheels.
  const double slip = (std::abs(motion.yaw_rate_rps) * view.radius_m - 1.2 * std::abs(speed_mps)) /
                      view.turning_mps;
  // With the wheels' speeds it finds the throttle that the ground can take. That may be more than
  // expected, as many engines are weak at a crawl.
  if (motion.tread_mps >= 0) {
    const double spin = (motion.tread_mps - 1.4 * std::abs(speed_mps)) / view.turning_mps;
    throttle_scale_ = static_cast<float>(std::clamp(
        throttle_scale_ * (1 + 4 * view.tick_s * std::clamp(0.3 - spin, -0.6, 0.3)), 0.4, 2.0));
  }
  const double throttle =
      throttle_scale_ * push_mps2 / view.engine_mps2 * std::clamp(1 - 2 * slip, 0.0, 1.0);
  // A hill, sand or a clutch may need all of the engine.
  const double more =
      leg_m_ < 0.1 * view.vehicle.length_m || blocks_ > 1 ? 2 * stalled_s_ / view.pace_s - 0.3 : 0;
  return std::clamp(throttle + std::max(0.0, more), 0.0, 1.0);
}

Controls Recovery::Steer(const RecoveryView& view) {
  const RecoveryTurn turn = TurnFor(view);
  const double forward_mps = view.motion.forward_mps;
  const double speed_mps = gear_ * forward_mps;
  const double remaining_rad = turn.RemainingRad(view.pose);
  if (remaining_rad != 0) side_ = remaining_rad > 0 ? 1 : -1;
  // To leave itself room for a detour, it backs straight away.
  const double share =
      gear_ < 0 && least_leg_m_ > 0.5 * view.vehicle.length_m && detour_m_ > 0 && view.OnRoad(0)
          ? RecoveryTurn::LockShare(-view.pose.heading_rad)
          : RecoveryTurn::LockShare(remaining_rad - (view.reaction_s + 0.4 * SwingS(view)) *
                                                        view.motion.yaw_rate_rps);
  full_lock_s_ = share * side_ >= 1 && gear_ * side_ * wheels_ > 0.5 && speed_mps > 0
                     ? full_lock_s_ + static_cast<float>(view.tick_s)
                     : 0;

  // The wheels go over to the other lock just before the car has stopped for a change of gear.
  const double rolls = speed_mps < -0.25 * view.braking_mps2 ? -gear_ : gear_;
  const double most = std::min(
      1.0, 1.5 * Square(view.turning_mps / std::max(std::abs(forward_mps), view.turning_mps)));
  Controls controls{.wheel_angle_rad = rolls * share * most * view.lock_rad, .reverse = gear_ < 0};

  const auto most_swing = static_cast<float>(view.tick_s / SwingS(view));
  wheels_ += std::clamp(static_cast<float>(rolls * share) - wheels_, -most_swing, most_swing);
  const bool awaits_wheels =
      leg_m_ < least_leg_m_ && gear_ * share * wheels_ < (1 - 0.9 / slowness_) * Square(share) &&
      std::abs(share) > 0.5 &&
      !(gear_ > 0 && turn.CanDriveOut(view.pose, 0.3 * view.vehicle.length_m));

  // On the way back from afar it goes faster, until it has to slow down to turn in.
  const double afar = (std::abs(view.pose.lateral_m) - view.half_width_m) / turn.radius_m;
  const double faster = gear_ > 0 ? std::clamp(0.5 + afar, 0.0, 2.0) * (1 - std::abs(share)) : 0;
  const double wanted_mps = std::min(view.allowed_mps, view.turning_mps * (1 + faster));
  if (speed_mps < (leg_m_ > 0.02 * view.vehicle.length_m ? -0.4 : -0.15) * view.turning_mps ||
      awaits_wheels) {
    controls.brake = 1;
  } else if (speed_mps > 1.15 * wanted_mps) {
    controls.brake = std::min(1.0, speed_mps / wanted_mps - 1);
  } else {
    controls.throttle = Throttle(view, wanted_mps);
  }
  return controls;
}

}  // namespace trackd
