// A track as flat arrays in driving order, for queries that run every frame.
//
// It adds what follows from the order of the interfaces. A step is the piece of road from one
// interface to the next. A station is a distance along a path's centreline from its first
// interface:
//   station[i + 1] = station[i] + |middle[i + 1] - middle[i]|
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/track/model/track.h"

namespace trackd {

// Positions in one Layout's lists. Unlike ids, they mean nothing in another revision.
using Slot = std::uint32_t;
using StepIndex = std::uint32_t;
inline constexpr std::uint32_t kNone = ~0U;

// A length as a whole number of 2^-32 m. Sums of these are exact up to 2,000 km, so the difference
// of two stations does not change, by so much as a rounding, with an edit elsewhere.
inline double OnGrid(double length_m) { return std::rint(length_m * 0x1p32) * 0x1p-32; }

// What is derived for one interface.
struct Section {
  const Interface* iface = nullptr;
  Vec3 half;  // From the middle to the right wall.
  Vec3 up;
  double station_m = 0;
  std::uint32_t path = 0;  // Index into Layout::paths().
  StepIndex in = kNone;    // The steps of its own path that end and start here.
  StepIndex out = kNone;
  bool has_other_steps = false;  // See Layout::ForEachStepAt().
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
  double length_m = 0;   // See OnGrid().
};

// The step that a car takes at an interface where there is a choice.
struct Turning {
  Slot slot = 0;
  StepIndex step = kNone;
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

  // The same as Layout(track), for a track that differs from `earlier`'s only in its zones, its
  // weather and the values of the interfaces at `changed`. It copies where the other derives, which
  // is many times as fast.
  Layout(Track track, const Layout& earlier, std::span<const Slot> changed);

  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const Track& track() const { return track_; }
  std::span<const PathLayout> paths() const { return paths_; }
  std::span<const Vec3> middles() const { return middles_; }
  std::span<const Section> sections() const { return sections_; }
  std::span<const Step> steps() const { return steps_; }

  // The junction steps that switches are set to: those that leave a path (`forwards`), or those
  // that rejoin one. In order of that path's slot, and one for each.
  std::span<const Turning> switched(bool forwards) const {
    return forwards ? order_->switched_forks : order_->switched_merges;
  }

  // The slots that `change` writes, and those that its zones cover or covered, if it changes
  // nothing of this layout but interfaces' values and zones. A change of weather reaches them all,
  // and has no result.
  std::optional<std::vector<Slot>> SlotsChangedInPlace(const TrackChange& change) const;

  // Calls `visit(step)` for each step that starts or ends at this interface, on any path.
  template <typename Visitor>
  void ForEachStepAt(Slot slot, const Visitor& visit) const {
    if (sections_[slot].in != kNone) visit(sections_[slot].in);
    if (sections_[slot].out != kNone) visit(sections_[slot].out);
    if (!sections_[slot].has_other_steps) return;
    for (const StepIndex step : order_->other_steps.at(slot)) visit(step);
  }

  // The last revision that changed this interface.
  std::uint64_t RevisionOf(Slot slot) const {
    return track_.interfaces().Find(sections_[slot].iface->id)->revision;
  }

  // kNone if unknown.
  Slot SlotOf(InterfaceId id) const;

  // An index into paths(). kNoPath means the main path. NOT_FOUND if there is none.
  absl::StatusOr<std::uint32_t> IndexOf(PathId id) const;

  // From the previous interface of its path. Zero for the first.
  double TrackDistanceM(Slot slot) const;

  // The interface's own radius, or else half its longer adjacent step.
  double RadiusM(Slot slot) const;

  // The greater of the widths at the step's ends.
  double WidthM(StepIndex step) const {
    return 2 * std::sqrt(std::max(SquaredLength(sections_[steps_[step].from].half),
                                  SquaredLength(sections_[steps_[step].to].half)));
  }

  // The last of the steps `first`..`last` of one path that starts at or before this station, or
  // else `first`.
  StepIndex StepAt(StepIndex first, StepIndex last, double station_m) const;

  // Where race line `line` crosses this interface.
  Vec3 LinePoint(Slot slot, int line) const {
    const Section& section = sections_[slot];
    return middles_[slot] + section.half * (2 * section.iface->MatchingT(line) - 1);
  }

 private:
  // What only a change of order can alter.
  struct Order {
    absl::flat_hash_map<InterfaceId, Slot> slots;
    // Those of a slot's steps that are neither its `in` nor its `out`.
    absl::flat_hash_map<Slot, std::vector<StepIndex>> other_steps;
    std::vector<Turning> switched_forks;
    std::vector<Turning> switched_merges;
  };

  void Derive(Slot slot, const Interface& iface);
  double ExactLengthM(StepIndex step) const;  // Zero for kNone.
  void AddSteps(std::uint32_t index, Order& order);

  // Sums a path's steps into stations, from step `first` on.
  void Measure(PathLayout& path, StepIndex first);

  Track track_;  // Owns what the pointers here point to.
  std::vector<PathLayout> paths_;
  std::vector<Vec3> middles_;
  std::vector<Section> sections_;
  std::vector<Step> steps_;
  std::shared_ptr<const Order> order_;
};

}  // namespace trackd
