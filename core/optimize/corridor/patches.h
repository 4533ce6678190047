// The parts of a road's width that a line must go round, or may want to: holes, zones with less
// grip or more, and kerbs. A solver that slides a line cannot hop over such a patch, so each gets a
// choice of how to pass it, and that choice sets the lanes of the gates along it.
#pragma once

#include <span>
#include <vector>

#include "core/optimize/corridor/line_task.h"

namespace trackd {

enum class Passing : std::uint8_t { kAnyhow, kLeft, kRight, kInside };

struct Patch {
  enum class Kind : std::uint8_t { kHole, kLessGrip, kMoreGrip };

  // The offsets at which the car would be on the patch: all of it for more grip, and else any part.
  struct Span {
    size_t gate = 0;
    Sides offsets_m{};
  };

  Kind kind = Kind::kHole;
  std::vector<Span> spans;  // In driving order.
  Passing passing = Passing::kAnyhow;
};

class Patches {
 public:
  // The task's holes. With `lap`, the other patches too, of which a long one is cut on the lap's
  // straights, so that each bend gets a choice of its own. `task` must outlive this object.
  Patches(LineTask& task, const TimedLap* lap);

  size_t size() const { return patches_.size(); }
  const Patch& operator[](size_t index) const { return patches_[index]; }

  // Sets the lanes of its gates.
  void Choose(size_t index, Passing passing);

  // Passes each hole on the side that is nearer to these offsets, of those that have room. Returns
  // a hole that has room on neither, or null.
  const Patch* PassHolesNear(std::span<const double> offsets_m);

  // The ways to pass it for which the road has room.
  std::vector<Passing> WaysPast(size_t index) const;

  // Whether another way than that of these offsets could be better.
  bool Matters(size_t index, std::span<const double> offsets_m) const;

 private:
  Corridor& corridor_;
  std::vector<Patch> patches_;
  std::vector<std::vector<std::pair<size_t, Sides>>> by_gate_;  // Empty if there is no patch.
};

}  // namespace trackd
