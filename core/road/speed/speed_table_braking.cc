// The backward pass of a SpeedTable, which gives its pieces their speeds.
#include <utility>

#include "core/base/interruption.h"
#include "core/road/speed/speed_table.h"
#include "core/road/speed/speed_zones.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/ballistic_arc.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// No flight is planned that is longer than either.
constexpr double kLongestFlightM = 500;
constexpr int kMostPiecesInFlight = 4096;

bool IsWithinFlight(const Box& box, const Vec3& point) {
  const auto is_within = [&](double Vec3::* axis) {
    return point.*axis >= box.low.*axis - kLongestFlightM &&
           point.*axis <= box.high.*axis + kLongestFlightM;
  };
  return is_within(&Vec3::x) && is_within(&Vec3::y) && is_within(&Vec3::z);
}

}  // namespace

bool SpeedTable::CanFly(const RouteView& route_view, StepIndex step, size_t index,
                        double squared_speed, TargetAt target_at) const {
  StepPieces pieces = PiecesOn(step);
  BallisticArc arc(pieces[index].patch, squared_speed);
  bool in_air = true;
  double speed_mps = std::sqrt(squared_speed);
  double flown_m = 0;
  double turn_rad = 0;  // Of the line, away from the straight flight.
  double astray_m = 0;
  for (int count = 0; count < kMostPiecesInFlight; ++count) {
    if (++index == pieces.size()) {
      step = route_view.Ahead(step);
      if (step == kNone) return true;
      pieces = PiecesOn(step);
      index = 0;
    }
    const LinePiece piece = pieces[index];
    // Until the crest is behind it, even a car that touches the road has no load to steer with.
    if (!in_air && !pieces.GroundOf(index).MayBeFlown()) return true;
    const double turned_rad =
        piece.length_m * (piece.from_curvature_per_m + piece.to_curvature_per_m) / 2;
    astray_m += piece.length_m * (turn_rad + turned_rad / 2);
    turn_rad += turned_rad;
    flown_m += piece.length_m;
    arc.Pass(piece.patch, piece.length_m);
    const bool lands = in_air && piece.length_m > 0 && !arc.IsAboveRoad();
    if (lands && count == 0 && !pieces.GroundOf(index).MayBeFlown()) return true;
    if (std::abs(astray_m) > vehicle_.width_m / 2 || flown_m > kLongestFlightM) return false;
    if (!in_air) continue;
    in_air = !lands;
    if (lands && count == 0) continue;
    // A fall that takes the car over its top speed for a moment does no harm.
    speed_mps = std::min(SpeedAfterMps(vehicle_, piece.patch, speed_mps, 0, piece.length_m),
                         vehicle_.top_speed_mps);
    if (Square(speed_mps) > 1.001 * target_at(step, index)) return false;
  }
  return false;
}

double SpeedTable::TakeOffLimit(const RouteView& route_view, StepIndex step, size_t index,
                                const Vehicle& vehicle, const RoadPatch& patch,
                                double squared_speed, TargetAt target_at) const {
  const StepPieces pieces = PiecesOn(step);
  const LinePiece piece = pieces[index];
  RoadPatch start = patch;
  start.dip_per_m = pieces.GroundOf(index).from_dip_per_m;
  double fits =
      1 / std::max(InverseSquaredCorneringSpeed(vehicle, start, piece.from_curvature_per_m),
                   InverseSquaredCorneringSpeed(vehicle, patch, piece.to_curvature_per_m));
  double fails = squared_speed;
  if (fits >= fails) return fits;
  if (CanFly(route_view, step, index, fails, target_at)) return kInfinity;
  for (int round = 0; round < 16; ++round) {
    const double middle = (fits + fails) / 2;
    (CanFly(route_view, step, index, middle, target_at) ? fits : fails) = middle;
  }
  return fits;
}

double SpeedTable::Shed(const Vehicle& vehicle, const Piece& piece, const RoadPatch& from_patch,
                        const RoadPatch& to_patch, double from_cornering, double squared_speed) {
  const auto shed_at = [&](const RoadPatch& patch, double curvature_per_m, double at) {
    return 2 * piece.length_m * BrakingOnLineMps2(vehicle, patch, at, curvature_per_m);
  };
  double shed = shed_at(to_patch, piece.to_curvature_per_m, squared_speed);
  if (GripChangesWithSpeed(vehicle)) {
    const double before = std::min(std::max(0.0, squared_speed + shed), from_cornering);
    shed = (shed + shed_at(from_patch, piece.from_curvature_per_m, before)) / 2;
  }
  // The factor keeps rounding from taking a speed below zero.
  return shed >= 0 ? shed : std::max(shed, Square(kCrawlMps) - squared_speed * (1 - 1e-6));
}

SpeedTable::Braked SpeedTable::BrakeOn(const RouteView& route_view, StepIndex step) {
  const auto node_limit = [&](Slot slot) {
    return Square(NodeLimitMps(*route_view.road().sections()[slot].iface, line_));
  };
  const auto cornering = [](double bend) { return 1 / bend; };
  const StepIncline incline(route_view, step, line_, vehicle_);
  const auto target_at = [&](StepIndex on, size_t index) {
    return PiecesAt(AddressOf(on))[index].to_speed;
  };
  const Address address = AddressOf(step);
  const auto pieces =
      std::span(pages_.Own(address.page).pieces).subspan(address.first, address.count);
  const StepPieces view = PiecesOn(address);
  const double entry_speed = pieces.front().from_speed;
  const StepIndex next = route_view.Ahead(step);
  double speed =
      std::min({node_limit(route_view.Exit(step)), pieces.back().limit, top_speed_,
                next != kNone ? PiecesAt(AddressOf(next)).front().from_speed : kInfinity});
  bool changed = false;
  for (size_t i = pieces.size(); i-- > 0;) {
    Piece& piece = pieces[i];
    const Ground& ground = view.GroundOf(i);
    if (ground.MayBeFlown()) [[unlikely]] {
      piece.from_bend = piece.to_bend = static_cast<float>(
          1 / TakeOffLimit(route_view, step, i, vehicle_, view[i].patch, speed, target_at));
    }
    speed = std::min(speed, cornering(piece.to_bend));
    changed |= std::exchange(piece.to_speed, speed) != speed;
    const RoadPatch to_patch = incline.At(piece.to, ground.grip, ground.to_dip_per_m);
    const RoadPatch from_patch = GripChangesWithSpeed(vehicle_)
                                     ? incline.At(piece.from, ground.grip, ground.from_dip_per_m)
                                     : to_patch;
    piece.shed = static_cast<float>(
        Shed(vehicle_, piece, from_patch, to_patch, cornering(piece.from_bend), speed));
    speed = std::min({speed + piece.shed, piece.limit, top_speed_, cornering(piece.from_bend),
                      i > 0 ? pieces[i - 1].limit : node_limit(route_view.Entry(step))});
    changed |= std::exchange(piece.from_speed, speed) != speed;
  }
  return {changed, speed != entry_speed};
}

void SpeedTable::Settle(const RouteView& route_view, std::span<const StepIndex> steps,
                        absl::FunctionRef<Braked(StepIndex)> brake_on) const {
  const Road& road = route_view.road();
  std::vector<StepIndex> pending;
  std::vector<bool> waits(road.steps().size());
  const auto wake = [&](StepIndex step) {
    if (!waits[step]) pending.push_back(step);
    waits[step] = true;
  };
  // A loop settles within two rounds unless it is so short that braking gains next to nothing.
  size_t patience = 64 * road.steps().size() + 100'000;
  std::ranges::for_each(steps, wake);
  for (int round = 0; !pending.empty() && round < 64; ++round) {
    // Taken from the back, so against the driving order: most steps then settle at first sight.
    if (route_view.reversed()) std::ranges::reverse(pending);
    Box changed;
    for (; !pending.empty() && patience > 0; --patience) {
      CheckInterruptionSometimes();
      const StepIndex step = pending.back();
      pending.pop_back();
      waits[step] = false;
      const Braked braked = brake_on(step);
      if (braked.anything && !flown_steps_.empty())
        changed.Add(route_view.LinePoint(route_view.Entry(step), line_));
      if (!braked.entry) continue;
      road.ForEachStepAt(route_view.Entry(step), [&](StepIndex other) {
        if (route_view.Ahead(other) == step) wake(other);
      });
    }
    // A take-off also depends on all that the car flies over.
    for (const StepIndex step : flown_steps_) {
      if (IsWithinFlight(changed, route_view.LinePoint(route_view.Exit(step), line_))) wake(step);
    }
  }
}

}  // namespace trackd
