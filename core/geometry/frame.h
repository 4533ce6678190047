// The coordinate frames that files come in, and their conversion to and from the wire frame.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/geometry/placement.h"
#include "core/geometry/pose.h"

namespace trackd {

// Map coordinates, even UTM eastings with their zone in front, stay within this.
inline constexpr double kMaxOriginM = 1e8;

// Where a file's three axes point in the wire frame, how long its unit is, and where it lies.
struct Frame {
  std::string_view name;
  Vec3 x;
  Vec3 y;
  Vec3 z;
  double units_per_m = 1;
  Vec3 forward = kLook;  // Which way something that is not rotated faces, in the file's axes.
  Vec3 origin;           // What is taken off each point, in the wire's axes and in metres.

  bool z_is_up() const { return z == kUp; }

  // For directions.
  Vec3 AxesToWire(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3 AxesFromWire(const Vec3& v) const { return {Dot(x, v), Dot(y, v), Dot(z, v)}; }

  // For points.
  Vec3 ToWire(const Vec3& point) const { return AxesToWire(point) / units_per_m - origin; }
  Vec3 FromWire(const Vec3& point) const { return AxesFromWire(point + origin) * units_per_m; }

  // The same physical rotation, written in the other frame's axes.
  Quat ToWire(const Quat& rotation) const;
  Quat FromWire(const Quat& rotation) const;

  // The rotation that makes something face the same way, given each frame's own forward axis.
  Quat FacingToWire(const Quat& rotation) const;
  Quat FacingFromWire(const Quat& rotation) const;

  bool operator==(const Frame&) const = default;
};

// The frame called `name` (unity, gltf, godot, blender, ros, unreal or stk), or `fallback` if
// empty, as it lies in a session with that placement.
absl::StatusOr<Frame> FindFrame(std::string_view name, std::string_view fallback,
                                const Placement& placement = {});

// Whether both are decided, and convert every frame in the same way.
bool PlaceAlike(const Placement& a, const Placement& b);

absl::Status CheckPlacement(const Placement& placement);

// Makes sure that a file's points come within the wire's bounds. `bounds` holds them all, in the
// file's own axes and unit. If they lie too far out, `frame.origin` is moved to the whole kilometre
// nearest their middle, or back to zero; unless `may_move` is false, which makes it an error.
// Points that no origin can hold are left for the caller's own check, which can name the point.
absl::Status FitOrigin(const Box& bounds, bool may_move, Frame& frame);

// A session's placement once it has taken a file in `frame`, which came from FindFrame() with
// `before`, and perhaps through FitOrigin().
Placement PlacementAfter(const Placement& before, const Frame& frame);

// Tells whoever imports a file in `frame` that it does not land as a first file would. Nullopt if
// it does.
std::optional<std::string> TurnNote(std::string_view frame, const Placement& placement);

// Such as "(600000, 5400000, 0) m in frame ros".
std::string DescribeOrigin(const Frame& frame);

// Tells whoever imports a file in `frame` where the origin is.
std::string OriginNote(const Frame& frame);

}  // namespace trackd
