#include "core/road/queries/driver_queries.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/line/line_curve.h"
#include "core/road/speed/step_incline.h"

namespace trackd {

absl::Status CheckPreview(const PreviewOptions& options) {
  RETURN_IF_ERROR(CheckPositive("preview.length_m", options.length_m, kMaxLookAheadM));
  return CheckRange("preview.count", options.count, 2, 1024);
}

DriverQueries::DriverQueries(RouteView route_view, const Pose& pose, const Profile& profile,
                             std::shared_ptr<const CachedEnvelope> cached)
    : route_view_(std::move(route_view)),
      pose_(pose),
      vehicle_(profile.vehicle),
      line_(profile.line),
      envelope_(route_view_, *cached->envelope, vehicle_.skill),
      cached_(cached.get()),
      owned_(std::move(cached)) {}

DriverQueries DriverQueries::AtSkill(double skill) const {
  DriverQueries queries = *this;
  queries.owned_.reset();
  queries.SetSkill(skill);
  return queries;
}

void DriverQueries::Locate(std::span<LocateQuery> cars) const {
  if (pose_ != Pose{}) {
    for (LocateQuery& located : cars) located.point = pose_.ToLocal(located.point);
  }
  trackd::Locate(route_view_, cars);
}

RoadSurface DriverQueries::SurfaceAt(const Place& place, const RoadFrame& road_frame) const {
  const double t = 0.5 + road_frame.lateral_m / (2 * Length(road().HalfAt(place)));
  const Surface surface = road().SurfaceAt(place, t, vehicle_.width_m);
  const double driven = route_view_.Driven(place);
  const Vehicle& driven_vehicle = envelope_.vehicle();
  const RoadPatch patch = envelope_.PatchAt(
      StepIncline(route_view_, place.step, line_, driven_vehicle), place.step, driven);
  const double speed_mps = TargetSpeedMps(place);
  const double load_mps2 = std::max(0.0, LoadMps2(patch, Square(speed_mps), CurvaturePerM(place)));
  // Out of a bend the envelope rises faster than any engine could follow.
  const double gain_mps2 = EngineMps2(driven_vehicle, speed_mps, load_mps2, patch.grip) -
                           DecelerationMps2(driven_vehicle, patch, Square(speed_mps), 0);
  return {.normal = Rotate(pose_.rotation, road_frame.normal),
          .load_mps2 = load_mps2,
          .grip = surface.grip,
          .zone = surface.zone,
          .acceleration_mps2 =
              std::min(envelope_.AccelerationMps2(place.step, driven), std::max(0.0, gain_mps2))};
}

Nearest DriverQueries::NearestTo(const LocateQuery& located, bool on_own_road) const {
  const Slot slot = on_own_road ? NearestInterfaceAlong(route_view_, located.place, located.point)
                                : road().NearestInterface(located.point);
  const Interface& iface = *road().sections()[slot].iface;
  const Node* node = iface.MatchingNode(line_);
  const double distance_m = Distance(iface.position, located.point);
  return {iface.id, distance_m, distance_m <= road().RadiusM(slot),
          node != nullptr ? node->max_speed_mps : std::nullopt};
}

Vec3 DriverQueries::OnLine(const Place& place) const {
  return pose_.ToWorld(
      LineCurve(route_view_, place.step, line_).AtShare(route_view_.Driven(place)));
}

double DriverQueries::LineOffsetM(const LocateQuery& located, const RoadFrame& road_frame) const {
  const LineCurve curve(route_view_, located.place.step, line_);
  return Dot(located.point - curve.AtShare(curve.ShareOf(located.point)), road_frame.right);
}

Aim DriverQueries::AimFrom(const Place& place, double look_ahead_m) const {
  const RouteView::Arrival arrival = route_view_.Advance(place, look_ahead_m);
  return {OnLine(arrival.place), arrival.at_end};
}

Steering DriverQueries::Steer(const LocateQuery& located, const RoadFrame& road_frame,
                              const Vec3& forward, const Vec3& target,
                              double straight_within_rad) const {
  const Vec3 facing = DirectionOr(Rotate(Inverse(pose_.rotation), forward), {});
  // A car that stands on its nose is taken to face along the road.
  const Vec3 right = DirectionOr(Cross(road_frame.normal, facing),
                                 route_view_.reversed() ? -road_frame.right : road_frame.right);
  const Vec3 offset = pose_.ToLocal(target) - located.point;
  return SteerTo(Dot(offset, Cross(right, road_frame.normal)), Dot(offset, right),
                 vehicle_.wheelbase_m, straight_within_rad);
}

double DriverQueries::Preview(const Place& place, double length_m,
                              std::span<PreviewSample> samples) const {
  const double spacing_m = length_m / static_cast<double>(samples.size() - 1);
  RouteView::Arrival at{place};
  double reach_m = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i > 0 && !at.at_end) {
      at = route_view_.Advance(at.place, spacing_m);
      reach_m += spacing_m - at.short_m;
    }
    const Vec3 middle = road().MiddleAt(at.place);
    samples[i] = {road().StationAt(at.place),
                  OnLine(at.place),
                  pose_.ToWorld(middle - road().HalfAt(at.place)),
                  pose_.ToWorld(middle + road().HalfAt(at.place)),
                  TargetSpeedMps(at.place),
                  CurvaturePerM(at.place)};
  }
  return at.at_end ? reach_m : length_m;
}

}  // namespace trackd
