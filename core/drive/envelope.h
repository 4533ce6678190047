// The braking envelope: the highest speed, everywhere, from which a vehicle can still make
// everything ahead of it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "core/drive/line_samples.h"
#include "core/drive/speed_zones.h"
#include "core/drive/vehicle.h"
#include "core/drive/way.h"

namespace trackd {

// For one vehicle on one line of one way, over every path of the road. A look-up does not depend
// on the road's size. Immutable and thread-safe.
class Envelope {
 public:
  // Linear in the road's size.
  Envelope(const Way& way, const Vehicle& vehicle, int line);

  // The same as building afresh, for a road that differs from `earlier`'s only in the values of
  // the interfaces at `changed`. It shares all that those cannot affect, and so costs little.
  Envelope(const Way& way, const Envelope& earlier, std::span<const Slot> changed);

  // `driven` is Way::Driven() of the car's place on `step`.
  double SpeedMps(StepIndex step, double driven) const;

  size_t MemoryBytes() const { return knot_count_ * sizeof(Knot); }

 private:
  static constexpr StepIndex kPageSteps = 64;

  // A cut in a step. Speeds are squared, so that braking is linear in distance.
  struct Knot {
    double driven;
    double bend;   // Curvature over grip: one over the squared cornering speed.
    double limit;  // The squared limit from here to the next knot.
    double gap_m;  // To the next knot.
    double cap;    // The squared speed that this point alone allows.
    double speed;  // The envelope here, squared.
    double shed;   // The squared speed that braking takes off by the next knot.
  };

  struct Page {
    std::vector<Knot> knots;
    std::array<std::uint32_t, kPageSteps + 1> firsts{};  // By step, and one more.

    std::span<const Knot> Of(StepIndex step) const {
      const StepIndex at = step % kPageSteps;
      return std::span(knots).subspan(firsts[at], firsts[at + 1] - firsts[at]);
    }
  };

  std::span<const Knot> KnotsOf(StepIndex step) const {
    return pages_[step / kPageSteps]->Of(step);
  }

  // Makes the knots of `steps` anew, from what lies on `context`, and then brakes for them.
  // Both lists are in rising order.
  void Rebuild(const Way& way, std::span<const StepIndex> steps,
               std::span<const StepIndex> context);

  // Adds a step's knots, each at its cap.
  void Cut(const Way& way, StepIndex step, std::span<const LineSample> samples,
           std::span<const SpeedZone> zones, std::vector<Knot>& knots) const;

  // Sets each knot's speed to what can be braked away before all that follows, on `steps` and as
  // far back from them as anything changes. `own` says which pages are not shared.
  void Brake(const Way& way, std::span<const StepIndex> steps, std::vector<bool>& own);

  void NoteReach(const Road& road, Slot slot);

  Vehicle vehicle_;
  int line_;
  double longest_reach_m_ = 0;  // No node that has a limit has a longer radius.
  size_t knot_count_ = 0;
  std::vector<std::shared_ptr<Page>> pages_;
};

}  // namespace trackd
