// Knots are the gates whose offsets the solver chooses. On a densely sampled track only some gates
// are knots, which keeps the problem small. The line crosses the others where the smooth curve
// through the knots does.
#pragma once

#include <span>
#include <vector>

#include "core/optimize/corridor/corridor.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

class Knots {
 public:
  // A place on the corridor, as a share of the way from one knot to the next.
  struct Between {
    size_t knot = 0;
    double share = 0;
  };

  // They are about half the vehicle's length apart or more, and include each
  // fixed gate beside a free one. `fineness` divides that distance. `corridor` must outlive this
  // object.
  Knots(const Corridor& corridor, const Vehicle& vehicle, int fineness = 1);

  size_t size() const { return gates_.size(); }
  size_t spans() const { return corridor_.loop ? size() : size() - 1; }
  const Corridor& corridor() const { return corridor_; }

  // Round a loop, and at the ends of anything else, for a knot that is out of range.
  size_t Wrapped(std::ptrdiff_t knot) const {
    const std::ptrdiff_t count = std::ssize(gates_);
    if (knot >= 0 && knot < count) return knot;
    return corridor_.loop ? (knot + count) % count : std::clamp<std::ptrdiff_t>(knot, 0, count - 1);
  }

  size_t Before(size_t knot) const { return knot > 0 ? knot - 1 : corridor_.loop ? size() - 1 : 0; }
  size_t After(size_t knot) const {
    return knot + 1 < size() ? knot + 1 : corridor_.loop ? 0 : knot;
  }

  // Along the middle of the road, to the next knot.
  double SpanM(size_t knot) const;

  size_t GateOf(size_t knot) const { return gates_[knot]; }
  const Gate& operator[](size_t knot) const { return corridor_.gates[gates_[knot]]; }

  Between Locate(size_t gate, double share_of_step = 0) const;

  // Each gate's offset, from each knot's. They may be out of bounds.
  std::vector<double> Spread(std::span<const double> offsets_m) const;

 private:
  const Corridor& corridor_;
  std::vector<size_t> gates_;
  std::vector<size_t> knot_before_;  // By gate: the last knot at or before it.
};

}  // namespace trackd
