// One owner's bodies, with an index of where they are.
#pragma once

#include <vector>

#include "core/geometry/box_tree.h"
#include "core/traffic/mover.h"

namespace trackd {

// Not thread-safe.
class Pack {
 public:
  std::span<const Mover> movers() const { return movers_; }

  // For changes that leave its surroundings as they are.
  Mover& operator[](size_t index) { return movers_[index]; }

  // At an index up to the pack's size.
  void Put(size_t index, Mover mover);

  // The last takes its place.
  void Remove(size_t index);

  // Gives obstacles that are no vehicles their outlines, for a track that has this pose, and brings
  // the index up to date. Find() and bounds() need it after any change.
  void Settle(const Pose& track_pose);

  const Box& bounds() const { return bounds_; }

  // Adds the obstacles, but for `self`, whose surroundings overlap its own, until there are `most`.
  void Find(const Mover& self, size_t most, std::vector<const Mover*>& found) const;

 private:
  std::vector<Mover> movers_;
  std::vector<std::uint32_t> obstacles_;  // By box of the tree.
  std::vector<Box> boxes_;
  BoxTree tree_;
  Box bounds_;
  std::optional<Pose> settled_for_;
};

}  // namespace trackd
