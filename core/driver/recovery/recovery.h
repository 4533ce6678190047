// Brings a car back to the road after a spin, a wall or a trip into the grass. It stops the car,
// turns it round in as many legs as the road's width calls for, and hands it back to its CarDriver
// once it is on the road and faces along it. docs/own-car.md describes what a game sees of this.
//
// It stops short of holes, but cannot see barriers. It keeps to the road where that costs little,
// and otherwise takes a place where the car would not move for a wall. Each tick goes:
//
//   const CarMotion& motion = driver.Observe(queries, located, road_frame, report);
//   if (!recovery.Drive({queries, located, road_frame, driver, motion, advice}))
//     driver.Drive(queries, advice);
//   controls = driver.controls();
#pragma once

#include <cstdint>

#include "core/driver/car_driver.h"
#include "core/driver/recovery/recovery_turn.h"

namespace trackd {

// cars.proto describes these. The numbers are the API's.
enum class DriveMode : std::int32_t { kDriving = 1, kRecovering, kNeedsRespawn };

// What is known about a car on this tick.
struct RecoveryInputs {
  const DriverQueries& queries;
  const LocateQuery& located;
  const RoadFrame& road_frame;
  CarDriver& driver;        // It has just observed the car,
  const CarMotion& motion;  // and gave this.
  const DrivingAdvice& advice;
};

struct RecoveryView;

// One car's. It is plain numbers with no padding, so its bytes can be saved. Not thread-safe.
class Recovery {
 public:
  // Whether it drives the car on this tick. If so, it has overridden the driver's controls.
  bool Drive(const RecoveryInputs& inputs);

  // It goes on trying while it needs a respawn, in case the game has none.
  DriveMode mode() const;

  // False for values that it cannot have had.
  bool IsSound() const;

 private:
  enum class Phase : std::int32_t { kWatching, kStopping, kTurning };

  void Restart(const RecoveryInputs& inputs);
  bool WasRespawned(const RecoveryInputs& inputs) const;

  // While the driver drives.
  bool NeedsHelp(const RecoveryInputs& inputs);
  bool IsStuck(const RecoveryInputs& inputs);
  void Begin();
  Controls BackUp(const RecoveryView& view);

  // While it recovers.
  Controls Recover(const RecoveryView& view);
  void KeepTime(const RecoveryView& view);
  RecoveryTurn TurnFor(const RecoveryView& view) const;
  void Plan(const RecoveryView& view, double only_gear);
  void StartLeg(double gear, double least_m);
  double SwingS(const RecoveryView& view) const;
  void WatchWheels(const RecoveryView& view);
  void FollowLeg(const RecoveryView& view);
  void NoteBlocked(const RecoveryView& view);
  double StartDetour(const RecoveryView& view);  // Returns how far to reverse first.
  Controls Steer(const RecoveryView& view);
  double Throttle(const RecoveryView& view, double wanted_mps);

  // Points and directions are in track space.
  Vec3 last_position_;
  Vec3 last_forward_;
  Vec3 anchor_;  // Where it last was seen to have moved to.

  Phase phase_ = Phase::kWatching;
  bool has_moved_ = false;  // Since it was put down.
  bool pushes_ = false;     // The last controls were meant to move it.
  bool failed_ = false;
  bool leaves_road_ = false;  // The turn may go beyond the road's edges.

  float stalled_s_ = 0;   // For how long it has pushed and got nowhere.
  float helpless_s_ = 0;  // For how long it has been overturned, or falling.
  float trying_s_ = 0;    // Since it was last getting nearer to the road, or driving freely.
  float driven_m_ = 0;    // Since it was handed back.
  float failed_s_ = 0;    // For how long it has needed a respawn.
  float nearest_m_ = 0;   // Its distance from the centreline at that time.

  std::array<float, 2> walls_m_{};   // The SideLimits that it has felt. Zero for none.
  std::array<float, 2> extent_m_{};  // Those that it took up when the turn was planned.
  float lock_share_ = 1;             // The curvature that full lock gives, over the expected one.
  float slowness_ = 1;               // How long its wheels take to go over, over the expected time.
  float side_ = 1;                   // See RecoveryTurn.
  float detour_m_ = 0;               // How far it has yet to drive past an obstacle,
  float detour_lateral_m_ = 0;       // and at what offset.
  float short_legs_ = 0;             // How many forward legs have not got it round.
  float throttle_scale_ = 1;         // Less if the wheels spin, and more if they do not.
  float blocks_ = 0;                 // How many legs have ended against something,
  float dead_legs_ = 0;              // and how many in a row without moving at all.

  float gear_ = 1;  // While it watches, -1 means that the car backs up as it was advised to.
  float leg_m_ = 0;
  float least_leg_m_ = 0;

  float gained_m_ = 0;     // Since `stalled_s_` was last zero.
  float wheels_ = 0;       // The share of their lock that the wheels should have got to by now.
  float best_share_ = 0;   // The most that they have been seen at in this leg, towards the turn.
  float full_lock_s_ = 0;  // For how long it has steered at full lock.
};

}  // namespace trackd
