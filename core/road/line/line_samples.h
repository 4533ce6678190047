// Samples a racing line at short intervals and measures its curvature (1 / radius) at each sample,
// sideways and up or down. Cornering speeds are worked out from these.
#pragma once

#include <span>
#include <vector>

#include "core/road/locate/route_view.h"

namespace trackd {

struct LineSample {
  Vec3 point;
  double driven = 0;           // The share of its step that lies behind it.
  double gap_m = 0;            // To the next sample of its step. Zero for the last.
  double curvature_per_m = 0;  // Sideways, so a crest has none. Positive turns right.
  double dip_per_m = 0;        // See dips.h.
};

// No fewer than the pieces that LineSamples cuts a step into, and at most two more.
size_t MostPiecesOfStep(double chord_m, double span_m);

class LineSamples {
 public:
  // Samples the given steps, which are in rising order and must outlive this object.
  //
  // Curvature is that of the circle through a sample and the nearest ones that are at least
  // `span_m` / 2 before and after it, so noise that is shorter than the span averages out. It is
  // right for a step only if all that lies within that distance is among `steps` too. A dip
  // is that for a vehicle of length `span_m`, and needs all within kDipReachLengths of those.
  LineSamples(const RouteView& route_view, int line, double span_m,
              std::span<const StepIndex> steps);

  // In driving order. There are at least two: one at the step's entry and one at its exit.
  std::span<const LineSample> Of(StepIndex step) const {
    const std::uint32_t at = PositionOf(step);
    return std::span(samples_).subspan(firsts_[at], firsts_[at + 1] - firsts_[at]);
  }

 private:
  // Among `steps_`, or kNone.
  std::uint32_t PositionOf(StepIndex step) const;

  // For each sample, the one at least `reach_m` along the line from it, or else the furthest.
  std::vector<std::uint32_t> Reach(const RouteView& route_view, bool ahead, double reach_m) const;

  void MeasureDips(const RouteView& route_view, double span_m);

  // Adds the points that lie beyond `step`, in the paths' own order or against it, up to `reach_m`.
  void AddPointsBeyond(const RouteView& route_view, StepIndex step, bool forwards, double reach_m,
                       std::vector<Vec3>& points) const;

  std::span<const StepIndex> steps_;
  std::vector<LineSample> samples_;
  std::vector<std::uint32_t> firsts_;  // By position, and one more.
};

}  // namespace trackd
