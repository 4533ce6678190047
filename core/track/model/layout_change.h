// How one revision's Layout follows from the one before, so that all that is derived from a layout
// can be patched in place of being built again.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace trackd {

// Positions in one Layout's lists. Unlike ids, they mean nothing in another revision.
using Slot = std::uint32_t;
using StepIndex = std::uint32_t;
inline constexpr std::uint32_t kNone = ~0U;

// Where the items of a list are, after others have been inserted and deleted. Their order stays.
struct Renumbering {
  // Where a run of items starts that used to start at `first`, which may be the list's old size.
  // An item that was inserted between two runs belongs to the earlier one.
  std::uint32_t StartOf(std::uint32_t first) const {
    if (first == 0) return 0;
    while (first < positions.size() && positions[first] == kNone) ++first;
    return first < positions.size() ? positions[first] : size;
  }

  std::vector<std::uint32_t> positions;  // By old position. kNone if the item has gone.
  std::uint32_t size = 0;                // Of the new list.
};

// Slots are those of the new layout, in rising order.
struct LayoutChange {
  // Too much has changed for a patch, and nothing else here is set.
  bool afresh = false;

  // Interfaces or steps have come or gone. Only then are `slots` and `steps` set.
  bool renumbered = false;
  Renumbering slots;
  Renumbering steps;

  // Those that were written, and those at which a step has come or gone.
  std::vector<Slot> moved;

  // Those, and all others at which a switch, a speed limit or the surface may have changed.
  std::vector<Slot> changed;
};

// A step's index changes with each insertion before it, but its key stays for as long as the step
// does. So what is stored by key can be shared between revisions. No answer depends on the keys. In
// a layout that was built afresh they are the indexes, and take no memory. Copies are cheap.
using StepKey = std::uint32_t;

class StepKeys {
 public:
  explicit StepKeys(size_t steps = 0) : count_(steps) {}

  // New steps take the keys of those that have gone, while there are any.
  StepKeys(const StepKeys& earlier, const Renumbering& steps);

  StepKey operator[](StepIndex step) const { return keys_ == nullptr ? step : keys_[step]; }

  // Every key is less than this.
  size_t count() const { return count_; }

  // Whether one is a copy of the other, or both are afresh.
  bool operator==(const StepKeys&) const = default;

 private:
  struct Lists {
    std::vector<StepKey> by_step;
    std::vector<StepKey> unused;
  };

  const StepKey* keys_ = nullptr;  // Those of `lists_`, one load sooner.
  size_t count_;
  std::shared_ptr<const Lists> lists_;
};

}  // namespace trackd
