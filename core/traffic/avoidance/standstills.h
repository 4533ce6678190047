// Finds the vehicles that wait for each other in a circle, and ends the circle where that can be
// done. Each vehicle that waits does so for one other, so the search follows chains.
#pragma once

#include <vector>

#include "core/traffic/bodies/body_table.h"

namespace trackd {

// Whether it stands, and has been advised to.
bool Waits(const TrafficBody& vehicle);

// Not thread-safe.
class Standstills {
 public:
  // Call this before each step's first Follow().
  void Start() { first_visit_ = visit_ + 1; }

  // Follows the chain from a vehicle that waits, and sets `stuck` and `chosen` on all of it.
  //
  // Of a circle, one vehicle is chosen to go first: it ignores the ghosts of vehicles that stand,
  // and keeps only a slight margin from their bodies. The oldest that waits only for a ghost is
  // chosen before any other. The chain is stuck if all of its circle go first already, or if it
  // ends at a train that has run out of line.
  void Follow(TrafficBody& vehicle, const BodyTable& bodies);

  void Reserve(size_t bodies) { chain_.reserve(bodies); }

 private:
  std::vector<TrafficBody*> chain_;
  std::uint64_t visit_ = 0;  // Numbers the calls of Follow().
  std::uint64_t first_visit_ = 1;
};

}  // namespace trackd
