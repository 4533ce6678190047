// A vehicle's settings for traffic (BodyKind), and what is remembered about it from one step to the
// next (TrafficState), such as its lane and the forks that it is committed to.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/ground/body.h"
#include "core/track/model/model.h"
#include "core/traffic/bodies/rival.h"

namespace trackd {

// body.proto describes these three.
enum class Lane : std::uint8_t { kLine = 1, kLeft, kRight, kKept, kChosen };

enum class Hindrance : std::uint8_t {
  kNone = 1,
  kYielding,
  kStandstill,
  kHeld,
  kNoRoom,
  kStation,
  kDeadEnd,
  kSignal,
};

struct BodyKind {
  int layer = 0;
  Colliders colliders;
  bool passes = false;
  std::optional<std::array<int, 2>> passing_lines;
  bool waits_for_room = false;
  double reaction_s = 0.2;
  int trailers = 0;
  double trailer_gap_m = 1;
  Behaviour behaviour = Behaviour::kCareful;
};

// Brings rotations to unit length, and names the first value that is out of range.
absl::Status Normalize(BodyKind& kind);

struct LanePlan {
  bool changes() const { return changed_m < change_m; }
  bool OnLine() const { return lane == Lane::kLine && !changes(); }
  bool Passes() const { return lane == Lane::kLeft || lane == Lane::kRight; }

  Lane lane = Lane::kLine;
  Lane from = Lane::kLine;
  double kept_t = 0.5;
  double change_m = 0;   // How long the change from `from` to `lane` is,
  double changed_m = 0;  // and how much of it is done.
};

inline constexpr size_t kMaxKeptForks = 32;

// A choice that the vehicle is too near to make again, whatever becomes of the switch.
struct KeptFork {
  InterfaceId fork{};
  PathId path{};
};

// Points are in track space.
struct TrafficState {
  // False for values that traffic cannot have made.
  bool IsSound() const;

  std::uint64_t seniority = 0;  // Zero until it has been a body.
  bool present = false;
  bool held = false;
  std::optional<Vec3> position;  // When it was last seen,
  double speed_mps = 0;          // and how fast it went.
  bool dawdles = false;          // It went far slower than it might have.
  LanePlan plan;
  bool eases = false;       // It drops back, to find room in the lane that it wants.
  std::uint32_t ticks = 0;  // Since it was last in the lane that it wants.
  std::vector<KeptFork> kept;
  std::vector<Vec3> trail;  // Where it has been, oldest first, if it has trailers.
};

}  // namespace trackd
