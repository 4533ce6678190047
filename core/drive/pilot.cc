#include "core/drive/pilot.h"

#include "core/drive/line_curve.h"
#include "core/errors/errors.h"
#include "core/geometry/checks.h"

namespace trackd {

absl::Status CheckPreview(const PreviewOptions& options) {
  RETURN_IF_ERROR(CheckPositive("preview.length_m", options.length_m, kMaxLookAheadM));
  return CheckRange("preview.count", options.count, 2, 1024);
}

void Pilot::Locate(std::span<Fix> fixes) const {
  if (pose_ != Pose{}) {
    for (Fix& fix : fixes) fix.point = pose_.ToLocal(fix.point);
  }
  trackd::Locate(way_, fixes);
}

Nearest Pilot::NearestTo(const Fix& fix, bool on_own_road) const {
  const Slot slot = on_own_road ? NearestInterfaceAlong(way_, fix.place, fix.point)
                                : road().NearestInterface(fix.point);
  const Interface& interface = *road().sections()[slot].interface;
  const Node* node = interface.MatchingNode(line_);
  const double distance_m = Distance(interface.position, fix.point);
  return {interface.id, distance_m, distance_m <= road().RadiusM(slot),
          node != nullptr ? node->max_speed_mps : std::nullopt};
}

Vec3 Pilot::OnLine(const Place& place) const {
  return pose_.ToWorld(LineCurve(way_, place.step, line_).AtShare(way_.Driven(place)));
}

double Pilot::LineOffsetM(const Fix& fix, const Bearings& bearings) const {
  const LineCurve curve(way_, fix.place.step, line_);
  return Dot(fix.point - curve.AtShare(curve.ShareOf(fix.point)), bearings.right);
}

Aim Pilot::AimFrom(const Place& place, double look_ahead_m) const {
  const Way::Arrival arrival = way_.Advance(place, look_ahead_m);
  return {OnLine(arrival.place), arrival.at_end};
}

Steering Pilot::Steer(const Fix& fix, const Bearings& bearings, const Vec3& forward,
                      const Vec3& target, double straight_within_rad) const {
  const Vec3 facing = DirectionOr(Rotate(Inverse(pose_.rotation), forward), {});
  // A car that stands on its nose is taken to face along the road.
  const Vec3 right = DirectionOr(Cross(bearings.normal, facing),
                                 way_.reversed() ? -bearings.right : bearings.right);
  const Vec3 offset = pose_.ToLocal(target) - fix.point;
  return SteerTo(Dot(offset, Cross(right, bearings.normal)), Dot(offset, right),
                 vehicle_.wheelbase_m, straight_within_rad);
}

double Pilot::Preview(const Place& place, double length_m, std::span<PreviewSample> samples) const {
  const double spacing_m = length_m / static_cast<double>(samples.size() - 1);
  Way::Arrival at{place};
  double reach_m = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i > 0 && !at.at_end) {
      at = way_.Advance(at.place, spacing_m);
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
