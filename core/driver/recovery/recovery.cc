// When recovery takes a car over, hands it back and gives up. recovery_legs.cc does the driving.
#include "core/driver/recovery/recovery.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/driver/recovery/recovery_view.h"
#include "core/geometry/checks.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// A car that may go no faster than this many of its lengths a second is meant to stand.
constexpr double kRecoveryCreepLengths = 0.1;

// A branch may join at a right angle, and a car that arrives on it is then placed on the other
// path.
bool RecoveryIsAtJunction(const RecoveryInputs& inputs) {
  const RouteView& route_view = inputs.queries.route_view();
  const Road& road = route_view.road();
  const Place& place = inputs.located.place;
  const auto joins = [&](StepIndex step) {
    return road.sections()[road.steps()[step].from].has_other_steps ||
           road.sections()[road.steps()[step].to].has_other_steps;
  };
  bool found = joins(place.step);
  for (const bool forwards : {true, false}) {
    route_view.Walk(place, forwards, [&](StepIndex step, double gap_m) {
      if (gap_m > 2 * Length(road.HalfAt(place))) return false;
      found = found || joins(step);
      return !found;
    });
  }
  return found;
}

// The line may cross the centreline steeply, as at a hairpin, so the car must face away from both.
bool RecoveryFacesAway(const RecoveryInputs& inputs) {
  constexpr double kLeastCosine = 0.45;
  const DriverQueries& queries = inputs.queries;
  const double along = Dot(inputs.motion.forward, inputs.road_frame.direction);
  const double cosine = queries.route_view().reversed() ? -along : along;
  if (cosine > kLeastCosine) return false;
  if (cosine > -0.1 && inputs.motion.forward_mps > queries.vehicle().length_m &&
      RecoveryIsAtJunction(inputs))
    return false;
  const Place& place = inputs.located.place;
  const Vec3 chord =
      queries.AimFrom(place, queries.vehicle().length_m).point - queries.AimFrom(place, 0).point;
  return Dot(Rotate(queries.pose().rotation, inputs.motion.forward), DirectionOr(chord, {})) <
         kLeastCosine;
}

// It moves at over a radian from the way that it faces, which no driver catches.
bool RecoverySpins(const CarMotion& motion) {
  constexpr double kLeastMps = 3;
  return std::abs(motion.right_mps) > 1.56 * motion.forward_mps &&
         Square(motion.forward_mps) + Square(motion.right_mps) > Square(kLeastMps);
}

// The driver comes back by itself from up to one and a half lengths beside the road.
bool RecoveryIsFarOff(const RecoveryInputs& inputs) {
  const double beyond_m =
      std::abs(inputs.road_frame.lateral_m) - 1.5 * inputs.queries.vehicle().length_m;
  if (beyond_m < 0 ||
      Square(beyond_m) < SquaredLength(inputs.queries.road().HalfAt(inputs.located.place)))
    return false;
  const RecoveryView view(inputs);
  return !view.OnRoad(-1.5 * view.vehicle.length_m);
}

}  // namespace

bool Recovery::Drive(const RecoveryInputs& inputs) {
  const CarMotion& motion = inputs.motion;
  const Vec3& position = inputs.located.point;
  const double length_m = inputs.queries.vehicle().length_m;
  const double tick_s = RecoveryTickS(motion);
  if (motion.restarted) {
    Restart(inputs);
  } else if (failed_ && WasRespawned(inputs)) {
    Restart(inputs);
    has_moved_ = true;
  }

  constexpr double kFallingMps = 5;
  const bool falls = inputs.road_frame.height_m < -2 * length_m &&
                     last_position_.y - position.y > kFallingMps * tick_s;
  const bool helpless = falls || motion.uprightness < 0.3;
  if (failed_ && helpless_s_ > 0 && !helpless && tick_s > 0)
    Restart(inputs);  // It has been righted.
  if (tick_s > 0) helpless_s_ = helpless ? helpless_s_ + static_cast<float>(tick_s) : 0;

  const bool backs_up = phase_ == Phase::kWatching && (inputs.advice.backs_up || gear_ < 0) &&
                        !helpless && !RecoverySpins(motion);
  pushes_ = inputs.driver.controls().throttle > 0;
  if (phase_ == Phase::kWatching && !backs_up && NeedsHelp(inputs)) Begin();
  Controls controls;
  if (phase_ != Phase::kWatching) controls = Recover(RecoveryView(inputs));
  if (backs_up) controls = BackUp(RecoveryView(inputs));
  last_position_ = position;
  last_forward_ = motion.forward;
  if (phase_ == Phase::kWatching && !backs_up) return false;
  inputs.driver.Override(controls, !backs_up);
  return true;
}

DriveMode Recovery::mode() const {
  if (phase_ == Phase::kWatching) return DriveMode::kDriving;
  return failed_ ? DriveMode::kNeedsRespawn : DriveMode::kRecovering;
}

static_assert(sizeof(Recovery) == 9 * sizeof(double) + 28 * sizeof(float), "it has padding");

bool Recovery::IsSound() const {
  const auto is_bool = [](const bool& flag) { return std::bit_cast<std::uint8_t>(flag) <= 1; };
  const auto in_range = [](float value) { return std::abs(value) < 1e9F; };
  // Track space reaches as far again as the track's pose can be from the origin.
  return InBounds(last_position_ / 4) && InBounds(anchor_ / 4) && InBounds(last_forward_) &&
         phase_ >= Phase::kWatching && phase_ <= Phase::kTurning && is_bool(has_moved_) &&
         is_bool(pushes_) && is_bool(failed_) && is_bool(leaves_road_) && std::abs(side_) == 1 &&
         std::abs(gear_) == 1 && lock_share_ > 0.1F && slowness_ >= 1 &&
         std::ranges::all_of(std::array{stalled_s_,        helpless_s_,  trying_s_,   driven_m_,
                                        failed_s_,         nearest_m_,   walls_m_[0], walls_m_[1],
                                        extent_m_[0],      extent_m_[1], lock_share_, detour_m_,
                                        detour_lateral_m_, slowness_,    best_share_, short_legs_,
                                        throttle_scale_,   blocks_,      dead_legs_,  leg_m_,
                                        least_leg_m_,      gained_m_,    wheels_,     full_lock_s_},
                             in_range);
}

void Recovery::Restart(const RecoveryInputs& inputs) {
  const float lock_share = lock_share_;
  const float slowness = slowness_;
  *this = {};
  lock_share_ = lock_share;
  slowness_ = slowness;
  last_position_ = anchor_ = inputs.located.point;
  last_forward_ = inputs.motion.forward;
}

// A respawn may move a car by too little for its driver to notice, or not at all. So a car that
// stands where a respawn would put it is soon tried afresh, lest a game respawn it on every tick.
bool Recovery::WasRespawned(const RecoveryInputs& inputs) const {
  const RecoveryView view(inputs);
  const double could_m =
      2 * view.tick_s * std::hypot(view.motion.forward_mps, view.motion.right_mps);
  if (Length(Horizontal(inputs.located.point - last_position_)) >
      0.05 * view.vehicle.length_m + could_m)
    return true;
  return failed_s_ > 3 && helpless_s_ == 0 &&
         std::abs(view.pose.lateral_m) < view.vehicle.width_m / 4 &&
         std::abs(view.pose.heading_rad) < 0.1;
}

bool Recovery::NeedsHelp(const RecoveryInputs& inputs) {
  if (helpless_s_ > 0.5) return true;
  if (!inputs.motion.airborne &&
      (RecoverySpins(inputs.motion) || RecoveryFacesAway(inputs) || RecoveryIsFarOff(inputs)))
    return true;
  return IsStuck(inputs);
}

bool Recovery::IsStuck(const RecoveryInputs& inputs) {
  const double length_m = inputs.queries.vehicle().length_m;
  const double squared_m2 = SquaredLength(Horizontal(inputs.located.point - anchor_));
  if (squared_m2 > Square(0.1 * length_m)) {
    anchor_ = inputs.located.point;
    has_moved_ = true;
    stalled_s_ = 0;
    if (trying_s_ == 0) return false;
    // Trouble that comes again soon is the same trouble, and what has been felt of it still holds.
    driven_m_ += static_cast<float>(std::sqrt(squared_m2));
    if (driven_m_ > 5 * length_m) trying_s_ = 0;
    return false;
  }
  if (std::abs(inputs.motion.forward_mps) > length_m && stalled_s_ == 0) return false;
  const RecoveryView view(inputs);
  if (view.allowed_mps < kRecoveryCreepLengths * length_m) {
    stalled_s_ = 0;
    return false;
  }
  if (!has_moved_ && view.OnRoad(0)) {
    // Until the start, a game holds the cars on the grid whatever their controls say.
    if (std::abs(view.pose.heading_rad) < 0.35) return false;
    RecoveryTurn turn = TurnFor(view);
    turn.limits_m = view.edges_m;
    if (!turn.CanDriveOut(view.pose)) return true;
  }
  if (pushes_ || !view.OnRoad(0)) stalled_s_ += static_cast<float>(view.tick_s);
  return stalled_s_ > 1 + 0.6 * view.pace_s;
}

void Recovery::Begin() {
  phase_ = Phase::kStopping;
  gear_ = 1;
  driven_m_ = 0;
  if (trying_s_ > 0) return;
  walls_m_ = {};
  short_legs_ = blocks_ = dead_legs_ = detour_m_ = nearest_m_ = 0;
}

// Once the advice ends, it stops the car before it hands it back.
Controls Recovery::BackUp(const RecoveryView& view) {
  const DrivingAdvice& advice = view.inputs.advice;
  const double walk_mps = std::min(view.vehicle.length_m / 3, 2.0);
  const double speed_mps = -view.motion.forward_mps;
  anchor_ = view.inputs.located.point;
  stalled_s_ = 0;
  gear_ = advice.backs_up || speed_mps > 0.1 * walk_mps ? -1 : 1;
  if (!advice.backs_up || advice.held || speed_mps < -0.1 * walk_mps || speed_mps > 1.2 * walk_mps)
    return {.brake = 1};
  const double push_mps2 =
      (walk_mps - speed_mps) / (3 * view.reaction_s) - kGravityMps2 * view.motion.forward.y;
  return {
      .throttle = std::clamp(std::min(push_mps2, view.traction_mps2) / view.engine_mps2, 0.0, 1.0),
      .reverse = true};
}

void Recovery::KeepTime(const RecoveryView& view) {
  const auto distance_m = static_cast<float>(std::abs(view.pose.lateral_m));
  if (trying_s_ == 0 || (phase_ == Phase::kStopping && blocks_ == 0)) nearest_m_ = distance_m;
  if (distance_m < nearest_m_ - 2 * view.vehicle.length_m) {
    nearest_m_ = distance_m;
    trying_s_ = 0;
  }
  trying_s_ += static_cast<float>(view.tick_s);
  failed_ = failed_ || helpless_s_ > 2.5 || dead_legs_ >= 4 || trying_s_ > 18 + 6 * view.pace_s;
  failed_s_ = failed_ ? failed_s_ + static_cast<float>(view.tick_s) : 0;
}

Controls Recovery::Recover(const RecoveryView& view) {
  constexpr Controls kStop{.brake = 1};
  const CarMotion& motion = view.motion;
  const bool waits = view.allowed_mps < kRecoveryCreepLengths * view.vehicle.length_m;
  if (!waits || helpless_s_ > 0) KeepTime(view);
  if (helpless_s_ > 0 || view.Slides(phase_ == Phase::kTurning ? 2.5 : 1)) {
    phase_ = Phase::kStopping;
    stalled_s_ = wheels_ = 0;
    return kStop;
  }
  const double remaining_rad = TurnFor(view).RemainingRad(view.pose);
  const bool was_stuck = phase_ == Phase::kStopping && stalled_s_ > 0;
  if (!was_stuck && gear_ > 0 && detour_m_ <= 0 && view.OnRoad(view.vehicle.width_m / 4) &&
      std::abs(view.pose.heading_rad) < 0.45 && std::abs(remaining_rad) < 0.25 &&
      motion.forward_mps > (blocks_ > 0 ? 0.2 : -0.2) * view.turning_mps &&
      !view.MeetsHole(1, 3 * view.vehicle.length_m)) {
    phase_ = Phase::kWatching;
    failed_ = false;
    anchor_ = view.inputs.located.point;
    stalled_s_ = 0;
    return {};
  }
  if (waits) return kStop;
  if (was_stuck) {
    NoteBlocked(view);
  } else if (phase_ == Phase::kStopping) {
    const bool heads_back = std::abs(remaining_rad) < 0.5 && motion.forward_mps > 0;
    if (std::abs(motion.forward_mps) > (heads_back ? 2 : 0.3) * view.turning_mps) return kStop;
    Plan(view, 0);
  } else {
    FollowLeg(view);
  }
  return Steer(view);
}

}  // namespace trackd
