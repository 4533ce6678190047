#include "core/driver/plan/speed_sweep.h"

#include "core/driver/estimate/filters.h"
#include "core/geometry/scalar.h"
#include "core/road/speed/speed_zones.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr float kNoSweptLimit = 1e12F;
constexpr int kMostSweptPieces = 20'000;  // An end to circling a loop of no length.

SweptNode NodeAtEndOf(const LinePiece& piece, double at_m) {
  SweptNode node;
  node.at_m = at_m;
  node.curvature_per_m = piece.to_curvature_per_m;
  node.dip_per_m = piece.patch.dip_per_m;
  node.slope_sin = piece.patch.slope_sin;
  node.slope_cos = piece.patch.slope_cos;
  node.bank_sin = piece.patch.bank_sin;
  node.bank_cos = piece.patch.bank_cos;
  node.surface = piece.patch.grip;
  node.jump = piece.patch.jump;
  node.target_mps = std::sqrt(static_cast<float>(piece.to_squared_speed));
  node.squared_limit = std::min<double>(piece.squared_limit, kNoSweptLimit);
  if (node.jump) {
    // The envelope knows how fast a jump can be flown.
    node.squared_limit = std::min<double>(node.squared_limit, piece.to_squared_speed);
    node.dip_per_m = std::max(node.dip_per_m, 0.0F);
  }
  node.sharp_dip_per_m = node.dip_per_m;
  return node;
}

// Makes `node` stand for the `earlier` one too, which has this share of their length.
void MergeNodes(const SweptNode& earlier, double share, SweptNode& node) {
  node.curvature_per_m += share * share * (earlier.curvature_per_m - node.curvature_per_m);
  node.dip_per_m += share * (earlier.dip_per_m - node.dip_per_m);
  node.sharp_dip_per_m = std::min(node.sharp_dip_per_m, earlier.sharp_dip_per_m);
  node.surface = std::min(node.surface, earlier.surface);
  node.squared_limit = std::min(node.squared_limit, earlier.squared_limit);
  node.jump = node.jump || earlier.jump;
}

// One step of a filter that runs over the nodes in each direction. The car cuts across wrinkles of
// its line that are shorter than itself, and its springs take up brief crests and dips.
void SmoothNode(const SweptNode& done, double wrinkle_m, double speed_mps, SweptNode& node) {
  const double gap_m = std::abs(node.at_m - done.at_m);
  const double springs_m = 0.15 * std::min<double>(speed_mps, node.target_mps) + 1e-9;
  node.curvature_per_m +=
      (done.curvature_per_m - node.curvature_per_m) * Square(wrinkle_m / (wrinkle_m + gap_m / 2));
  node.dip_per_m += (done.dip_per_m - node.dip_per_m) * springs_m / (springs_m + gap_m);
}

// A brief crest counts for most of its sharpness, until a car that can catch itself has shown its
// nerve, and in full where the car has had trouble. A lasting one always counts for a little more
// than it is, as springs that are let go overshoot.
double PlannedDipPerM(const SweptNode& node, const CarEstimate& car) {
  if (node.sharp_dip_per_m >= 0 && node.dip_per_m >= 0) return node.dip_per_m;
  const double smooth_per_m =
      node.dip_per_m *
      (node.dip_per_m > 0 ? 1 : 0.91 / (1 + 1.3 * (std::max(node.cornering, 0.7F) - 1)));
  if (node.sharp_dip_per_m >= 0) return smooth_per_m;
  const double trouble = 8.0 * (1 - std::min(node.cornering, node.braking));
  const double doubt =
      0.75 * (1 - RampBetween(car.quickness, 0.5, 0.85) * std::min(1.0, 4.0 * car.nerve));
  const double left_by_springs = node.dip_per_m / node.sharp_dip_per_m;
  const double lasting =
      RampBetween(left_by_springs, 0.3, 0.42) + 0.15 * RampBetween(left_by_springs, 0.4, 0.55);
  return std::min(smooth_per_m,
                  std::max({std::min(trouble, 1.0), doubt, lasting}) * node.sharp_dip_per_m);
}

// The share of the cornering grip that is left after holding this speed against drag.
double LeftByDrag(const CarEstimate& car, double squared_speed) {
  const double use = car.ResistanceMps2(squared_speed) /
                     (car.traction_share * car.GripMps2(kGravityMps2, squared_speed));
  return 1 - 0.6 * std::min(Square(use), 0.3);
}

}  // namespace

SpeedSweep::SpeedSweep(const PlanInputs& inputs, const RouteView& route_view, StepIndex step,
                       double driven, double spacing_m)
    : table_position_(inputs.corners.PositionOf(
          route_view.road(), {step, route_view.reversed() ? 1 - driven : driven})) {
  Gather(inputs, route_view, step, driven, spacing_m);
  Brake(inputs);
}

// It goes on until the car could have stopped with well under its braking, after speeding up for as
// long as the plan lasts.
void SpeedSweep::Gather(const PlanInputs& inputs, const RouteView& route_view, StepIndex step,
                        double driven, double spacing_m) {
  const CarEstimate& car = inputs.car;
  const Envelope& envelope = inputs.queries.envelope();
  const double braking_mps2 = 0.65 * car.DaredBrakingMps2(inputs.queries.vehicle().skill *
                                                          std::min(inputs.pace.braking, 1.0F));
  double squared_speed = Square(inputs.speed_mps + 0.5 * car.EngineMps2(inputs.speed_mps));
  const double reach_m = LinePlan::kPoints * spacing_m;
  const auto leave_line = [&](double piece_driven, SweptNode& node) {
    if (inputs.path != nullptr || inputs.lane != nullptr) node.surface *= car.off_line_grip;
    if (inputs.path == nullptr) return;
    const Place place{step, route_view.reversed() ? 1 - piece_driven : piece_driven};
    node.curvature_per_m = inputs.path->CurvaturePerM(place, node.at_m, node.curvature_per_m);
  };
  double at_m = 0;
  double shortest_m = spacing_m / 2;
  for (int walked = 0; step != kNone; step = route_view.Ahead(step)) {
    const Envelope::StepPieces pieces = envelope.PiecesOn(step);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const LinePiece piece = pieces[i];
      if (node_count_ == 0) {
        if (piece.to <= driven && i + 1 < pieces.size()) continue;
        at_m = -piece.length_m * (driven - piece.from) / std::max(piece.to - piece.from, 1e-12);
        nodes_[node_count_++] = NodeAtEndOf(piece, at_m);
        nodes_[0].curvature_per_m = piece.from_curvature_per_m;
        leave_line(piece.from, nodes_[0]);
      }
      const double end_m = at_m + piece.length_m;
      for (; mark_count_ < marks_.size() && (mark_count_ == 0 || mark_count_ * spacing_m <= end_m);
           ++mark_count_) {
        const double share = std::clamp(
            (mark_count_ * spacing_m - at_m) / std::max<double>(piece.length_m, 1e-12), 0.0, 1.0);
        marks_[mark_count_] = {step, piece.from + share * (piece.to - piece.from)};
      }
      SweptNode node = NodeAtEndOf(piece, end_m);
      leave_line(piece.to, node);
      const double last_m = node_count_ > 1 ? at_m - nodes_[node_count_ - 2].at_m : kInfinity;
      // A node that is close to the one before it is moved on to here.
      if (last_m < shortest_m || node_count_ == kMostNodes) {
        --node_count_;
        MergeNodes(nodes_[node_count_], last_m / std::max(last_m + piece.length_m, 1e-12), node);
      }
      nodes_[node_count_++] = node;
      if (node_count_ > kMostNodes / 2 && last_m >= shortest_m) shortest_m *= 1.04;
      at_m = end_m;
      if (at_m > reach_m) {
        shortest_m = std::max(shortest_m, spacing_m);
        const double slowing_mps2 =
            braking_mps2 * node.surface + kGravityMps2 * std::min(node.slope_sin, 0.0F);
        squared_speed -=
            node.jump ? 0 : 2 * piece.length_m * std::max(slowing_mps2, 0.02 * braking_mps2);
      }
      ++walked;
      if (squared_speed < 0 || walked == kMostSweptPieces) return;
    }
    SweptNode& last = nodes_[node_count_ - 1];
    const double limit_mps =
        NodeLimitMps(*route_view.road().sections()[route_view.Exit(step)].iface, envelope.line());
    last.squared_limit = std::min<double>(last.squared_limit, Square(limit_mps));
  }
  // It stops just over the end, so that it finishes a sprint.
  stop_m_ = at_m + inputs.queries.vehicle().length_m / 8;
  nodes_[node_count_ - 1].at_m = stop_m_;
}

void SpeedSweep::Brake(const PlanInputs& inputs) {
  // It plans on less braking than there is, so that a late car can make up. A quick car's tyres are
  // worked nearer to their peak, so it keeps more in hand. One that answers late cannot catch a
  // slide, so it does more of its braking before it turns.
  const CarEstimate& car = inputs.car;
  const double dared = car.Dared(inputs.queries.vehicle().skill * inputs.pace.cornering);
  const double dared_braking = car.Dared(inputs.queries.vehicle().skill * inputs.pace.braking);
  const double planned_share = (0.86 + 0.125 * (1 - car.quickness)) * dared_braking / dared;
  const double overlap = car.overlap + 0.12 + 0.16 * (1 - car.quickness);
  const double downforce_per_m = car.air * car.aero_per_m * kGravityMps2 / car.grip_mps2;
  // A slipstream leaves less drag to help the brakes.
  Vehicle vehicle{.lateral_grip_mps2 = car.grip_mps2,
                  .drag_per_m = car.drag_per_m * (inputs.in_wake ? 0.7 : 1)};

  const double wrinkle_m = 0.35 * inputs.queries.vehicle().length_m;
  for (size_t i = 1; i < node_count_; ++i)
    SmoothNode(nodes_[i - 1], wrinkle_m, inputs.speed_mps, nodes_[i]);

  double squared_speed = stop_m_ < kInfinity ? 0 : kNoSweptLimit;
  double deceleration_mps2 = 0;
  bool for_limit = false;  // Whether it brakes for a speed limit, which it must not be late for.
  for (size_t i = node_count_; i-- > 0;) {
    SweptNode& node = nodes_[i];
    const SweptNode& next = nodes_[std::min(i + 1, node_count_ - 1)];
    SmoothNode(next, wrinkle_m, inputs.speed_mps, node);
    const CornerTable::Factors factors =
        inputs.corners.At(table_position_ + node.at_m * inputs.corners.entries_per_m());
    node.cornering = factors.cornering;
    node.braking = factors.braking;
    const double squared_limit = std::min(node.squared_limit, next.squared_limit);
    squared_speed =
        std::min({std::max(squared_speed + 2 * (next.at_m - node.at_m) * deceleration_mps2, 0.0),
                  Square(car.top_speed_mps), squared_limit});

    const RoadPatch patch{
        node.slope_sin,
        node.slope_cos,
        node.bank_sin,
        node.bank_cos,
        PlannedDipPerM(node, car),
        dared * node.surface * factors.cornering * LeftByDrag(car, squared_speed)};
    vehicle.downforce_per_m = downforce_per_m;
    if (squared_speed > Square(car.tried_mps))
      vehicle.downforce_per_m *= Square(car.tried_mps) / squared_speed;
    const double grip_mps2 = LateralLimitMps2(vehicle, patch, squared_speed, node.curvature_per_m);
    const double side_mps2 = std::abs(SideMps2(patch, squared_speed, node.curvature_per_m));
    double tyres_mps2 = 0;
    if (side_mps2 + kLeastLoadShare * patch.grip * car.grip_mps2 > grip_mps2) {
      const double inverse = InverseSquaredCorneringSpeed(vehicle, patch, node.curvature_per_m);
      if (squared_speed * inverse > 1) squared_speed = 1 / inverse;
      for_limit = false;
    } else if (!node.jump) {
      // A dip's extra load comes and goes too soon for the brake to follow all of it.
      const double brief_mps2 = 0.4 * std::max(patch.dip_per_m, 0.0) * squared_speed * patch.grip *
                                car.grip_mps2 * (1 / kGravityMps2);
      tyres_mps2 = planned_share * car.braking_share * factors.braking / factors.cornering *
                   std::max(grip_mps2 - brief_mps2, 0.0) *
                   BrakingLeft(side_mps2 / grip_mps2, overlap);
    }
    node.squared_speed = squared_speed;
    node.at_limit = squared_speed >= squared_limit;
    for_limit = for_limit || (node.at_limit && !node.jump);
    if (for_limit) tyres_mps2 *= 0.9;

    deceleration_mps2 =
        car.coasting_mps2 +
        DecelerationMps2(vehicle, patch, squared_speed,
                         std::min(tyres_mps2, 0.95 * dared_braking * car.brakes_mps2));
    // A slope that beats the brakes must not keep the car standing above it.
    if (squared_speed < Square(0.05 * car.top_speed_mps))
      deceleration_mps2 = std::max(deceleration_mps2, 0.03 * car.grip_mps2 * patch.grip);
  }
}

}  // namespace trackd
