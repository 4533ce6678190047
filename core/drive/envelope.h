// The braking envelope: the highest speed, everywhere, from which a vehicle can still make
// everything ahead of it.
#pragma once

#include <span>
#include <vector>

#include "core/drive/line_samples.h"
#include "core/drive/speed_zones.h"
#include "core/drive/vehicle.h"
#include "core/drive/way.h"

namespace trackd {

// For one vehicle on one line of one way, over every path of the road. Building is linear in the
// road's size, and a look-up does not depend on it. Immutable and thread-safe.
class Envelope {
 public:
  Envelope(const Way& way, const Vehicle& vehicle, int line);

  // `driven` is Way::Driven() of the car's place on `step`.
  double SpeedMps(StepIndex step, double driven) const;

 private:
  // A cut in a step. Speeds are squared, so that braking is linear in distance.
  struct Knot {
    double driven;
    double bend;   // Curvature over grip: one over the squared cornering speed.
    double limit;  // The squared limit from here to the next knot.
    double speed;  // The envelope here, squared.
    double shed;   // The squared speed that braking takes off by the next knot.
  };

  std::span<Knot> KnotsOf(StepIndex step) {
    return std::span(knots_).subspan(firsts_[step], firsts_[step + 1] - firsts_[step]);
  }

  // Adds a step's knots, with each `speed` at its own cap, and the distance after each to `gaps_m`.
  void Cut(const Way& way, StepIndex step, std::span<const LineSample> samples,
           std::span<const SpeedZone> zones, const Vehicle& vehicle, std::vector<double>& gaps_m);

  // Lowers each knot's speed to what can be braked away before all that follows.
  void Brake(const Way& way, const Vehicle& vehicle, const std::vector<double>& gaps_m);

  std::vector<Knot> knots_;
  std::vector<std::uint32_t> firsts_;  // By step, and one more.
};

}  // namespace trackd
