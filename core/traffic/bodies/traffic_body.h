// What traffic knows about one car, train or obstacle during a step: its shape, its motion and its
// ghost, which the others avoid, and the advice that it is given.
#pragma once

#include "core/traffic/bodies/ghost.h"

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

// The most memory for all of a session's bodies, and for those of one batch.
inline constexpr size_t kMaxTrafficBytes = 512 << 20;
absl::Status CheckTrafficBytes(size_t bytes);

// `body` and `velocity_mps` are in world space, and all else is in track space.
struct TrafficBody {
  // The older of two vehicles. No two are equal.
  bool OlderThan(const TrafficBody& other) const {
    return std::pair(seniority, body.id) < std::pair(other.seniority, other.body.id);
  }

  // How far `other` is ahead, if both are vehicles that go the same way on the same path.
  std::optional<double> LeadOf(const TrafficBody& other) const {
    if (!other.is_vehicle || path != other.path || reversed != other.reversed) return std::nullopt;
    const double lead_m = (other.station_m - station_m) * (reversed ? -1 : 1);
    return lap_m > 0 ? std::remainder(lead_m, lap_m) : lead_m;
  }

  // Roughly, with the outlines that it will be given. A ghost has a sample for each stroke.
  size_t MemoryBytes() const { return BytesOf(body) + 2 * ghost.outline().strokes().size_bytes(); }
  static size_t BytesOf(const Body& body) {
    return sizeof(TrafficBody) + body.colliders.size() * (sizeof(Collider) + sizeof(Stroke));
  }

  Body body;
  Vec3 velocity_mps;
  bool present = true;  // Else it waits for room, and nothing sees it.
  bool obstacle = false;
  bool is_vehicle = false;
  Outline outline;
  // Where an obstacle is heading; or the line that a train must find free of oncoming vehicles
  // before it appears.
  Outline sweep;
  Box surroundings;  // Holds all that it may meet, in any lane.
  Stance stance;     // Of a body that is no vehicle, only the direction and speed of its velocity.

  // The rest is for vehicles.
  Behaviour behaviour = Behaviour::kCareful;
  RacerIntent intent;
  Vehicle driven;
  std::uint64_t seniority = 0;
  bool held = false;
  bool passes = false;
  bool dawdles = false;
  LanePlan plan;
  PathId path{};
  bool reversed = false;
  double station_m = 0;
  double lap_m = 0;  // Zero on an open path.
  Ghost ghost;
  double hidden_m = 0;          // See Convoy.
  double halt_m = kInfinity;    // It stops there of its own accord,
  bool halts_for_good = false;  // and will not go on.

  // The ghost claims no more than this, as the vehicle will have to stop by then.
  double reach_m = 0;
  double room_m = kInfinity;  // Before it must have stopped for `advice.yields_to`.
  Advice advice;
};

inline bool Stands(const TrafficBody& vehicle) {
  return vehicle.stance.speed_mps < vehicle.driven.length_m / 100;
}

}  // namespace trackd
