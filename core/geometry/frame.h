// The coordinate frames that files come in, and their conversion to and from the wire frame.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/geometry/pose.h"

namespace trackd {

// Where a file's three axes point in the wire frame, and how long its unit is.
struct Frame {
  std::string_view name;
  Vec3 x;
  Vec3 y;
  Vec3 z;
  double units_per_m = 1;

  bool z_is_up() const { return z == kUp; }

  Vec3 AxesToWire(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3 AxesFromWire(const Vec3& v) const { return {Dot(x, v), Dot(y, v), Dot(z, v)}; }
  Vec3 ToWire(const Vec3& point) const { return AxesToWire(point) / units_per_m; }
  Vec3 FromWire(const Vec3& point) const { return AxesFromWire(point) * units_per_m; }

  // The same physical rotation, written in the other frame's axes.
  Quat ToWire(const Quat& rotation) const;
  Quat FromWire(const Quat& rotation) const;
};

// The frame called `name` (unity, gltf, godot, blender, ros or unreal), or `fallback` if empty.
absl::StatusOr<Frame> FindFrame(std::string_view name, std::string_view fallback);

}  // namespace trackd
