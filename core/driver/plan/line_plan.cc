#include "core/driver/plan/line_plan.h"

#include "core/driver/estimate/filters.h"
#include "core/driver/plan/speed_sweep.h"
#include "core/geometry/scalar.h"
#include "core/road/line/line_curve.h"
#include "core/traffic/bodies/planned_path.h"

namespace trackd {
namespace {

constexpr double kPlanSpacingS = 0.1;
constexpr double kLongestPlanAgeS = 0.45;

// A car in a lane is among others, and may have to brake in the middle of a bend.
constexpr double kLaneGripShare = 0.9;

// The line runs straight on beyond the end of the road.
Vec3 WayOfCurveAtEnd(const LineCurve& curve) {
  return DirectionOr(curve.At(1) - curve.At(0.9), kLook);
}

// It changes with most edits that would matter to a plan. The rest count once the plan is old.
float FingerprintOf(const PlanInputs& inputs) {
  const DriverQueries& queries = inputs.queries;
  double sum = queries.line() + queries.vehicle().skill +
               3 * queries.road().track().weather_grip() +
               (queries.route_view().reversed() ? 100 : 0) + queries.road().paths()[0].length_m;
  sum += 0.7 * static_cast<int>(20.5F * inputs.pace.cornering) +
         1.1 * static_cast<int>(20.5F * inputs.pace.braking);
  if (inputs.lane != nullptr)
    sum += 10 + static_cast<int>(inputs.lane->plan.lane) + inputs.lane->plan.change_m;
  if (inputs.path != nullptr) sum += 200 + inputs.path->revision();
  return static_cast<float>(sum);
}

// Moves `step` to the one whose chord of the line is beside `point`, and returns how far along that
// is. A car's place is by the centreline, which on a skewed road may be a few steps off.
double FootOnLine(const RouteView& route_view, int line, const Vec3& point, StepIndex& step) {
  int moved = 0;
  while (true) {
    const double share = ClosestShare(route_view.LinePoint(route_view.Entry(step), line),
                                      route_view.LinePoint(route_view.Exit(step), line), point);
    const int way = share == 0 ? -1 : (share == 1 ? 1 : 0);
    const StepIndex next = way > 0 ? route_view.Ahead(step) : route_view.Behind(step);
    if (way == 0 || way * moved < 0 || std::abs(moved) == 16 || next == kNone) return share;
    moved += way;
    step = next;
  }
}

}  // namespace

bool LinePlan::Serves(const PlanInputs& inputs) const {
  const double preview_m = inputs.speed_mps * (0.2 + 2.4 * inputs.car.delay_s);
  return spacing_m_ > 0 && age_s_ < kLongestPlanAgeS && along_m_ > -2 * spacing_m_ &&
         along_m_ < (kPlacedPoints - 1.5) * spacing_m_ &&
         along_m_ + preview_m < (kPoints - 1) * spacing_m_ && fingerprint_ == FingerprintOf(inputs);
}

void LinePlan::Make(const PlanInputs& inputs) {
  const DriverQueries& queries = inputs.queries;
  const RouteView& route_view =
      inputs.lane != nullptr ? inputs.lane->route_view() : queries.route_view();
  const Place place = inputs.lane != nullptr ? inputs.lane->place() : inputs.place;
  StepIndex step = place.step;
  const double driven = inputs.lane != nullptr
                            ? route_view.Driven(place)
                            : FootOnLine(route_view, queries.line(), inputs.position, step);
  spacing_m_ = std::max(inputs.speed_mps * std::max(kPlanSpacingS * std::min(inputs.car.pace, 1.0F),
                                                    0.04 + 0.4 * inputs.car.delay_s),
                        queries.vehicle().length_m / 4);
  per_m_ = 1 / spacing_m_;
  along_m_ = age_s_ = 0;
  fingerprint_ = FingerprintOf(inputs);
  const SpeedSweep sweep(inputs, route_view, step, driven, spacing_m_);
  table_position_ = sweep.table_position();
  Sample(sweep);
  origin_.Set(inputs.position);
  if (inputs.lane != nullptr) {
    PlaceInLane(inputs, sweep.marks());
  } else {
    PlaceOnLine(inputs, sweep.marks());
  }
}

void LinePlan::Sample(const SpeedSweep& sweep) {
  const std::span<const SweptNode> nodes = sweep.nodes();
  size_t index = 0;
  for (size_t i = 0; i < kPoints; ++i) {
    const double at_m = i * spacing_m_;
    while (index + 2 < nodes.size() && nodes[index + 1].at_m <= at_m) ++index;
    const SweptNode& from = nodes[index];
    const SweptNode& to = nodes[index + 1];
    const auto share_up_to = [&](double end_m) {
      return std::clamp((at_m - from.at_m) / std::max(end_m - from.at_m, 1e-9), 0.0, 1.0);
    };
    const double share = share_up_to(to.at_m);
    const auto blend = [&](float SweptNode::* value) {
      return from.*value + share * (to.*value - from.*value);
    };
    curvature_per_m_[i] = i < sweep.marks().size()
                              ? blend(&SweptNode::curvature_per_m) * to.bank_cos -
                                    blend(&SweptNode::dip_per_m) * to.bank_sin
                              : 0;
    squared_speed_[i] = sweep.stop_m() < to.at_m
                            ? from.squared_speed * (1 - share_up_to(sweep.stop_m()))
                            : blend(&SweptNode::squared_speed);
    if (i >= kPlacedPoints) continue;
    points_[i].dip_per_m = blend(&SweptNode::dip_per_m) * to.bank_cos +
                           blend(&SweptNode::curvature_per_m) * blend(&SweptNode::bank_sin);
    points_[i].surface = to.surface;
    points_[i].cornering = blend(&SweptNode::cornering);
    points_[i].braking = blend(&SweptNode::braking);
  }

  // No speed limit may be missed because it falls between two points.
  for (const SweptNode& node : nodes) {
    if (node.at_m >= (kPoints - 1) * spacing_m_) break;
    if (node.at_m <= 0 || node.squared_speed >= SquaredSpeed(node.at_m) || !node.at_limit) continue;
    const double share = node.squared_speed / SquaredSpeed(node.at_m);
    const int before = std::min(static_cast<int>(node.at_m * per_m_), kPoints - 2);
    squared_speed_[before] *= share;
    squared_speed_[before + 1] *= share;
  }

  // The wheel need not follow every wrinkle of the line.
  const Column rough = curvature_per_m_;
  for (size_t i = 1; i + 1 < kPoints; ++i)
    curvature_per_m_[i] += (rough[i - 1] - 2 * rough[i] + rough[i + 1]) / 8;
}

void LinePlan::SetPoint(size_t index, const Vec3& point) {
  points_[index].position = ToFloats(FromOrigin(point));
}

void LinePlan::PlaceOnLine(const PlanInputs& inputs, std::span<const SweptMark> marks) {
  const RouteView& route_view = inputs.queries.route_view();
  std::optional<LineCurve> curve;
  for (size_t i = 0; i < kPlacedPoints; ++i) {
    if (i >= marks.size()) {
      SetPoint(i, curve->At(1) + WayOfCurveAtEnd(*curve) * ((i + 1 - marks.size()) * spacing_m_));
      continue;
    }
    if (i == 0 || marks[i].step != marks[i - 1].step)
      curve.emplace(route_view, marks[i].step, inputs.queries.line());
    const double driven = marks[i].driven;
    const Vec3 on_line = curve->AtShare(driven);
    const Place place{marks[i].step, route_view.reversed() ? 1 - driven : driven};
    SetPoint(
        i, inputs.path != nullptr ? inputs.path->PointAt(place, i * spacing_m_, on_line) : on_line);
  }
}

// A lane has no envelope, so its curvature is measured here, and its bends may lower the speeds.
void LinePlan::PlaceInLane(const PlanInputs& inputs, std::span<const SweptMark> marks) {
  constexpr size_t kStencil = 2;  // The curvature of a spline jumps at its nodes.
  const PlannedPath& lane = *inputs.lane;
  const RouteView& route_view = lane.route_view();
  const RouteView backwards = route_view.TurnedRound();
  std::array<Vec3, kStencil + kPoints> points;
  for (size_t i = 1; i <= kStencil; ++i)
    points[kStencil - i] =
        lane.PointAt(backwards.Advance(lane.place(), i * spacing_m_).place, i * -spacing_m_);
  for (size_t i = 0; i < kPoints; ++i) {
    Vec3& point = points[kStencil + i];
    if (i < marks.size()) {
      const double driven = marks[i].driven;
      point = lane.PointAt({marks[i].step, route_view.reversed() ? 1 - driven : driven},
                           i * spacing_m_);
    } else {
      const Vec3& last = points[kStencil + i - 1];
      point = last + DirectionOr(last - points[i], kLook) * spacing_m_;
    }
    if (i < kPlacedPoints) SetPoint(i, point);
  }

  const CarEstimate& car = inputs.car;
  const double grip_mps2 = kLaneGripShare * car.grip_mps2 *
                           car.Dared(inputs.queries.vehicle().skill * inputs.pace.cornering) *
                           points_[0].surface * points_[0].cornering;
  for (size_t i = kPoints - kStencil; i-- > 0;) {
    const Vec3 in = points[i + kStencil] - points[i];
    const Vec3 out = points[i + 2 * kStencil] - points[i + kStencil];
    const double lengths = Length(in) * Length(out) * Length(in + out);
    const double line_per_m = std::abs(curvature_per_m_[i]);
    curvature_per_m_[i] = lengths > 1e-12 ? 2 * Cross(in, out).y / lengths : 0;
    const double lane_per_m = std::abs(curvature_per_m_[i]);
    // The line's own speed shows what downforce and banking add.
    const double holds_mps2 = std::max(grip_mps2, kLaneGripShare * line_per_m * squared_speed_[i]);
    if (lane_per_m * squared_speed_[i] > holds_mps2) squared_speed_[i] = holds_mps2 / lane_per_m;
    squared_speed_[i] =
        std::min<double>(squared_speed_[i],
                         squared_speed_[i + 1] + 1.6 * spacing_m_ * grip_mps2 * car.braking_share);
  }
  std::fill(curvature_per_m_.end() - kStencil, curvature_per_m_.end(),
            curvature_per_m_[kPoints - kStencil - 1]);
}

}  // namespace trackd
