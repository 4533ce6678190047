// What the rest of traffic knows about one car, train or obstacle: its shape, its motion and its
// ghost, which the others avoid, and the advice that it was given.
#pragma once

#include "core/traffic/bodies/convoy.h"

namespace trackd {

// What a vehicle is told.
struct Advice {
  double speed_mps = 0;
  BodyId yields_to{};
  Hindrance hindrance = Hindrance::kNone;
  // What other bodies and its own halt allow, whatever the road does. A driver that has learnt that
  // its car is faster than stated keeps to this.
  double clear_speed_mps = 0;
};

// How far another body lets a vehicle travel before it must have stopped.
struct RoomLimit {
  double room_m = kInfinity;
  double claim_m = kInfinity;  // How far the vehicle's ghost may claim the road all the same.
  BodyId by{};
  bool for_ghost = false;  // Only the other's ghost is in the way, and not its body.
};

// The lesser room, and the lesser claim. The order of the two makes no difference.
inline RoomLimit Lesser(const RoomLimit& a, const RoomLimit& b) {
  RoomLimit lesser = std::pair(a.room_m, a.by) <= std::pair(b.room_m, b.by) ? a : b;
  lesser.claim_m = std::min(a.claim_m, b.claim_m);
  return lesser;
}

// The most memory for all of a session's bodies.
inline constexpr size_t kMaxTrafficBytes = 512 << 20;
absl::Status CheckTrafficBytes(size_t bytes);

// In track space, unless it says otherwise. What most pairs of neighbours read comes first.
struct alignas(64) TrafficBody {
  // The older of two vehicles. No two are equal.
  bool OlderThan(const TrafficBody& other) const {
    return std::pair(seniority, id) < std::pair(other.seniority, other.id);
  }

  // How far `other` is ahead in stations, if both are vehicles that go the same way on one path.
  std::optional<double> LeadOf(const TrafficBody& other) const {
    if (!other.is_vehicle || path != other.path || reversed != other.reversed) return std::nullopt;
    return StationsTo(other);
  }

  // The same for a vehicle on its path that goes either way.
  double StationsTo(const TrafficBody& other) const {
    const double lead_m = (reversed == other.reversed ? other.road_m : -other.road_m) - road_m;
    return lap_m > 0 && 2 * std::abs(lead_m) > lap_m ? lead_m - std::copysign(lap_m, lead_m)
                                                     : lead_m;
  }

  // Roughly, with the outline that it will be given.
  static size_t BytesOf(size_t colliders) {
    return sizeof(TrafficBody) + colliders * (sizeof(Collider) + sizeof(Stroke));
  }

  // As casts see it, in world space.
  Body AsBody() const;
  Vec3 WorldVelocityMps() const;

  // Gives a body that is no vehicle its shape and motion, on a track that has this pose.
  void Settle(const Pose& pose);

  // Draws `sweep` from `outline` and `velocity_mps`.
  void Sweep();

  // Makes a vehicle stand where it was last reported.
  void FallSilent();

  BodyId id{};
  bool present = true;  // Else it waits for room, and nothing sees it.
  bool obstacle = false;
  bool is_vehicle = false;
  bool is_train = false;
  bool reversed = false;
  bool on_branch = false;       // Its path is joined to another.
  bool on_shared_road = false;  // It is where two roads overlap.
  bool astray = false;          // It is off the road, or faces far from its path.
  bool wayward = false;  // It is not steered by traffic, and moves far from its path's direction.
  bool dawdles = false;  // It goes far slower than traffic lets it.
  bool goes_first = false;  // See TrafficState::first_m.
  bool in_crossing = false;
  bool keeps_to_road = false;     // Its body and its ghost are between its own path's walls,
  bool keeps_to_samples = false;  // and `shared_ghost` has all of its ghost that is near another.
  bool passes = false;
  bool held = false;
  bool silent = false;
  Behaviour behaviour = Behaviour::kCareful;
  std::uint64_t stations = 0;  // Two on one path have the same, unless an edit has come between.
  PathId path{};
  double road_m = 0;  // See PlannedPath::RoadM().
  double lap_m = 0;   // Zero on an open path.
  // Of a body that is no vehicle: its middle, and the direction and speed of its velocity.
  Stance stance;
  Place place;
  double lateral_m = 0;  // From the centreline, to the right as the path runs.
  double road_width_m = 0;
  Vec3 velocity_mps;
  double length_m = 0;  // Of one car.
  double width_m = 0;
  double tail_m = 0;    // From its front to the end of its last trailer.
  double hidden_m = 0;  // See Convoy.
  double cut_in_m = 0;  // See Ghost::CutInM().
  GhostLengths lengths;
  double straight_shed = 1;  // See Ghost::StraightShed().
  double reach_m = 0;        // Its ghost claims no more than this, as it must have stopped by then.
  GhostCourse course;

  Outline outline;
  Outline ghost;         // From the vehicle's front on.
  Outline shared_ghost;  // The strokes of that which overlap another road.
  // Where an obstacle is heading; or the line that a train must find free of oncoming vehicles
  // before it appears.
  Outline sweep;
  Box surroundings;  // Holds its body, its ghost and its sweep, with their margins.

  std::uint64_t seniority = 0;
  double waited_s = 0;  // See TrafficState.
  LanePlan plan;
  int line = 0;
  std::array<float, 6> abilities{};  // Top speed first. More is better in each.
  double reported_s = 0;             // By the clock that Traffic::Expire() is given.

  // In world space. Of a vehicle, it has no pose, and has the colliders that its kind states.
  Body body;
  Vec3 given_velocity_mps;  // Of a body that is no vehicle, in world space.
  Pose track_pose;
  Vec3 up = kUp;
  bool has_trailers = false;
  absl::InlinedVector<CarPlace, 1> cars;

  // What its last step made of it. No other vehicle reads these while it is being advised.
  RoomLimit limit;
  Advice advice;
  std::uint64_t changed_lane_in = 0;  // The number of the step.
  std::uint64_t visit = 0;            // These three are for Standstills.
  bool stuck = false;
  bool chosen = false;

  RacerIntent intent;
};

inline bool Stands(const TrafficBody& body) { return body.stance.speed_mps < body.length_m / 40; }

// A vehicle that is advised to go slower than this is as good as told to stand.
inline double CreepingMps(const TrafficBody& vehicle) { return vehicle.length_m / 5; }

}  // namespace trackd
