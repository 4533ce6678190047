// A railway as its signals see it: every step of the track cut into short blocks, and for each
// block the others that lie too near for two trains to use at once. That is found by geometry, so
// it covers crossings and rails that are laid over each other as well as switches.
#pragma once

#include <optional>
#include <vector>

#include "core/geometry/box_tree.h"
#include "core/road/locate/route_view.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

using BlockIndex = std::uint32_t;

// For one revision of the track, which must outlive it. Not thread-safe.
class RailBlocks {
 public:
  RailBlocks(const Road& road, const Vehicle& vehicle);

  size_t size() const { return steps_.size(); }

  // A step's blocks are FirstOf(step) up to FirstOf(step + 1), in its path's order.
  BlockIndex FirstOf(StepIndex step) const { return firsts_[step]; }
  StepIndex StepOf(BlockIndex block) const { return steps_[block]; }
  double LengthM(BlockIndex block) const;
  BlockIndex At(const Place& place) const;

  // Those that a train on `block` would touch, other than its neighbours on the same path. The
  // result lasts as long as this object.
  std::span<const BlockIndex> Fouled(BlockIndex block);

  bool IsSink(Slot slot) const { return sinks_[slot]; }

 private:
  Vec3 PointOf(BlockIndex block, double share) const;
  double StationOf(BlockIndex block) const;
  bool Foul(BlockIndex a, BlockIndex b) const;

  const Road* road_;
  double clearance_m_;
  std::vector<BlockIndex> firsts_;
  std::vector<StepIndex> steps_;
  std::vector<bool> sinks_;
  BoxTree tree_;                                                // Of the steps.
  std::vector<std::optional<std::vector<BlockIndex>>> fouled_;  // Found when first asked for.
};

}  // namespace trackd
