// A brute-force twin of Cast(). It has no index and no closed forms: it tries every triangle and
// collider, asks of each only whether two convex sets touch, and bisects the range.
#pragma once

#include <vector>

#include "core/world/cast.h"
#include "core/world/world.h"
#include "tests/support/shapes.h"

namespace trackd {

// Within a margin of the hull of some points.
struct Solid {
  std::vector<Vec3> points;
  double margin_m = 0;
  Hit owner;  // What a hit on it names.

  // How far it reaches along a unit direction.
  double Reach(const Vec3& direction) const;
  bool Holds(const Vec3& point, double slack_m) const;
};

// Meshes, walls and bodies strewn round a point, both as a CastScene and as a plain list.
class StrewnScene {
 public:
  static constexpr double kReachM = 20;
  static constexpr std::uint64_t kBodies = 14;  // With ids from 1.

  explicit StrewnScene(Random& random);

  const Vec3& centre() const { return centre_; }
  CastScene scene() const { return {&world_, &walls_, track_pose_, &bodies_}; }
  const std::vector<Solid>& solids() const { return solids_; }

 private:
  void StrewMeshes(Random& random);
  void StrewWalls(Random& random);
  void StrewBodies(Random& random);

  Vec3 centre_;
  World world_;
  Walls walls_;
  Pose track_pose_;
  BodySet bodies_;
  std::vector<Solid> solids_;
};

Quat AnyRotation(Random& random);
CastFilter AnyFilter(Random& random);

// Whether both name the same body, wall or object.
bool SameThing(const Hit& a, const Hit& b);

// Every hit, nearest first, without points or normals. The cast needs a direction, and its aim is
// not read.
std::vector<Hit> TwinHits(const std::vector<Solid>& solids, const ShapeCast& cast);

// Whether the cast's shape meets `solid` within this distance.
bool Meets(const ShapeCast& cast, double distance_m, const Solid& solid);

}  // namespace trackd
