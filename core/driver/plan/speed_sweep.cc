#include "core/driver/plan/speed_sweep.h"

#include "core/driver/estimate/filters.h"
#include "core/geometry/scalar.h"
#include "core/road/speed/speed_zones.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr float kNoSweptLimit = 1e12F;
constexpr int kMostSweptPieces = 20'000;  // An end to circling a loop of no length.

// Makes `node` end with `piece`, and stand for that too. `share` is how much of the two it was.
inline void AddToNode(const LinePiece& piece, float curvature_per_m, float share, SweptNode& node) {
  const bool jump = piece.patch.jump;
  const float dip_per_m = jump ? std::max(piece.patch.dip_per_m, 0.0) : piece.patch.dip_per_m;
  // The envelope knows how fast a jump can be flown.
  const float squared_limit =
      jump ? std::min(piece.squared_limit, piece.to_squared_speed) : piece.squared_limit;
  node.curvature_per_m = curvature_per_m + share * share * (node.curvature_per_m - curvature_per_m);
  node.dip_per_m = dip_per_m + share * (node.dip_per_m - dip_per_m);
  node.sharp_dip_per_m = std::min(node.sharp_dip_per_m, dip_per_m);
  node.surface = std::min<float>(node.surface, piece.patch.grip);
  node.squared_limit = std::min(node.squared_limit, squared_limit);
  node.jump = node.jump || jump;
}

// `piece` is the last that it stands for.
inline SweptNode EndedNode(SweptNode node, const LinePiece& piece, double at_m, double grip,
                           double speed_mps) {
  constexpr float kSpringsS = 0.15F;
  node.at_m = at_m;
  node.slope_sin = piece.patch.slope_sin;
  node.slope_cos = piece.patch.slope_cos;
  node.bank_sin = piece.patch.bank_sin;
  node.bank_cos = piece.patch.bank_cos;
  node.surface *= grip;
  node.springs_m =
      kSpringsS * std::sqrt(std::min<float>(Square(speed_mps), piece.to_squared_speed)) + 1e-9F;
  return node;
}

// The squared speed from which this driver can surely brake for all that follows a place, as a
// share of the envelope's there. Its limits are at least r times the envelope's, so on a level road
// that share is r. It takes 0.6 r^2, to allow for slopes, crests and what it keeps in hand.
double ShareOfEnvelope(const PlanInputs& inputs) {
  if (inputs.path != nullptr) return 0;
  const CarEstimate& car = inputs.car;
  const Vehicle& stated = inputs.queries.envelope().vehicle();
  const double skill = inputs.queries.vehicle().skill;
  double least = 1;
  for (const double speed_mps : {0.0, stated.top_speed_mps}) {
    const TyreLimits<double> limits = TyreLimitsAt(stated, Square(speed_mps), kGravityMps2);
    const double cornering =
        car.Dared(skill * inputs.pace.cornering) * car.grip_mps2 / limits.lateral_mps2;
    const double braking = car.DaredBrakingMps2(skill * inputs.pace.braking) / limits.braking_mps2;
    least = std::min(least, std::min(cornering, braking) / limits.share);
  }
  return 0.6 * Square(least * inputs.corners.least() * car.off_line_grip);
}

// One step of a filter that runs over the nodes in each direction. The car cuts across wrinkles of
// its line that are shorter than itself, and its springs take up brief crests and dips.
inline void SmoothNode(const SweptNode& done, float wrinkle_m, SweptNode& node) {
  const float gap_m = std::abs(node.at_m - done.at_m);
  const float kept = wrinkle_m / (wrinkle_m + gap_m / 2);
  node.curvature_per_m += (done.curvature_per_m - node.curvature_per_m) * (kept * kept);
  node.dip_per_m += (done.dip_per_m - node.dip_per_m) * (node.springs_m / (node.springs_m + gap_m));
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
  // The interfaces lie scattered in memory, and would else be fetched one after another.
  StepIndex ahead = step;
  for (int i = 0; i < 20 && ahead != kNone; ++i, ahead = route_view.Ahead(ahead))
    PrefetchMemory(&route_view.road().sections()[route_view.Exit(ahead)].iface->nodes);
  Gather(inputs, route_view, step, driven, spacing_m);
  Brake(inputs);
}

// Notes the plan's points that lie on `piece`, which starts at `at_m`.
void SpeedSweep::Mark(StepIndex step, const LinePiece& piece, double at_m, double spacing_m) {
  for (; mark_count_ < marks_.size() &&
         (mark_count_ == 0 || mark_count_ * spacing_m <= at_m + piece.length_m);
       ++mark_count_) {
    const double share =
        std::clamp((mark_count_ * spacing_m - at_m) / std::max(piece.length_m, 1e-12), 0.0, 1.0);
    marks_[mark_count_] = {step, piece.from + share * (piece.to - piece.from)};
  }
}

// It goes on until the car could have slowed to a speed that is surely safe, with well under its
// braking, after speeding up for as long as the plan lasts.
void SpeedSweep::Gather(const PlanInputs& inputs, const RouteView& route_view, StepIndex step,
                        double driven, double spacing_m) {
  constexpr SweptNode kEmpty{
      .sharp_dip_per_m = kNoSweptLimit, .surface = kNoSweptLimit, .squared_limit = kNoSweptLimit};
  const CarEstimate& car = inputs.car;
  const Envelope& envelope = inputs.queries.envelope();
  const double braking_mps2 = 0.65 * car.DaredBrakingMps2(inputs.queries.vehicle().skill *
                                                          std::min(inputs.pace.braking, 1.0F));
  double safe_share = ShareOfEnvelope(inputs);
  const double grip = inputs.path != nullptr || inputs.lane != nullptr ? car.off_line_grip : 1;
  const double reach_m = LinePlan::kPoints * spacing_m;
  const auto curvature = [&](double piece_driven, double at_m, double line_per_m) {
    if (inputs.path == nullptr) return line_per_m;
    return inputs.path->CurvaturePerM(
        {step, route_view.reversed() ? 1 - piece_driven : piece_driven}, at_m, line_per_m);
  };
  double squared_speed = Square(inputs.speed_mps + 0.5 * car.EngineMps2(inputs.speed_mps));
  double at_m = 0;
  double shortest_m = spacing_m / 2;  // Of a node.
  SweptNode node = kEmpty;
  float node_m = 0;
  for (int walked = 0; step != kNone;) {
    const Envelope::StepPieces pieces = envelope.PiecesOn(step);
    const StepIndex next = route_view.Ahead(step);
    const double exit_mps =
        NodeLimitMps(*route_view.road().sections()[route_view.Exit(step)].iface, envelope.line());
    for (size_t i = 0; i < pieces.size(); ++i) {
      const LinePiece piece = pieces[i];
      const bool ends_step = i + 1 == pieces.size();
      if (node_count_ == 0) {
        if (piece.to <= driven && !ends_step) continue;
        at_m = -piece.length_m * (driven - piece.from) / std::max(piece.to - piece.from, 1e-12);
        SweptNode first = kEmpty;
        AddToNode(piece, curvature(piece.from, at_m, piece.from_curvature_per_m), 0, first);
        nodes_[node_count_++] = EndedNode(first, piece, at_m, grip, inputs.speed_mps);
      }
      if (at_m <= reach_m) Mark(step, piece, at_m, spacing_m);
      at_m += piece.length_m;
      const float length_m = node_m + static_cast<float>(piece.length_m);
      AddToNode(piece, curvature(piece.to, at_m, piece.to_curvature_per_m),
                node_m / std::max(length_m, 1e-12F), node);
      node_m = length_m;
      if (ends_step) node.squared_limit = std::min<double>(node.squared_limit, Square(exit_mps));
      bool done = ++walked == kMostSweptPieces;
      if (at_m > reach_m) {
        shortest_m = std::max(shortest_m, spacing_m);
        const double slowing_mps2 = braking_mps2 * grip * node.surface +
                                    kGravityMps2 * std::min(piece.patch.slope_sin, 0.0);
        squared_speed -= node.jump ? 0
                                   : 2 * std::min(piece.length_m, at_m - reach_m) *
                                         std::max(slowing_mps2, 0.02 * braking_mps2);
        if (squared_speed < safe_share * piece.to_squared_speed) {
          // The envelope does not stop at the end of an open road.
          const Place exit{step, route_view.reversed() ? 0.0 : 1.0};
          if (squared_speed > 0 &&
              route_view.Advance(exit, squared_speed / (0.2 * braking_mps2)).at_end) {
            safe_share = 0;
          } else {
            done = true;
          }
        }
      }
      const bool ends_road = ends_step && next == kNone;
      if (done || ends_road || (node_m >= shortest_m && node_count_ + 1 < kMostNodes)) {
        nodes_[node_count_++] = EndedNode(node, piece, at_m, grip, inputs.speed_mps);
        node = kEmpty;
        node_m = 0;
        if (node_count_ > kMostNodes / 2) shortest_m *= 1.04;
      }
      if (done && !ends_road) return;
    }
    step = next;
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

  const float wrinkle_m = 0.35 * inputs.queries.vehicle().length_m;
  for (size_t i = 1; i < node_count_; ++i) SmoothNode(nodes_[i - 1], wrinkle_m, nodes_[i]);

  double squared_speed = stop_m_ < kInfinity ? 0 : kNoSweptLimit;
  double deceleration_mps2 = 0;
  bool for_limit = false;  // Whether it brakes for a speed limit, which it must not be late for.
  for (size_t i = node_count_; i-- > 0;) {
    SweptNode& node = nodes_[i];
    const SweptNode& next = nodes_[std::min(i + 1, node_count_ - 1)];
    SmoothNode(next, wrinkle_m, node);
    const CornerTable::Factors factors =
        inputs.corners.At(table_position_ + node.at_m * inputs.corners.entries_per_m());
    node.cornering = factors.cornering;
    node.braking = factors.braking;
    // The speed hardly differs from one node to the next, and the processor need not wait for it.
    const double left_by_drag = LeftByDrag(car, std::min(squared_speed, Square(car.top_speed_mps)));
    const double squared_limit = std::min(node.squared_limit, next.squared_limit);
    squared_speed =
        std::min({std::max(squared_speed + 2 * (next.at_m - node.at_m) * deceleration_mps2, 0.0),
                  Square(car.top_speed_mps), squared_limit});

    const RoadPatch patch{node.slope_sin,
                          node.slope_cos,
                          node.bank_sin,
                          node.bank_cos,
                          PlannedDipPerM(node, car),
                          dared * node.surface * factors.cornering * left_by_drag};
    const double grip_mps2 =
        patch.grip *
        car.GripMps2(LoadMps2(patch, squared_speed, node.curvature_per_m), squared_speed);
    const double side_mps2 = std::abs(SideMps2(patch, squared_speed, node.curvature_per_m));
    double tyres_mps2 = 0;
    if (side_mps2 + kLeastLoadShare * patch.grip * car.grip_mps2 > grip_mps2) {
      vehicle.downforce_per_m =
          downforce_per_m * std::min(1.0, Square(car.tried_mps) / squared_speed);
      const double inverse = InverseSquaredCorneringSpeed(vehicle, patch, node.curvature_per_m);
      if (squared_speed * inverse > 1) squared_speed = 1 / inverse;
      for_limit = false;
    } else if (!node.jump) {
      // A dip's extra load comes and goes too soon for the brake to follow all of it.
      const double brief_mps2 = 0.4 * std::max(patch.dip_per_m, 0.0) * squared_speed * patch.grip *
                                car.grip_mps2 * (1 / kGravityMps2);
      tyres_mps2 = planned_share * car.braking_share * factors.braking / factors.cornering *
                   std::max(1 - brief_mps2 / grip_mps2, 0.0) *
                   BrakingLeft(side_mps2, overlap, Square(grip_mps2));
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
