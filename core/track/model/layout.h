// A track as flat arrays in driving order, for queries that run every frame.
//
// It adds what follows from the order of the interfaces. A step is the piece of road from one
// interface to the next. A station is a distance along a path's centreline from its first
// interface:
//   station[i + 1] = station[i] + |middle[i + 1] - middle[i]|
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/track/model/layout_change.h"
#include "core/track/model/track.h"

namespace trackd {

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

  // The same for a track that any `change` has made from `earlier`'s. `made` is set to what differs
  // between the two layouts.
  Layout(Track track, const Layout& earlier, const TrackChange& change, LayoutChange& made);

  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const Track& track() const { return track_; }
  std::span<const PathLayout> paths() const { return paths_; }
  std::span<const Vec3> middles() const { return middles_; }
  std::span<const Section> sections() const { return sections_; }
  std::span<const Step> steps() const { return steps_; }
  const StepKeys& keys() const { return keys_; }

  // The junction steps that switches are set to: those that leave a path (`forwards`), or those
  // that rejoin one. In order of that path's slot, and one for each.
  std::span<const Turning> switched(bool forwards) const {
    return forwards ? switched_forks_ : switched_merges_;
  }

  // Whether each slot and each step is the same after `change`, whatever its values are.
  bool KeepsOrder(const TrackChange& change) const;

  // Whether a change at so many slots is small. Indexes that are built afresh are tighter, and for
  // a large change they are no slower to get.
  bool IsWorthPatching(size_t slots) const { return slots <= 16 + track_.interfaces().size() / 16; }

  // Calls `visit(step)` for each step that starts or ends at this interface, on any path.
  template <typename Visitor>
  void ForEachStepAt(Slot slot, const Visitor& visit) const {
    if (sections_[slot].in != kNone) visit(sections_[slot].in);
    if (sections_[slot].out != kNone) visit(sections_[slot].out);
    if (!sections_[slot].has_other_steps) return;
    for (const Turning& other : OtherStepsAt(slot)) visit(other.step);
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
    using Numbers = absl::flat_hash_map<InterfaceId, std::uint32_t>;

    std::uint32_t NumberOf(InterfaceId id) const;  // kNone if it has none.

    // An interface's number is the slot that it had when all were last numbered, so that an
    // insertion has only `slots` to change. Those that have come since have higher numbers.
    std::shared_ptr<const Numbers> numbers;
    Numbers later_numbers;
    std::vector<Slot> slots;  // By number. Empty while they are the numbers.

    // The steps that are neither the `in` nor the `out` of their slot, in order of both.
    std::vector<Turning> other_steps;
  };

  void Build();
  void CopyInPlace(const Layout& earlier, std::span<const Slot> changed);

  // Each fails if some of the interfaces that both tracks have are in another order or path.
  bool Splice(const Layout& earlier, const TrackChange& change, LayoutChange& made);
  bool CopyRuns(const Layout& earlier, const TrackChange& change, Renumbering& slots,
                std::vector<std::pair<InterfaceId, Slot>>& inserted);

  void Derive(Slot slot, const Interface& iface);
  void DeriveWritten(const Layout& earlier);
  void NumberAfresh(Order& order) const;
  double ExactLengthM(StepIndex step) const;  // Zero for kNone.
  std::span<const Turning> OtherStepsAt(Slot slot) const;
  void AddAllSteps(Order& order);
  void AddSteps(std::uint32_t index, Order& order);
  void FindSwitched();

  // Sums a path's steps into stations, from step `first` on.
  void Measure(PathLayout& path, StepIndex first);

  Track track_;  // Owns what the pointers here point to.
  std::vector<PathLayout> paths_;
  std::vector<Vec3> middles_;
  std::vector<Section> sections_;
  std::vector<Step> steps_;
  StepKeys keys_;
  std::shared_ptr<const Order> order_;
  std::vector<Turning> switched_forks_;
  std::vector<Turning> switched_merges_;
};

}  // namespace trackd
