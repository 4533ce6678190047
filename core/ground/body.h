// Live objects that casts can hit.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/geometry/pose.h"

namespace trackd {

// Unique in a session. Zero means "none".
enum class BodyId : std::uint64_t {};
inline constexpr BodyId kNoBody{};
constexpr std::uint64_t Number(BodyId id) { return static_cast<std::uint64_t>(id); }

inline constexpr size_t kMaxColliders = 128;
inline constexpr double kMaxShapeM = 10'000;  // No radius or side of a shape is longer.

// A solid sphere or box.
struct Collider {
  enum class Shape : std::uint8_t { kSphere, kBox };

  Shape shape = Shape::kSphere;
  Pose pose;  // Of its middle, in its body's space.
  double radius_m = 0;
  Vec3 size_m;  // A box's whole sides.
  bool shield = false;
};

using Colliders = absl::InlinedVector<Collider, 1>;

// In world space. Rotations are of unit length.
struct Body {
  BodyId id{};
  int layer = 0;
  Pose pose;
  Colliders colliders;
};

// Each brings rotations to unit length, and names the first value that is out of range.
absl::Status Normalize(Colliders& colliders);
absl::Status Normalize(Body& body);

}  // namespace trackd
