#include "core/traffic/bodies/body_table.h"

namespace trackd {

std::uint32_t BodyTable::Add(OwnerBodies& owner, BodyId id) {
  if (free_slots_.empty()) {
    grid_.Grow(slots_.size() + 1);
    slots_.emplace_back();
    free_slots_.reserve(slots_.capacity());
    free_slots_.push_back(slots_.size() - 1);
  }
  const std::uint32_t slot = free_slots_.back();
  slots_[slot] = {std::make_unique<TrafficBody>(), &owner, id,
                  static_cast<std::uint32_t>(owner.slots.size())};
  slots_[slot].body->id = slots_[slot].body->body.id = id;
  owner.slots.push_back(slot);
  slots_by_id_[id] = slot;
  free_slots_.pop_back();
  return slot;
}

void BodyTable::Remove(std::uint32_t slot) {
  const BodySlot gone = std::exchange(slots_[slot], {});
  std::vector<std::uint32_t>& owned = gone.owner->slots;
  if (owned.back() != slot) slots_[owned.back()].index = gone.index;
  owned[gone.index] = owned.back();
  owned.pop_back();
  bytes_ -= gone.bytes;
  slots_by_id_.erase(gone.id);
  grid_.Unlink(slot);
  free_slots_.push_back(slot);
}

void BodyTable::SetBytes(std::uint32_t slot, size_t bytes) {
  bytes_ += bytes - std::exchange(slots_[slot].bytes, static_cast<std::uint32_t>(bytes));
}

// A vehicle's cell is large enough for its ghost at most speeds, so that few sizes are in use.
bool BodyTable::Index(std::uint32_t slot) {
  const TrafficBody& body = *slots_[slot].body;
  return grid_.Set(slot, body.surroundings, body.is_vehicle ? 24 * body.length_m : 64);
}

}  // namespace trackd
