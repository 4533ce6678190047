// The tracer's view of a mesh: is there road at this point, and where is its edge?
//
// It answers with downward rays, and never follows the triangles' own connections. Game meshes have
// unwelded vertices, cracks and doubled faces, none of which matters to a ray.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/world/world.h"

namespace trackd {

// A point on the road, with the surface's normal there.
struct SurfacePoint {
  Vec3 point;
  Vec3 normal = kUp;
};

// As shares of the road's width: the highest step up or down that a surface carries on over, and
// how close two faces are when they are level with each other.
inline constexpr double kHighestStep = 0.04;
inline constexpr double kLevelWithin = 0.00025;

struct LevelHit : SurfacePoint {
  int layer = 0;
};

// The highest face within `reach_m` above or below `point`, if it slopes by 60 degrees or less.
std::optional<LevelHit> CastDown(const World& world, LayerMask layers, const Vec3& point,
                                 double reach_m);

// Road where the mesh has none: a small plane over each of some squares of a grid.
class Patches {
 public:
  using Square = std::pair<std::int64_t, std::int64_t>;

  static Square SquareOf(const Vec3& point, double side_m) {
    return {std::llround(std::floor(point.x / side_m)), std::llround(std::floor(point.z / side_m))};
  }

  explicit Patches(double side_m) : side_m_(side_m) {}

  // Each takes the ground at the middle of a square.
  void Add(const SurfacePoint& middle);
  void Remove(const SurfacePoint& middle);

  // The patch within `reach_m` above or below `point`.
  std::optional<SurfacePoint> At(const Vec3& point, double reach_m) const;

 private:
  double side_m_;
  absl::flat_hash_map<Square, absl::InlinedVector<SurfacePoint, 1>> squares_;
};

// The faces on some layers that slope by 60 degrees or less, and any patches. The world and the
// patches must outlive it.
class MeshSurface {
 public:
  // Tolerances go by the road's width: it closes cracks of a hundredth of that, and takes steps up
  // or down of a twenty-fifth.
  MeshSurface(const World& world, LayerMask layers, double width_m,
              const Patches* patches = nullptr)
      : world_(&world), layers_(layers), width_m_(width_m), patches_(patches) {}

  double width_m() const { return width_m_; }

  // The road above or below `place` that carries on from `nearby`, and so not a bridge over it.
  std::optional<SurfacePoint> At(const SurfacePoint& nearby, const Vec3& place) const;

  // The same, if there is road all the way from `from`.
  std::optional<SurfacePoint> WalkTo(SurfacePoint from, const Vec3& place) const;

  // The last of the road in a level direction. Nullopt if there is road for all of `reach_m`.
  std::optional<SurfacePoint> EdgeFrom(const SurfacePoint& from, const Vec3& direction,
                                       double reach_m) const;

 private:
  std::optional<SurfacePoint> Cast(const SurfacePoint& nearby, const Vec3& place) const;

  const World* world_;
  LayerMask layers_;
  double width_m_;
  const Patches* patches_;
};

// One of the triangles that a MeshSurface would have.
struct LevelFace {
  Vec3 a;
  Vec3 b;
  Vec3 c;
  double area_m2 = 0;  // As seen from above.
};

void ForEachLevelFace(const World& world, LayerMask layers,
                      absl::FunctionRef<void(const LevelFace&)> visit);
double LevelAreaM2(const World& world, LayerMask layers);

// About `count` points, spread evenly by area over those faces. Empty if there are none.
std::vector<Vec3> PointsOnLevelFaces(const World& world, LayerMask layers, size_t count);

// The same, each moved up to the highest face there, and left out if that is too steep.
std::vector<SurfacePoint> SampleSurface(const World& world, LayerMask layers, size_t count);

// The median, over `places`, of the shortest way across the surface. There must be at least one.
double TypicalWidthM(const World& world, LayerMask layers, std::span<const SurfacePoint> places);

}  // namespace trackd
