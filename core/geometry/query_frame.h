// The coordinates that a query and its answer are in, when they are a game engine's and not the
// wire's. All conversions of queries are made of the functions here. docs/frames.md has the rules:
//
//   - Points, and velocities whose name has no unit, are in the engine's axes and unit.
//   - A value whose name has a unit keeps it. If it is a vector, it is in the engine's axes.
//   - An angle is positive if it is a positive rotation about the engine's up axis. That turns
//     right in a left-handed engine, and left in a right-handed one. Yaw rates, curvatures and
//     sideways offsets are positive to the same side, and a scan runs towards it.
//   - Something that is not rotated faces along the engine's forward axis.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/geometry/placement.h"
#include "core/geometry/pose.h"

namespace trackd {

// "In" is from the engine to the wire, and "Out" is back. The default is the wire's own frame,
// which leaves every value bit for bit.
class QueryFrame {
 public:
  // The frame called `name`, where a file in that frame lies in a session with that placement. An
  // empty name means the wire's.
  static absl::StatusOr<QueryFrame> Find(std::string_view name, const Placement& placement) {
    if (name.empty()) return QueryFrame();
    return FindNamed(name, placement);
  }

  bool is_wire() const { return is_wire_; }
  double units_per_m() const { return units_per_m_; }

  Vec3 PointIn(const Vec3& p) const { return is_wire_ ? p : VelocityIn(p) - origin_; }
  Vec3 PointOut(const Vec3& p) const {
    return is_wire_ ? p : DirectionOut(p + origin_) * units_per_m_;
  }

  // For directions, and for vectors whose name has a unit.
  Vec3 DirectionIn(const Vec3& v) const { return is_wire_ ? v : in_.Apply(v); }
  Vec3 DirectionOut(const Vec3& v) const { return is_wire_ ? v : out_.Apply(v); }

  Vec3 VelocityIn(const Vec3& v) const {
    return units_per_m_ == 1 ? DirectionIn(v) : DirectionIn(v) / units_per_m_;
  }

  // For angles, yaw rates, curvatures and sideways offsets, in and out.
  double Signed(double value) const { return mirrors_ ? 0 - value : value; }

  // For something in the world that faces along its forward axis, such as a car or a lidar. The
  // rotation keeps its length, so one that is zero or not finite stays so, for the caller's check.
  Pose PoseIn(const Pose& pose) const;
  Pose PoseOut(const Pose& pose) const;

  // For the pose of a whole track, which moves it away from where its files put it.
  Pose TrackPoseIn(const Pose& pose) const;
  Pose TrackPoseOut(const Pose& pose) const;

  // For a part of a body, in the body's own space.
  Pose PartPoseIn(const Pose& pose) const;
  Pose PartPoseOut(const Pose& pose) const;
  Vec3 PartSizeIn(const Vec3& size_m) const;
  Vec3 PartSizeOut(const Vec3& size_m) const;

  // Puts one lidar's ranges, which run from left to right, in this frame's order. A whole turn
  // starts straight back in every frame.
  void OrderScan(std::span<float> ranges_m, bool whole_turn) const;

 private:
  // A change of axes: each coordinate of the result is one of the given ones, or its negative. So
  // it is exact, and a value that is not finite stays in its own coordinate.
  struct AxisMap {
    // The map that takes the given vector's three axes to these.
    static AxisMap To(const Vec3& x, const Vec3& y, const Vec3& z);
    AxisMap Reversed() const;

    // Adding zero drops the minus sign of a zero.
    Vec3 Apply(const Vec3& v) const {
      const std::array given{v.x, v.y, v.z};
      return {given[from[0]] * signs[0] + 0.0, given[from[1]] * signs[1] + 0.0,
              given[from[2]] * signs[2] + 0.0};
    }
    Vec3 Reorder(const Vec3& v) const;

    std::array<std::uint8_t, 3> from{0, 1, 2};
    std::array<double, 3> signs{1, 1, 1};
  };

  static absl::StatusOr<QueryFrame> FindNamed(std::string_view name, const Placement& placement);

  // The same physical rotation, in the axes that `map` leads to.
  Quat Turned(const AxisMap& map, const Quat& rotation) const;

  // What turning a track about the engine's origin adds to its position on the wire.
  Vec3 ShiftOf(const Quat& rotation) const;

  bool is_wire_ = true;
  bool mirrors_ = false;  // The engine is right-handed.
  double units_per_m_ = 1;
  Vec3 origin_;  // As Frame has it.
  AxisMap in_;
  AxisMap out_;
  AxisMap part_in_;  // It takes the engine's right, up and forward to the wire's.
  Quat unrotated_;   // The wire's rotation of something that the engine has not rotated.
};

}  // namespace trackd
