// Block signals for one stream's trains. Each train reserves its way ahead, and stops at the end of
// it. These rules keep a railway running:
//
//   1. A way ends at a berth: a sink, the end of the line, or a place where the whole train stands
//      clear of the shared blocks (rail_routes.h). So a train enters a single track, a crossing or
//      a junction only if it can also leave it.
//   2. No way has or fouls a block of another, except that a train may follow the one in front of
//   it
//      as far as that one's berth. So every train can reach its own berth.
//   3. A spawn sends no train to a loop that would then be too full to move.
//   4. The train that has waited longest goes first, if what it waits for will clear by itself.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/traffic/rail/rail_routes.h"
#include "core/traffic/rail/train.h"

namespace trackd {

// For one revision of the track and one vehicle. It remembers nothing from step to step: all of
// that is in the trains. Not thread-safe.
class Signals {
 public:
  // `road` must outlive it. `gap_m` is between two cars of a train.
  Signals(const Road& road, const Vehicle& vehicle, double gap_m,
          std::span<const RailRoutes::Leg> spawns);

  // Brings the trains' reservations up to date. `queries` are forwards and reversed.
  void Reserve(std::span<Train* const> trains, const std::array<const DriverQueries*, 2>& queries,
               double now_s);

 private:
  struct WayBlock {
    BlockIndex block;
    double end_m;  // From the middle of the leading car to where the train leaves it.
  };

  // From under the train's tail to the end of its reservation.
  struct Way {
    Train* train = nullptr;
    double length_m = 0;  // Of the train, with its margins.
    std::vector<WayBlock> blocks;
    size_t leader = 0;          // The block that the leading car is on.
    std::uint32_t version = 0;  // Holds of an earlier one are void.
  };

  struct Hold {
    std::uint32_t way;
    std::uint32_t version;
    std::uint32_t index;  // Into the way's blocks, or kNone for a block that it waits for.
    std::uint32_t next;   // Of the same block.
  };

  class Extension;

  bool Append(const RouteView& route_view, Way& way) const;
  void Trace(const DriverQueries& queries, Way& way) const;
  void Take(std::uint32_t way, std::span<const WayBlock> blocks, bool waits);
  void Update(std::uint32_t index, const DriverQueries& queries, double now_s);
  bool LoopHasRoom(const Way& way);
  void Store(const RouteView& route_view, const Way& way) const;

  Vehicle vehicle_;
  double pitch_m_;
  std::unique_ptr<RailRoutes> routes_;
  RailBlocks* blocks_;

  // Working memory.
  std::vector<Way> ways_;
  std::vector<Hold> holds_;
  std::vector<std::uint32_t> first_holds_;  // By block.
  std::vector<BlockIndex> held_;
};

// Sets the hindrance of the trains that stand at a signal, and of those that wait for each other
// for good. Traffic must have advised them.
void ReportSignals(std::span<Train> trains, const Vehicle& vehicle);

}  // namespace trackd
