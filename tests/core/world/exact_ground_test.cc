#include "core/world/exact_ground.h"

#include <gtest/gtest.h>

#include "tests/support/checks.h"
#include "tests/support/ribbons.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TriangleGround GroundOfPatches(const World& world) {
  std::vector<GroundPatch> patches;
  PatchesOf(world)([&](const GroundPatch& patch) { patches.insert(patches.begin(), patch); });
  return TriangleGround(std::move(patches));
}

// Embree is the judge of where a snap lands, and the two exact grounds must agree to the bit.
TEST(ExactGround, LandsWhereEmbreeDoesAndWhereAGameDoes) {
  Random random(3);
  Mesh hills;
  AddGrid(hills, "hills", {-20, 0, -20}, 40,
          [](double x, double z) { return std::sin(x / 3) * std::cos(z / 5); });
  Mesh bridge;
  AddRibbon(
      bridge,
      PointsOf(30, 6.28,
               [](double a) { return Vec3{12 * std::cos(a), 4 + std::sin(a), 12 * std::sin(a)}; }),
      {.is_messy = true});
  const World world = WorldOf({hills, bridge}, {"road"});
  const ExactGround exact(world);
  const TriangleGround shipped = GroundOfPatches(world);
  int hits = 0;
  for (int i = 0; i < 4000; ++i) {
    Vec3 point = random.Within(22);
    point.y /= 3;
    // On the edges and corners that triangles share.
    if (i % 4 == 0)
      point = {std::round(point.x), point.y, i % 8 == 0 ? std::round(point.z) : point.z};
    const SnapOptions options{i % 3 == 0 ? LayerMask::Of(1) : LayerMask::All(),
                              i % 5 == 0 ? SnapMode::kTop : SnapMode::kNearest,
                              i % 2 == 0 ? 2 : kInfinity};
    const std::optional<SnapHit> judged = world.Snap(point, options);
    const std::optional<SnapHit> ours = exact.Snap(point, options);
    const std::optional<SnapHit> games = shipped.Snap(point, options);
    ASSERT_EQ(ours.has_value(), judged.has_value()) << i;
    ASSERT_EQ(games.has_value(), judged.has_value()) << i;
    if (!judged) continue;
    ++hits;
    ASSERT_TRUE(Near(ours->position, judged->position, 1e-4)) << i;
    ASSERT_EQ(ours->layer, judged->layer) << i;
    ASSERT_EQ(games->position, ours->position) << i;
    ASSERT_EQ(games->normal, ours->normal) << i;
  }
  EXPECT_GT(hits, 1500);
}

TEST(ExactGround, BridgesACrackOfUnderAMillimetre) {
  Mesh mesh;
  AddGrid(mesh, "near", {0, 0, 0}, 1);
  const ExactGround ground(WorldOf({mesh}));
  EXPECT_TRUE(ground.Snap({1.0009, 1, 0.5}, {}));
  EXPECT_FALSE(ground.Snap({1.0011, 1, 0.5}, {}));
  EXPECT_FALSE(ground.Snap({std::nan(""), 1, 0.5}, {}));
}

}  // namespace
}  // namespace trackd
