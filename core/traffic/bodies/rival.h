// What a racer knows of a car near it, and of itself. Traffic finds these, and racecraft
// (core/traffic/racecraft) reads them.
#pragma once

#include <array>
#include <cstdint>

#include "core/ground/body.h"
#include "core/road/locate/road.h"

namespace trackd {

// body.proto describes these two. The numbers are the API's.
enum class Behaviour : std::uint8_t { kCareful = 1, kRacing, kPlayer };
enum class Manoeuvre : std::uint8_t {
  kNone = 1,
  kFollowing,
  kPassing,
  kBackingOut,
  kDefending,
  kGivingWay,
  kWaiting
};

// What a racer tells the others of its plans. They read it one tick later, so no racer depends on
// the order in which they are advised.
struct RacerIntent {
  BodyId rival{};
  Manoeuvre manoeuvre = Manoeuvre::kNone;
  bool off_line = false;
  std::array<std::uint8_t, 2> unused{};  // So that it has no padding.
  std::array<float, 41> plan{};          // Only racecraft knows what these mean.
};

// The most that a racer is told of: the nearest along its route, ahead and behind.
inline constexpr size_t kMaxRivals = 12;

// In track space.
struct Rival {
  BodyId id{};
  Behaviour behaviour = Behaviour::kPlayer;  // An obstacle counts as a player's car.
  Vec3 position;
  Vec3 forward;  // Of unit length.
  Vec3 velocity_mps;
  double length_m = 0;  // Of a box round it, and round its trailers.
  double width_m = 0;
  Place place;
  double ahead_m = 0;    // In stations along the racer's route. Negative behind it.
  double lateral_m = 0;  // From the centreline, to the right as the racer drives.
  RacerIntent intent;    // If it is a racer.
};

}  // namespace trackd
