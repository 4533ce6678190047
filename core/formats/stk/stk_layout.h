// Numbers a track's quads so that SuperTuxKart can load them.
//
// The game measures distances by following successors from quad 0, and aborts on a cycle that does
// not pass through it. It also needs a way into and out of every quad, and invents one where the
// file has none.
#pragma once

#include <string>
#include <vector>

#include "core/track/model/layout.h"

namespace trackd {

// The quads of one path, numbered first..first+count-1.
struct PathQuads {
  const PathLayout* path = nullptr;
  size_t first = 0;
  size_t count = 0;
  size_t from = 0;  // For a branch, the quads that lead into it and that it leads into.
  size_t rejoin = 0;
};

struct StkLayout {
  // The main path, which is always a loop, and the branches that the game can have.
  std::vector<PathQuads> paths;
  // The index on the main path of the interface that quad 0 starts at. It is 0 unless a branch
  // passes the start line.
  size_t start = 0;
};

// The main path must have an interface. Adds a note on each thing that had to change.
StkLayout LayOutQuads(const Layout& layout, std::vector<std::string>& notes);

}  // namespace trackd
