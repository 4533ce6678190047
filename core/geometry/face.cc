#include "core/geometry/face.h"

namespace trackd {

bool InAll(std::span<const HalfSpace> spaces, const Vec3& point) {
  return std::all_of(spaces.begin(), spaces.end(),
                     [&](const HalfSpace& space) { return space.Excess(point) <= 0; });
}

Vec3 NormalOf(Face face) {
  const Vec3 first = face[1] - face[0];
  const Vec3 last = face.back() - face[0];
  const Vec3 normal = Cross(first, last);
  const double length = Length(normal);
  // Below this, its direction is mostly rounding.
  const double least = 1e-11 * std::max(SquaredLength(first), SquaredLength(last));
  return length > least ? normal / length : Vec3{};
}

bool FaceCovers(Face face, const Vec3& normal, const Vec3& point) {
  Vec3 from = face.back();
  for (const Vec3& to : face) {
    if (Dot(Cross(to - from, point - from), normal) < 0) return false;
    from = to;
  }
  return normal != Vec3{};
}

Outline Clip(Face face, std::span<const HalfSpace> spaces) {
  Outline outline(face.begin(), face.end());
  Outline whole;
  for (const HalfSpace& space : spaces) {
    const auto inside = [&](const Vec3& corner) { return space.Excess(corner) <= 0; };
    if (std::all_of(outline.begin(), outline.end(), inside)) continue;
    whole = outline;
    outline.clear();
    Vec3 from = whole.back();
    for (const Vec3& to : whole) {
      const double before = space.Excess(from);
      const double after = space.Excess(to);
      if ((before <= 0) != (after <= 0))
        outline.push_back(Lerp(from, to, before / (before - after)));
      if (after <= 0) outline.push_back(to);
      from = to;
    }
  }
  return outline;
}

std::optional<Vec3> NearestOnFace(Face face, std::span<const HalfSpace> spaces, const Vec3& point) {
  const Outline outline = Clip(face, spaces);
  if (outline.empty()) return std::nullopt;
  // The outline may be a sliver, so it is the whole face that says what is inside.
  const Vec3 normal = NormalOf(face);
  const Vec3 foot = point + normal * Dot(face[0] - point, normal);
  if (FaceCovers(face, normal, foot) && InAll(spaces, foot)) return foot;
  Vec3 from = outline.back();
  Vec3 nearest = from;
  for (const Vec3& to : outline) {
    const Vec3 on_edge = Lerp(from, to, ClosestShare(from, to, point));
    // A difference of squares, in the form that keeps its digits when both are far away.
    if (Dot(on_edge - nearest, (on_edge - point) + (nearest - point)) < 0) nearest = on_edge;
    from = to;
  }
  return nearest;
}

}  // namespace trackd
