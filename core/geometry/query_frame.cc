#include "core/geometry/query_frame.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/geometry/frame.h"

namespace trackd {

QueryFrame::AxisMap QueryFrame::AxisMap::To(const Vec3& x, const Vec3& y, const Vec3& z) {
  AxisMap map;
  std::uint8_t given = 0;
  for (const Vec3& axis : {x, y, z}) {
    const size_t to = static_cast<size_t>(std::abs(axis.y) + 2 * std::abs(axis.z));
    map.from[to] = given++;
    map.signs[to] = axis.x + axis.y + axis.z;
  }
  return map;
}

QueryFrame::AxisMap QueryFrame::AxisMap::Reversed() const {
  AxisMap map;
  for (std::uint8_t to = 0; to < 3; ++to) {
    map.from[from[to]] = to;
    map.signs[from[to]] = signs[to];
  }
  return map;
}

Vec3 QueryFrame::AxisMap::Reorder(const Vec3& v) const {
  const std::array given{v.x, v.y, v.z};
  return {given[from[0]], given[from[1]], given[from[2]]};
}

absl::StatusOr<QueryFrame> QueryFrame::FindNamed(std::string_view name,
                                                 const Placement& placement) {
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(name, "", placement));
  QueryFrame found;
  found.mirrors_ = Dot(Cross(frame.x, frame.y), frame.z) < 0;
  found.units_per_m_ = frame.units_per_m;
  // SuperTuxKart's files are measured from the session's origin, so its queries are too.
  if (frame.name != "stk") found.origin_ = frame.origin;
  found.in_ = AxisMap::To(frame.x, frame.y, frame.z);
  found.out_ = found.in_.Reversed();
  const Vec3 look = frame.AxesToWire(frame.forward);
  const auto own = [&](const Vec3& axis) {
    return Vec3{Dot(axis, Cross(kUp, look)), axis.y, Dot(axis, look)};
  };
  found.part_in_ = AxisMap::To(own(frame.x), own(frame.y), own(frame.z));
  found.unrotated_ = frame.FacingToWire({});
  found.is_wire_ = frame.x == kRight && frame.y == kUp && frame.z == kLook && look == kLook &&
                   found.units_per_m_ == 1 && found.origin_ == Vec3{};
  return found;
}

// A rotation's axis is a pseudovector: a mirror reverses it.
Quat QueryFrame::Turned(const AxisMap& map, const Quat& rotation) const {
  const Vec3 axis = map.Apply({rotation.x, rotation.y, rotation.z});
  return {Signed(axis.x), Signed(axis.y), Signed(axis.z), rotation.w};
}

Pose QueryFrame::PoseIn(const Pose& pose) const {
  if (is_wire_) return pose;
  return {PointIn(pose.position), Turned(in_, pose.rotation) * unrotated_};
}

Pose QueryFrame::PoseOut(const Pose& pose) const {
  if (is_wire_) return pose;
  return {PointOut(pose.position), Turned(out_, pose.rotation * Inverse(unrotated_))};
}

// The engine turns the track about its own origin, which is at -origin_ on the wire.
Vec3 QueryFrame::ShiftOf(const Quat& rotation) const {
  return origin_ == Vec3{} ? Vec3{} : Rotate(Normalized(rotation), origin_) - origin_;
}

Pose QueryFrame::TrackPoseIn(const Pose& pose) const {
  if (is_wire_) return pose;
  const Quat rotation = Turned(in_, pose.rotation);
  return {VelocityIn(pose.position) + ShiftOf(rotation), rotation};
}

Pose QueryFrame::TrackPoseOut(const Pose& pose) const {
  if (is_wire_) return pose;
  return {DirectionOut(pose.position - ShiftOf(pose.rotation)) * units_per_m_,
          Turned(out_, pose.rotation)};
}

Pose QueryFrame::PartPoseIn(const Pose& pose) const {
  if (is_wire_) return pose;
  return {part_in_.Apply(pose.position) / units_per_m_, Turned(part_in_, pose.rotation)};
}

Pose QueryFrame::PartPoseOut(const Pose& pose) const {
  if (is_wire_) return pose;
  const AxisMap part_out = part_in_.Reversed();
  return {part_out.Apply(pose.position) * units_per_m_, Turned(part_out, pose.rotation)};
}

Vec3 QueryFrame::PartSizeIn(const Vec3& size_m) const { return part_in_.Reorder(size_m); }

Vec3 QueryFrame::PartSizeOut(const Vec3& size_m) const {
  return part_in_.Reversed().Reorder(size_m);
}

void QueryFrame::OrderScan(std::span<float> ranges_m, bool whole_turn) const {
  if (mirrors_ && !ranges_m.empty()) std::ranges::reverse(ranges_m.subspan(whole_turn ? 1 : 0));
}

}  // namespace trackd
