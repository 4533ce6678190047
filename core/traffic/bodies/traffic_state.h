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

  bool operator==(const LanePlan&) const = default;

  Lane lane = Lane::kLine;
  Lane from = Lane::kLine;
  double kept_t = 0.5;   // Where `lane` lies if it is kKept,
  double change_m = 0;   // how long the change from `from` to `lane` is,
  double changed_m = 0;  // and how much of it is done. Negative before it begins.
  double from_t = 0.5;   // Where `from` lies if it is kKept.
  double start_m = 0;    // Where the change begins, as PlannedPath::RoadM() measures.
};

inline constexpr size_t kMaxKeptForks = 32;
inline constexpr std::uint8_t kMaxCoarseness = 24;

// A choice that the vehicle is too near to make again, whatever becomes of the switch.
struct KeptFork {
  InterfaceId fork{};
  PathId path{};
};

// Points are in track space, and distances are from `position`.
struct TrafficState {
  // False for values that traffic cannot have made.
  bool IsSound() const;

  std::uint64_t seniority = 0;  // Zero until it has been a body.
  bool present = false;
  bool held = false;
  std::optional<Vec3> position;  // Where it was last seen,
  double speed_mps = 0;          // how fast it went,
  double time_s = 0;             // and when that was.
  double slow_s = 0;             // For this long it has gone far slower than it might have,
  double slowest_mps = 0;        // and has gained little on this speed.
  double waited_s = 0;  // For this long it has been told to stand, since it last got going.
  LanePlan plan;
  bool eases = false;           // It drops back, to find room in the lane that it wants.
  std::uint32_t ticks = 0;      // Since it was last in the lane that it wants.
  double claim_m = kInfinity;   // Its ghost claims no more than this, as bodies are in its way.
  double crossing_m = 0;        // It has entered a crossing, and will have left it by then.
  double first_m = 0;           // For this far it goes first, to end a circle of waiting.
  std::uint8_t coarseness = 0;  // See PathSamples.
  std::vector<KeptFork> kept;
  std::vector<Vec3> trail;  // Where it has been, oldest first, if it has trailers.
};

}  // namespace trackd
