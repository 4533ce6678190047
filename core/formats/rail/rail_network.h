// How the rails of a tile map connect, and which way each is laid.
#pragma once

#include <cstdint>
#include <vector>

#include "core/formats/rail/rail_tiles.h"

namespace trackd {

// One rail of one tile, taken in one direction.
struct RailRun {
  using Index = std::uint32_t;

  GridPlace place;
  const RailTile* tile = nullptr;
  TileSide entry{};
  TileSide exit{};
  Index back = 0;  // The same rail the other way.

  // What follows in the next tile, with a switch there unset. None at a line's end.
  std::optional<Index> next;

  // On a switch: the other arm, also from the toe or also towards it.
  std::optional<Index> other_arm;
  bool diverges = false;
  bool from_toe = false;

  bool laid = false;     // A path follows it.
  bool reached = false;  // A train from a spawn can run it, with some setting of the switches.
};

// Both runs of every rail, in reading order of their tiles, which must outlive them.
//
// A connected network is laid in one direction, that in which most of its spawns send trains. If a
// train could turn round in it, as on a reversing loop or a wye, there is no such direction, and
// all of it is laid in both. Either way, all that follows or precedes a laid run is laid.
//
// BAD_FILE, naming their places, if there are loose ends.
absl::StatusOr<std::vector<RailRun>> ConnectRails(const RailTiles& tiles);

}  // namespace trackd
