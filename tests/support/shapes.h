// Tracks and meshes for tests and benchmarks.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "core/road/locate/road.h"
#include "core/world/world.h"

namespace trackd {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  size_t Below(size_t count) { return engine_() % count; }
  bool Chance(double probability) { return Between(0, 1) < probability; }
  Vec3 Within(double reach) {
    return {Between(-reach, reach), Between(-reach, reach), Between(-reach, reach)};
  }

 private:
  std::mt19937_64 engine_;
};

// Adds a path through `points`. Each interface faces the bisector of its steps, and has node 0 in
// its middle. Ids count on from the track's last.
PathId AddPath(Track& track, Path path, const std::vector<Vec3>& points, double width_m = 10);

Track OpenTrack(const std::vector<Vec3>& points, double width_m = 10);
Track ClosedTrack(const std::vector<Vec3>& points, double width_m = 10);

// The closed track (0,0,0), (0,0,100), (100,0,100), (100,0,0), 10 m wide.
Track SquareTrack();

// A smooth, hilly loop of about this length that wanders like a circuit, without crossing itself.
std::vector<Vec3> WindingLoop(Random& random, size_t count, double length_m);

// A figure of eight with a bridge, uneven steps, widths, skew and nodes, and two branches.
Track RandomTrack(Random& random);

// A loop of hairpins so tight that their inner walls fold, with banking, steps of 5 cm to 3 m, some
// repeated points, and a ragged stretch.
Track FoldedTrack(Random& random);

// Either of the two above, by the seed.
Track AwkwardTrack(Random& random, std::uint64_t seed);

// With every interface level, and at height 0.
Track Flattened(Track track);

// Round the origin, turning left, with its outer wall higher by this angle.
Track BankedCircle(int count, double radius_m, double bank_rad);

// Up to `overshoot` of the road's half width beyond its walls, and a little above it.
Vec3 SomewhereOn(const Road& road, const Place& place, Random& random, double overshoot = 0);

void Alter(Track& track, std::uint64_t id, const std::function<void(Interface&)>& change);

// Adds an object: a square of `cells` by `cells` one-metre cells from `corner`, at these heights.
void AddGrid(Mesh& mesh, const std::string& name, const Vec3& corner, int cells,
             const std::function<double(double x, double z)>& height = {});

// Each object is on the layer of its name if `layers` has that, numbered from 1.
World WorldOf(const std::vector<Mesh>& meshes, const std::vector<std::string>& layers = {},
              RayCounter* rays = nullptr);

// The height of a triangle over (x, z), if it is there.
std::optional<double> HeightOfTriangle(const Vec3& a, const Vec3& b, const Vec3& c, double x,
                                       double z);

}  // namespace trackd
