// The road ahead of one car, and the highest speed at each place of it from which that car can
// brake for all that follows. It is the envelope's sweep (core/road/speed/envelope.h), but with the
// driver's own estimate of its car, and only as far ahead as the car needs to stop.
#pragma once

#include <array>
#include <span>

#include "core/driver/plan/line_plan.h"

namespace trackd {

// A place on the line, with the worst of what lies between it and the one before. It has no
// initialisers, as a sweep has room for many more than it uses.
struct SweptNode {
  float at_m;  // Along the line, from the start of the sweep.
  float curvature_per_m;
  float sharp_dip_per_m;  // The sharpest crest, not smoothed.
  float dip_per_m;        // These five are as in RoadPatch.
  float slope_sin;
  float slope_cos;
  float bank_sin;
  float bank_cos;
  float surface;
  float squared_limit;
  float springs_m;  // How far the car goes while its springs take up a crest.
  float cornering;  // From the CornerTable.
  float braking;
  float squared_speed;
  bool jump;
  bool at_limit;  // Its speed is a designer's limit.
};

// Where a point of the plan is.
struct SweptMark {
  StepIndex step = kNone;
  double driven = 0;
};

class SpeedSweep {
 public:
  // From `driven` of `step` on, with a mark at each `spacing_m`.
  SpeedSweep(const PlanInputs& inputs, const RouteView& route_view, StepIndex step, double driven,
             double spacing_m);

  // At least two. The first may be behind the sweep's start.
  std::span<const SweptNode> nodes() const { return {nodes_.data(), node_count_}; }

  // At least one. There are fewer than a plan has points only if the road ends.
  std::span<const SweptMark> marks() const { return {marks_.data(), mark_count_}; }

  // Where the car must stand, since the road ends. Infinite if it goes on.
  double stop_m() const { return stop_m_; }
  double table_position() const { return table_position_; }

 private:
  static constexpr size_t kMostNodes = 256;

  void Gather(const PlanInputs& inputs, const RouteView& route_view, StepIndex step, double driven,
              double spacing_m);
  void Mark(StepIndex step, const LinePiece& piece, double at_m, double spacing_m);
  void Brake(const PlanInputs& inputs);

  std::array<SweptNode, kMostNodes> nodes_;
  std::array<SweptMark, LinePlan::kPoints> marks_;
  size_t node_count_ = 0;
  size_t mark_count_ = 0;
  double stop_m_ = kInfinity;
  double table_position_ = 0;
};

}  // namespace trackd
