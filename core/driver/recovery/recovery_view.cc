#include "core/driver/recovery/recovery_view.h"

#include <algorithm>
#include <cmath>

#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// Round the outside of a corner of the centreline, the road is taken to run round that corner.
Vec3 RecoveryRoadRight(const RecoveryInputs& inputs) {
  const RoadFrame& frame = inputs.road_frame;
  const Place& place = inputs.located.place;
  if ((place.share != 0 && place.share != 1) ||
      std::abs(frame.lateral_m) < inputs.queries.vehicle().width_m / 2 ||
      inputs.queries.route_view().Beyond(place.step, place.share == 1) == kNone)
    return frame.right;
  const Vec3 offset = inputs.located.point - inputs.queries.road().MiddleAt(place);
  return DirectionOr((offset - frame.normal * frame.height_m) * frame.lateral_m, frame.right);
}

}  // namespace

RecoveryView::RecoveryView(const RecoveryInputs& given)
    : inputs(given),
      learned(given.driver.Learned(given.queries.vehicle())),
      vehicle(learned.vehicle),
      motion(given.motion),
      tick_s(RecoveryTickS(given.motion)) {
  const Road& road = inputs.queries.road();
  const RoadFrame& frame = inputs.road_frame;
  const Place& place = inputs.located.place;
  const double way = inputs.queries.route_view().reversed() ? -1 : 1;
  const Vec3 right = RecoveryRoadRight(inputs) * way;
  pose = {way * frame.lateral_m,
          std::atan2(Dot(motion.forward, right), Dot(motion.forward, Cross(right, frame.normal)))};
  half_width_m = std::max(std::abs(Dot(road.HalfAt(place), frame.right)), vehicle.width_m / 2);
  const Edges edges = EdgesAt(road, place.step, place.share);
  for (const double side : {-1, 1}) {
    const Edge& edge = edges[IndexOfSide(side * way)];
    kerbs_m[IndexOfSide(side)] = half_width_m + edge.kerb_m;
    edges_m[IndexOfSide(side)] = half_width_m + edge.kerb_m + edge.runoff_m;
  }
  // Traffic looks along the line, which is behind a car that faces the wrong way.
  allowed_mps = inputs.advice.held ? 0 : inputs.queries.TargetSpeedMps(place);
  if (std::abs(pose.heading_rad) < 1) allowed_mps = std::min(allowed_mps, inputs.advice.speed_mps);

  constexpr double kUsualLockRad = 0.6;
  constexpr double kUsualDelayS = 0.1;
  constexpr double kVergeGrip = 0.7;
  const double t = 0.5 + frame.lateral_m / (2 * half_width_m);
  const double grip =
      std::clamp(road.SurfaceAt(place, t, vehicle.width_m).grip, 0.1, OnRoad(0) ? 1 : kVergeGrip);
  lock_rad = vehicle.max_steer_rad > 0 ? vehicle.max_steer_rad : kUsualLockRad;
  radius_m = vehicle.wheelbase_m / std::tan(std::max(lock_rad, 0.01));
  engine_mps2 =
      std::max(std::min(EngineMps2(vehicle, 1), EngineMps2(inputs.queries.vehicle(), 1)), 0.01);
  const RoadPatch level{.grip = grip};
  const double lateral_mps2 = std::max(LateralLimitMps2(vehicle, level, 1, 0), 0.01);
  traction_mps2 = 0.45 * lateral_mps2;
  braking_mps2 = 0.8 * std::max(BrakingLimitMps2(vehicle, level, 1, 0), 0.01);
  turning_mps = std::sqrt(0.45 * lateral_mps2 * radius_m);
  reaction_s = (learned.delay_s > 0 ? learned.delay_s : kUsualDelayS) + tick_s;
  pace_s = std::sqrt(vehicle.length_m / engine_mps2);
}

bool RecoveryView::Slides(double leeway) const {
  return std::abs(motion.right_mps) >
             0.3 * leeway * turning_mps + 0.3 * std::abs(motion.forward_mps) ||
         std::abs(motion.yaw_rate_rps) * radius_m > 2 * turning_mps;
}

bool RecoveryView::IsHole(double ahead_m, double right_m) const {
  const RouteView& route_view = inputs.queries.route_view();
  const double sin = std::sin(pose.heading_rad);
  const double cos = std::cos(pose.heading_rad);
  const double along_m = ahead_m * cos - right_m * sin;
  const double lateral_m = pose.lateral_m + ahead_m * sin + right_m * cos;
  if (std::abs(lateral_m) > half_width_m) return false;
  const Place place = (along_m < 0 ? route_view.TurnedRound() : route_view)
                          .Advance(inputs.located.place, std::abs(along_m))
                          .place;
  const double t = 0.5 + (route_view.reversed() ? -lateral_m : lateral_m) / (2 * half_width_m);
  return route_view.road().SurfaceAt(place, t, 0).hole;
}

// After s along an arc of curvature k, a point that was d ahead has gone k s (d + s / 2) aside.
bool RecoveryView::MeetsHole(double end, double within_m) const {
  const double speed_mps = std::max(end * motion.forward_mps, 0.2 * turning_mps);
  const double curvature_per_m =
      std::clamp(motion.yaw_rate_rps / speed_mps, -1 / radius_m, 1 / radius_m);
  const int probes = 1 + static_cast<int>(std::min(within_m / vehicle.width_m, 15.0));
  for (int i = 1; i <= probes; ++i) {
    const double rolled_m = within_m * i / probes;
    const double aside_m = end * curvature_per_m * rolled_m * (vehicle.length_m + rolled_m) / 2;
    for (const double side : {-0.5, 0.5}) {
      if (IsHole(end * (vehicle.length_m / 2 + rolled_m), aside_m + side * vehicle.width_m))
        return !IsHole(0, 0);
    }
  }
  return false;
}

bool RecoveryView::OnRoad(double spare_m) const {
  return std::abs(pose.lateral_m) + spare_m <= kerbs_m[IndexOfSide(pose.lateral_m)];
}

}  // namespace trackd
