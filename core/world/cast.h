// Shape casts, in world space. docs/casts.md has the rules and the tolerances.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/world/cast_scene.h"

namespace trackd {

// A shape that is moved along a line, or that covers an area. Its lengths are up to kMaxShapeM.
struct ShapeCast {
  struct Ray {};
  // A rectangle that stands square to the direction, and moves along it.
  struct Beam {
    double width_m = 0;   // Positive.
    double height_m = 0;  // Along `up`. Positive.
  };
  struct Sphere {
    double radius_m = 0;    // Positive.
    bool in_place = false;  // It is an area, and `direction` and `range_m` are not read.
  };
  // An area: what is within `range_m` of the origin, half the arc of the direction as seen along
  // `up`, and half the height of the plane that holds the origin.
  struct Fan {
    double arc_rad = 0;   // Positive, up to a whole turn.
    double height_m = 0;  // 0 means flat.
  };

  std::variant<Ray, Beam, Sphere, Fan> shape;
  Vec3 origin;
  // At any length but zero. An aimed cast without one goes at its body's first collider.
  std::optional<Vec3> direction;
  Vec3 up = kUp;       // For a beam or a fan. Its part that is square to the direction counts.
  double range_m = 0;  // Positive, up to kMaxRangeM.
  bool all = false;    // Gives every hit, and not only the nearest.
  CastFilter filter;
  // The only hit is then this body, whatever the filter, which says what can stand in the way.
  // Nothing stands in the way of an area.
  BodyId aim_at_body = kNoBody;
};

// A body, a mesh's object, or one side's wall of a path, at its nearest.
struct Hit {
  enum class Kind : std::uint8_t { kMesh, kWall, kBody };

  Kind kind = Kind::kMesh;
  // How far the shape has moved, which is 0 if it overlaps at its start. For an area, from the
  // origin to `point`.
  double distance_m = 0;
  Vec3 point;
  Vec3 normal;  // Unit length, out of what was hit.
  int layer = 0;

  std::uint32_t mesh = 0;    // Index into World::meshes().
  std::uint32_t object = 0;  // Index into that mesh's objects.

  WallId wall;

  BodyId body = kNoBody;
  std::uint32_t collider = 0;  // Its index in the body. A shield's, if the body has one.
  bool shield = false;
};

// The hits, nearest first; none is a miss. INVALID_ARGUMENT for a value that is out of range, and
// NOT_FOUND if it is aimed at a body that the scene lacks. Thread-safe.
absl::StatusOr<std::vector<Hit>> Cast(const CastScene& scene, const ShapeCast& cast);

}  // namespace trackd
