// Flat, convex faces, and their parts that lie behind planes.
#pragma once

#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/geometry/vec3.h"

namespace trackd {

// Three or more corners, in order round it. It may have no area.
using Face = std::span<const Vec3>;

// The points that are at most `offset` along `normal`, which is of unit length.
struct HalfSpace {
  Vec3 normal;
  double offset = 0;

  double Excess(const Vec3& point) const { return Dot(normal, point) - offset; }
};

bool InAll(std::span<const HalfSpace> spaces, const Vec3& point);

// At unit length, by the order of its corners. Zero if the face is as good as a line.
Vec3 NormalOf(Face face);

// Whether `point`, seen along the face's NormalOf(), is on it. False if that is zero.
bool FaceCovers(Face face, const Vec3& normal, const Vec3& point);

using Outline = absl::InlinedVector<Vec3, 12>;

// The corners of the part of `face` that is in all of `spaces`. Empty if there is none.
Outline Clip(Face face, std::span<const HalfSpace> spaces);

// The point of that part that is nearest to `point`.
std::optional<Vec3> NearestOnFace(Face face, std::span<const HalfSpace> spaces, const Vec3& point);

}  // namespace trackd
