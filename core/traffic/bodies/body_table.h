// All the bodies of a session: who owns each, how to find one by its id, and how to find those in a
// part of the track. A body keeps its slot for as long as it lasts.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/traffic/bodies/box_grid.h"
#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// The bodies of one stream, or of one name that a client places bodies under.
struct OwnerBodies {
  std::vector<std::uint32_t> slots;
  bool is_stream = false;
  double stepped_s = 0;   // When a stream last sent vehicles,
  size_t reported = 0;    // and how many.
  bool unsettled = true;  // Placed bodies have changed since the last step.

  // A stream's vehicles as they lay along the road some steps ago: each one's step and index.
  std::vector<std::pair<StepIndex, std::uint32_t>> order;
  std::uint32_t order_age = 0;
};

// Not thread-safe, but for Index(), and what is const.
class BodyTable {
 public:
  size_t size() const { return slots_by_id_.size(); }
  size_t bytes() const { return bytes_; }

  // kNone if there is no such body.
  std::uint32_t SlotOf(BodyId id) const {
    const auto found = slots_by_id_.find(id);
    return found != slots_by_id_.end() ? found->second : kNone;
  }
  TrafficBody* Find(BodyId id) const {
    const std::uint32_t slot = SlotOf(id);
    return slot != kNone ? slots_[slot].body.get() : nullptr;
  }

  TrafficBody& operator[](std::uint32_t slot) const { return *slots_[slot].body; }
  const OwnerBodies* OwnerOf(std::uint32_t slot) const { return slots_[slot].owner; }
  size_t BytesOf(std::uint32_t slot) const { return slots_[slot].bytes; }

  // Whether `slot`, which may be any number, has this body of this owner's.
  bool Holds(std::uint32_t slot, const OwnerBodies& owner, BodyId id) const {
    return slot < slots_.size() && slots_[slot].owner == &owner && slots_[slot].id == id;
  }

  // The id must be free.
  std::uint32_t Add(OwnerBodies& owner, BodyId id);
  void Remove(std::uint32_t slot);
  void SetBytes(std::uint32_t slot, size_t bytes);

  // Lets searches find the body by its surroundings, as they are now. If it returns true, Link()
  // must follow. Different bodies may be indexed at once.
  bool Index(std::uint32_t slot);
  void Link(std::uint32_t slot) { grid_.Link(slot); }
  void Unlink(std::uint32_t slot) { grid_.Unlink(slot); }

  // Calls `visit(body)` for the obstacles and vehicles whose surroundings overlap `box`, in any
  // order, until it returns false.
  template <typename Visitor>
  void ForEachIn(const Box& box, const Visitor& visit) const {
    constexpr size_t kFirstReadBytes = 192;
    grid_.ForEachBatchIn(box, [&](std::span<const std::uint32_t> found) {
      for (const std::uint32_t slot : found)
        PrefetchBytes(slots_[slot].body.get(), kFirstReadBytes);
      return std::ranges::all_of(found,
                                 [&](std::uint32_t slot) { return visit(*slots_[slot].body); });
    });
  }

 private:
  struct BodySlot {
    std::unique_ptr<TrafficBody> body;
    OwnerBodies* owner = nullptr;
    BodyId id{};
    std::uint32_t index = 0;  // Among its owner's.
    std::uint32_t bytes = 0;
  };

  std::vector<BodySlot> slots_;
  std::vector<std::uint32_t> free_slots_;
  absl::flat_hash_map<BodyId, std::uint32_t> slots_by_id_;
  size_t bytes_ = 0;
  BoxGrid grid_;
};

}  // namespace trackd
