#include "core/geometry/frame.h"

#include <array>
#include <numbers>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

// The programs show a glTF file's (x, y, z) at:
//
//   Unity (-x, y, z)    Godot (x, y, z)    Blender (x, -z, y)    Unreal (x, z, y)
//
// ROS has Blender's axes, and SuperTuxKart's exporter writes Blender's (x, y, z) as (x, z, y).
struct KnownFrame {
  Frame frame;  // How a session's first file lands.
  // By how many quarter turns to the right that puts a model away from where Unity shows it.
  int quarter_turns;
};

constexpr std::array<KnownFrame, 7> kFrames{{
    {{"unity", kRight, kUp, kLook}, 0},
    {{"gltf", {-1, 0, 0}, kUp, kLook}, 0},
    {{"godot", kRight, kUp, {0, 0, -1}, 1, {0, 0, -1}}, 2},
    {{"blender", kRight, kLook, kUp, 1, {0, 1, 0}}, 2},
    {{"ros", kRight, kLook, kUp, 1, {1, 0, 0}}, 2},
    {{"unreal", kLook, kRight, kUp, 100, {1, 0, 0}}, 1},
    {{"stk", kRight, kUp, kLook}, 2},
}};

absl::StatusOr<KnownFrame> FrameCalled(std::string_view name) {
  const std::string wanted = LowerCase(name);
  for (const KnownFrame& known : kFrames) {
    if (known.frame.name == wanted) return known;
  }
  std::vector<std::string> names;
  names.reserve(kFrames.size());
  for (const KnownFrame& known : kFrames) names.emplace_back(known.frame.name);
  return Invalid("frame is {}; it must be one of {}", Quote(wanted), absl::StrJoin(names, ", "));
}

// A rotation's axis is a pseudovector: a mirroring frame reverses it.
Quat WithAxis(const Frame& frame, const Vec3& axis, double w) {
  const Vec3 turned = axis * Dot(Cross(frame.x, frame.y), frame.z);
  return {turned.x, turned.y, turned.z, w};
}

// The turn from the wire's forward axis to the frame's. None, and half a turn, are exact.
Quat TurnToForward(const Frame& frame) {
  const Vec3 forward = frame.AxesToWire(frame.forward);
  if (forward.x == 0) return forward.z > 0 ? Quat{} : Quat{0, 1, 0, 0};
  return {0, forward.x * std::numbers::sqrt2 / 2, 0, std::numbers::sqrt2 / 2};
}

}  // namespace

Quat Frame::ToWire(const Quat& rotation) const {
  return WithAxis(*this, AxesToWire({rotation.x, rotation.y, rotation.z}), rotation.w);
}

Quat Frame::FromWire(const Quat& rotation) const {
  return WithAxis(*this, AxesFromWire({rotation.x, rotation.y, rotation.z}), rotation.w);
}

Quat Frame::FacingToWire(const Quat& rotation) const {
  return ToWire(rotation) * TurnToForward(*this);
}

Quat Frame::FacingFromWire(const Quat& rotation) const {
  return FromWire(rotation * Inverse(TurnToForward(*this)));
}

absl::StatusOr<Frame> FindFrame(std::string_view name, std::string_view fallback,
                                const Placement& placement) {
  ASSIGN_OR_RETURN(const KnownFrame known, FrameCalled(name.empty() ? fallback : name));
  Frame frame = known.frame;
  if (!placement.has_frame()) return frame;
  ASSIGN_OR_RETURN(const KnownFrame first, FrameCalled(placement.frame));
  for (int turns = (first.quarter_turns - known.quarter_turns + 4) % 4; turns > 0; --turns) {
    for (Vec3* axis : {&frame.x, &frame.y, &frame.z}) *axis = {axis->z, axis->y, 0 - axis->x};
  }
  frame.origin = first.frame.AxesToWire(placement.origin) + Vec3{};
  return frame;
}

bool PlaceAlike(const Placement& a, const Placement& b) {
  return a.has_frame() && b.has_frame() && FindFrame("unity", "", a) == FindFrame("unity", "", b);
}

absl::Status CheckPlacement(const Placement& placement) {
  for (const double coordinate : {placement.origin.x, placement.origin.y, placement.origin.z})
    RETURN_IF_ERROR(
        CheckRange("a coordinate of the origin", coordinate, -kMaxOriginM, kMaxOriginM));
  if (placement.has_frame()) return FrameCalled(placement.frame).status();
  if (placement.origin == Vec3{}) return absl::OkStatus();
  return Invalid("an origin is a point of a frame, and the session has none yet; name one with it");
}

absl::Status FitOrigin(const Box& bounds, bool may_move, Frame& frame) {
  const Vec3 a = frame.AxesToWire(bounds.low) / frame.units_per_m;
  const Vec3 b = frame.AxesToWire(bounds.high) / frame.units_per_m;
  const auto fits = [&](const Vec3& origin) {
    return InBounds(a - origin) && InBounds(b - origin);
  };
  if (fits(frame.origin)) return absl::OkStatus();
  const auto whole_km = [](double m) { return std::round(m / 1000) * 1000 + 0.0; };
  const Vec3 middle = (a + b) / 2;
  const Vec3 origin = fits({}) ? Vec3{} : Vec3{whole_km(middle.x), 0, whole_km(middle.z)};
  if (!fits(origin) || std::max(std::abs(origin.x), std::abs(origin.z)) > kMaxOriginM)
    return absl::OkStatus();
  if (!may_move) {
    return Error(reason::kBadFile,
                 "it lies {:.0f} km from the session's origin, which is {}; use the coordinates of "
                 "the session's other files, or set the session's origin to suit this one",
                 Distance(middle, frame.origin) / 1000, DescribeOrigin(frame));
  }
  frame.origin = origin;
  return absl::OkStatus();
}

Placement PlacementAfter(const Placement& before, const Frame& frame) {
  if (before.frame == kSeparateFrames && frame.origin == Vec3{}) return before;
  const Frame first = FindFrame(before.frame, frame.name).value_or(frame);
  return {std::string(first.name), first.AxesFromWire(frame.origin) + Vec3{}, before.is_chosen};
}

std::optional<std::string> TurnNote(std::string_view frame, const Placement& placement) {
  const absl::StatusOr<KnownFrame> own = FrameCalled(frame);
  const absl::StatusOr<KnownFrame> first = FrameCalled(placement.frame);
  if (!own.ok() || !first.ok() || own->quarter_turns == first->quarter_turns) return std::nullopt;
  return fmt::format(
      "it was turned by {} degrees to agree with the session's files in frame {}; `trackctl "
      "session set --frame` changes the session's frame",
      std::abs(own->quarter_turns - first->quarter_turns) * 90, placement.frame);
}

std::string DescribeOrigin(const Frame& frame) {
  const Vec3 point = frame.AxesFromWire(frame.origin) + Vec3{};  // Drops the minus sign of a zero.
  return fmt::format("({:.12g}, {:.12g}, {:.12g}) m in frame {}", point.x, point.y, point.z,
                     frame.name);
}

std::string OriginNote(const Frame& frame) {
  return fmt::format("the session's origin is {}; imports subtract it, and exports add it back",
                     DescribeOrigin(frame));
}

}  // namespace trackd
