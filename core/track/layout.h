// A track laid out flat, with all that is derived from its order: steps, stations and lengths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/track/track.h"

namespace trackd {

// Positions in one Layout's lists. Unlike ids, they mean nothing in another revision.
using Slot = std::uint32_t;
using StepIndex = std::uint32_t;
inline constexpr std::uint32_t kNone = ~0U;

// What is derived for one interface.
struct Section {
  const Interface* interface = nullptr;
  Vec3 half;  // From the middle to the right wall.
  Vec3 up;
  double station_m = 0;
  std::uint32_t path = 0;  // Index into Layout::paths().
  StepIndex in = kNone;    // The steps of its own path that end and start here.
  StepIndex out = kNone;
};

// The stretch of road between two interfaces, in driving order. A junction is a step of its
// branch, so the step into a branch has a negative station. A path whose only interface has no
// neighbour has one step from that interface to itself.
struct Step {
  Slot from = 0;
  Slot to = 0;
  std::uint32_t path = 0;
  bool junction = false;
  double station_m = 0;  // At `from`, along this step's path.
  double length_m = 0;
};

struct PathLayout {
  const Path* path = nullptr;
  Slot first = 0;  // Its interfaces are first..end-1, and its steps likewise.
  Slot end = 0;
  StepIndex first_step = 0;
  StepIndex end_step = 0;
  double length_m = 0;  // With a closing step, without junctions.
};

// In track space. Immutable and thread-safe.
class Layout {
 public:
  explicit Layout(Track track);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  std::span<const PathLayout> paths() const { return paths_; }
  std::span<const Vec3> middles() const { return middles_; }
  std::span<const Section> sections() const { return sections_; }
  std::span<const Step> steps() const { return steps_; }

  // kNone if unknown.
  Slot SlotOf(InterfaceId id) const;

  // An index into paths(). kNoPath means the main path. NOT_FOUND if there is none.
  absl::StatusOr<std::uint32_t> IndexOf(PathId id) const;

  // From the previous interface of its path. Zero for the first.
  double TrackDistanceM(Slot slot) const;

  // The interface's own radius, or else half its longer adjacent step.
  double RadiusM(Slot slot) const;

  // The last of the steps `first`..`last` of one path that starts at or before this station, or
  // else `first`.
  StepIndex StepAt(StepIndex first, StepIndex last, double station_m) const;

  // Where race line `line` crosses this interface.
  Vec3 LinePoint(Slot slot, int line) const {
    const Section& section = sections_[slot];
    return middles_[slot] + section.half * (2 * section.interface->MatchingT(line) - 1);
  }

 private:
  void AddSteps(std::uint32_t index);

  Track track_;  // Owns what the pointers here point to.
  std::vector<PathLayout> paths_;
  std::vector<Vec3> middles_;
  std::vector<Section> sections_;
  std::vector<Step> steps_;
  absl::flat_hash_map<InterfaceId, Slot> slots_;
};

}  // namespace trackd
