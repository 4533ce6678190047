#include "core/geometry/frame.h"

#include <array>

#include "core/errors/errors.h"
#include "core/text/text.h"

namespace trackd {
namespace {

constexpr std::array<Frame, 6> kFrames{{
    {"unity", kRight, kUp, kLook},
    {"gltf", {-1, 0, 0}, kUp, kLook},
    {"godot", kRight, kUp, {0, 0, -1}},
    {"blender", kRight, kLook, kUp},
    {"ros", kRight, kLook, kUp},
    {"unreal", kLook, kRight, kUp, 100},
}};

// A rotation's axis is a pseudovector: a mirroring frame reverses it.
Quat WithAxis(const Frame& frame, const Vec3& axis, double w) {
  const Vec3 turned = axis * Dot(Cross(frame.x, frame.y), frame.z);
  return {turned.x, turned.y, turned.z, w};
}

}  // namespace

Quat Frame::ToWire(const Quat& rotation) const {
  return WithAxis(*this, AxesToWire({rotation.x, rotation.y, rotation.z}), rotation.w);
}

Quat Frame::FromWire(const Quat& rotation) const {
  return WithAxis(*this, AxesFromWire({rotation.x, rotation.y, rotation.z}), rotation.w);
}

absl::StatusOr<Frame> FindFrame(std::string_view name, std::string_view fallback) {
  const std::string wanted = LowerCase(name.empty() ? fallback : name);
  std::vector<std::string> names;
  for (const Frame& frame : kFrames) {
    if (frame.name == wanted) return frame;
    names.emplace_back(frame.name);
  }
  return Invalid("frame is {}; it must be one of {}", Quote(wanted), Join(names, ", "));
}

}  // namespace trackd
