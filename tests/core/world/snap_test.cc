#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr SnapOptions kTop{.mode = SnapMode::kTop};

Mesh RoadAndBridge() {
  Mesh mesh;
  AddGrid(mesh, "road", {-2, 0, -2}, 4);
  AddGrid(mesh, "bridge", {-2, 10, -2}, 4);
  return mesh;
}

TEST(Snap, TheBridgeIsNotTakenForTheRoadUnderIt) {
  const World world = WorldOf({RoadAndBridge()});
  EXPECT_TRUE(Near(world.Snap({0.3, 0.5, 0.4}, {}).value().position, {0.3, 0, 0.4}, 1e-5));
  EXPECT_TRUE(Near(world.Snap({0.3, 0.5, 0.4}, kTop).value().position, {0.3, 10, 0.4}, 1e-5));
  EXPECT_NEAR(world.Snap({0.3, 9.5, 0.4}, {}).value().position.y, 10, 1e-5);
  EXPECT_NEAR(world.Snap({0.3, 5, 0.4}, {}).value().position.y, 0, 1e-5);
  EXPECT_NEAR(world.Snap({0.3, -99999, 0.4}, {}).value().position.y, 0, 1e-5);
  EXPECT_NEAR(world.Snap({0.3, 99999, 0.4}, {}).value().position.y, 10, 1e-5);
}

TEST(Snap, KeepsToItsLayersAndDistance) {
  RayCounter rays = 0;
  const World world = WorldOf({RoadAndBridge()}, {"bridge"}, &rays);
  const SnapHit hit = world.Snap({0, 0.5, 0}, {.layers = LayerMask::Of(1)}).value();
  EXPECT_NEAR(hit.position.y, 10, 1e-5);
  EXPECT_EQ(hit.layer, 1);
  EXPECT_EQ(hit.object, 1U);
  EXPECT_TRUE(Near(hit.normal, kUp));
  EXPECT_EQ(rays, 2U);
  EXPECT_FALSE(world.Snap({0, 0.5, 0}, {.layers = LayerMask::Of(2)}));
  EXPECT_FALSE(world.Snap({0, 4, 0}, {.max_distance_m = 3}));
  EXPECT_NEAR(
      world.Snap({0, 2, 0}, {.mode = SnapMode::kTop, .max_distance_m = 3}).value().position.y, 0,
      1e-5);
}

TEST(Snap, NoRaySlipsBetweenTriangles) {
  constexpr int kCells = 40;
  Mesh mesh;
  AddGrid(mesh, "grid", {-20, 1.2345, -20}, kCells);
  const World world = WorldOf({mesh});
  for (int i = 0; i <= 2 * kCells; ++i) {
    for (int k = 0; k <= 2 * kCells; ++k) {
      const Vec3 expected{i * 0.5 - 20, 1.2345, k * 0.5 - 20};
      for (const double y : {0.0, 1.2345, 50.0}) {
        for (const SnapOptions& options : {SnapOptions{}, kTop}) {
          const std::optional<SnapHit> hit = world.Snap({expected.x, y, expected.z}, options);
          ASSERT_TRUE(hit && Near(hit->position, expected, 1e-4))
              << expected.x << ", " << y << ", " << expected.z;
        }
      }
    }
  }
  EXPECT_FALSE(world.Snap({20.01, 1, 0}, {}));
}

TEST(Snap, APointThatWouldAbortEmbreeMisses) {
  const World world = WorldOf({RoadAndBridge()});
  for (const SnapOptions& options : {SnapOptions{}, kTop}) {
    for (const double bad : {std::nan(""), kInfinity, -kInfinity}) {
      EXPECT_FALSE(world.Snap({bad, 0, 0}, options));
      EXPECT_FALSE(world.Snap({0, bad, 0}, options));
    }
    EXPECT_FALSE(world.Snap({0, 0, 1e19}, options));
    EXPECT_NEAR(world.Snap({0, 1e19, 0}, options).value().position.y, 10, 1e-5);
  }
}

std::optional<double> ScanEveryTriangle(const std::vector<Mesh>& meshes, const Vec3& point,
                                        SnapMode mode) {
  std::optional<double> best;
  for (const Mesh& mesh : meshes) {
    for (const auto& [a, b, c] : mesh.triangles) {
      const std::optional<double> y =
          HeightOfTriangle(mesh.Vertex(a), mesh.Vertex(b), mesh.Vertex(c), point.x, point.z);
      if (y &&
          (!best || (mode == SnapMode::kTop ? *y > *best
                                            : std::abs(*y - point.y) < std::abs(*best - point.y))))
        best = y;
    }
  }
  return best;
}

TEST(Snap, AgreesWithAScanOverSeveralMeshesFarFromTheOrigin) {
  Random random(7);
  const Vec3 origin{800'000, 2048, -512'000};
  std::vector<Mesh> meshes(3, Mesh{origin});
  for (Mesh& mesh : meshes) {
    for (int sheet = 0; sheet < 2; ++sheet) {
      AddGrid(mesh, "sheet", random.Within(6), 12,
              [&](double /*x*/, double /*z*/) { return random.Between(-1, 1); });
    }
  }
  const World world = WorldOf(meshes);
  std::vector<Vec3> points(1500);
  for (Vec3& point : points) point = origin + Vec3{6, 0, 6} + random.Within(12);
  for (const SnapOptions& options : {SnapOptions{}, kTop}) {
    std::vector<std::optional<SnapHit>> hits(points.size());
    world.Snap(points, options, hits);
    for (size_t i = 0; i < points.size(); ++i) {
      const std::optional<double> expected = ScanEveryTriangle(meshes, points[i], options.mode);
      ASSERT_EQ(hits[i].has_value(), expected.has_value()) << i;
      ASSERT_NEAR(hits[i] ? hits[i]->position.y : 0, expected.value_or(0), 1e-4) << i;
    }
  }
}

}  // namespace
}  // namespace trackd
