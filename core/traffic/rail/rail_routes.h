// Where a railway's trains run with its switches as they are set, and so which blocks are shared. A
// block is shared if trains use it both ways, or use another block that it fouls. No train may wait
// on a shared block.
#pragma once

#include <array>
#include <vector>

#include "core/traffic/rail/rail_blocks.h"

namespace trackd {

// For one revision of the track, which must outlive it. Not thread-safe.
class RailRoutes {
 public:
  // A step as it is run: in its path's order, or against it.
  struct Leg {
    StepIndex step = kNone;
    bool reversed = false;
  };

  // `spawns` are the legs on which trains leave their spawns.
  RailRoutes(const Road& road, const Vehicle& vehicle, std::span<const Leg> spawns);

  RailBlocks& blocks() { return blocks_; }

  // Trains may be where no spawn's route goes, as after a switch has been thrown. These count a leg
  // as used too, with all that follows it, until the next ForgetTrains().
  void NoteTrainOn(Leg leg) { Mark(leg, round_); }
  void ForgetTrains() { ++round_; }

  bool IsShared(BlockIndex block, bool reversed);

  // A leg of the loop that a train from `leg` would circle for ever, and the same for all trains
  // that reach that loop. Its step is kNone if the route has an end.
  Leg LoopFrom(Leg leg);

  // How much train the loop through `leg` holds and still keeps moving, if none is longer than
  // `longest_m`. Trains wait only on runs of blocks that are not shared, and one can move on as
  // long as some run has room for the longest:
  //
  //   room = sum over the runs of max(0, run's length - longest)
  double RoomOnLoopM(Leg leg, double longest_m);

 private:
  static constexpr std::uint64_t kAlways = ~std::uint64_t{0};

  static size_t IndexOf(Leg leg) { return 2 * size_t{leg.step} + (leg.reversed ? 1 : 0); }
  bool IsUsed(Leg leg) const { return used_until_[IndexOf(leg)] >= round_; }
  Leg After(Leg leg) const;
  void Mark(Leg leg, std::uint64_t until);

  RailBlocks blocks_;
  std::array<RouteView, 2> route_views_;   // Forwards and reversed.
  std::vector<std::uint64_t> used_until_;  // By leg: the last round in which it is used.
  std::vector<std::optional<Leg>> loops_;  // By leg, once LoopFrom() has passed it.
  std::uint64_t round_ = 1;
};

}  // namespace trackd
