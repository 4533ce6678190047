// The road at each knot as the present line meets it: the plane in which the line turns there, and
// the slope, banking and surface. The solver takes these as constant, and they are measured again
// before each of its runs.
#pragma once

#include <span>
#include <vector>

#include "core/optimize/corridor/knots.h"
#include "core/optimize/corridor/line_task.h"
#include "core/optimize/solver/jet.h"
#include "core/vehicle/road_patch.h"

namespace trackd {

struct KnotFrame {
  // A length along one axis, from one knot to the next, as a function of their offsets.
  struct Span {
    auto Of(const auto& from_m, const auto& to_m) const {
      return from_m * by_from + to_m * by_to + fixed_m;
    }

    double by_from = 0;
    double by_to = 0;
    double fixed_m = 0;
  };

  // Each takes the offsets of the knot before, its own, and that of the knot after. At an open end
  // there is nothing to measure, and they give zero.

  // Four times the sine of half the turn, over the two chords: exact on a circle.
  auto CurvaturePerM(const auto& before_m, const auto& own_m, const auto& after_m) const {
    const auto in_x = in[0].Of(before_m, own_m);
    const auto in_z = in[1].Of(before_m, own_m);
    const auto out_x = out[0].Of(own_m, after_m);
    const auto out_z = out[1].Of(own_m, after_m);
    const auto in_m = Root(Square(in_x) + Square(in_z) + kTinySquareM);
    const auto out_m = Root(Square(out_x) + Square(out_z) + kTinySquareM);
    const auto both = in_m * out_m;
    const auto below = Root(both * (both + in_x * out_x + in_z * out_z)) * (in_m + out_m);
    return (in_z * out_x - in_x * out_z) * Reciprocal(below) * std::sqrt(8.0);
  }

  auto DipPerM(const auto& before_m, const auto& own_m, const auto& after_m) const {
    return dip[0].Of(before_m, own_m) + dip[1].Of(own_m, after_m);
  }

  // Keeps the roots of lengths smooth at zero.
  static constexpr double kTinySquareM = 1e-12;

  std::array<Span, 2> in = {Span{}, Span{.fixed_m = 1}};  // To the right, and ahead.
  std::array<Span, 2> out = in;
  std::array<Span, 2> dip;    // The parts of the chords in and out.
  std::array<Span, 3> chord;  // To the next knot, along the track's axes.
  bool measured = false;      // It has a knot on either side.
  RoadPatch patch;
  double curvature_per_m = 0;  // Of the present line,
  double length_m = 0;         // and from there to the next knot.
};

// `line_m` are the offsets of the present line, by gate. `vehicle` is the task's, as it is driven.
std::vector<KnotFrame> FramesOf(const LineTask& task, const Vehicle& vehicle, const Knots& knots,
                                std::span<const double> line_m);

// The speeds at which the vehicle could drive that line, roughly: the solver starts from these.
// `limits_mps` are by knot too.
std::vector<double> RoughSpeedsMps(const Vehicle& vehicle, const Knots& knots,
                                   std::span<const KnotFrame> frames,
                                   std::span<const double> limits_mps);

}  // namespace trackd
