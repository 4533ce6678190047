#include <numbers>
#include <thread>

#include "core/road/queries/guide.h"
#include "core/road/queries/wall_quads.h"
#include "core/world/cast.h"
#include "core/world/scan.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

std::optional<Hit> Look(const Guide& guide, const Vec3& from, const Vec3& direction,
                        double range_m = 1000) {
  const std::vector<Hit> hits =
      Must(Cast({.walls = Must(guide.walls(Walls::BuildShared))},
                {.origin = from, .direction = direction, .range_m = range_m}));
  return hits.empty() ? std::nullopt : std::optional(hits[0]);
}

// -1 for a miss.
double RangeM(const Guide& guide, const Vec3& from, const Vec3& direction) {
  const std::optional<Hit> hit = Look(guide, from, direction);
  return hit ? hit->distance_m : -1;
}

// A road along Z, and one along X at this height.
Track CrossedRoads(double height_m) {
  Track track = OpenTrack({{0, 0, -50}, {0, 0, 50}});
  AddPath(track, {}, {{-50, height_m, 0}, {50, height_m, 0}});
  return track;
}

// On a level track: whether a line from it along +X crosses some step's outline an odd number of
// times.
bool OnRoad(const Road& road, const Vec3& point) {
  for (StepIndex step = 0; step < road.steps().size(); ++step) {
    const std::array<Vec3, 4> corners = road.Corners(step);
    bool inside = false;
    Vec3 from = corners.back();
    for (const Vec3& to : corners) {
      if ((from.z > point.z) != (to.z > point.z) &&
          Lerp(from, to, (point.z - from.z) / (to.z - from.z)).x > point.x) {
        inside = !inside;
      }
      from = to;
    }
    if (inside) return true;
  }
  return false;
}

// On a level, closed track: no beam gets out, and no wall is in the way of the line of middles.
void ExpectTightAndClear(const Guide& guide, Random& random) {
  const Road& road = guide.road();
  const CastScene scene{.walls = Must(guide.walls(Walls::BuildShared))};
  std::vector<float> ranges(360);
  for (StepIndex step = 0; step < road.steps().size(); ++step) {
    const Vec3 from = road.MiddleAt({step, 0}) + kUp * 0.1;
    const Vec3 along = road.MiddleAt({step, 1}) - road.MiddleAt({step, 0});
    if (along == Vec3{}) continue;
    ASSERT_FALSE(Look(guide, from, along, Length(along))) << "step " << step;
    Must(Scan(scene, {from, AboutAxis(kUp, random.Between(0, 1))}, {360, kTurn, 1e4}, ranges));
    ASSERT_LT(std::ranges::max(ranges), 1e4) << "step " << step;
  }
}

TEST(Walls, StandOnBothSidesAndScaleWithTheRoad) {
  for (const auto& [width_m, height_m] : {std::pair(1.0, 0.5), {6, 2}, {15, 3}}) {
    const Guide guide(OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}}, width_m));
    for (const double y : {-0.09 * height_m, 0.0, 0.99 * height_m}) {
      EXPECT_NEAR(RangeM(guide, {0.25, y, 10}, kRight), width_m / 2 - 0.25, 1e-6);
      EXPECT_NEAR(RangeM(guide, {0.25, y, 10}, -kRight), width_m / 2 + 0.25, 1e-6);
    }
    EXPECT_FALSE(Look(guide, {0, 1.01 * height_m, 5}, kRight));
    EXPECT_FALSE(Look(guide, {0, -0.11 * height_m, 5}, kRight));
    EXPECT_FALSE(Look(guide, {0, 0.1, 5}, kLook));
    EXPECT_EQ(Look(guide, {0, 0, 5}, kRight).value().wall, (WallId{1, true}));
    EXPECT_EQ(Look(guide, {0, 0, 5}, -kRight).value().wall, (WallId{1, false}));
  }
}

TEST(Walls, StandBehindTheKerbAndTheRunOff) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}});
  Alter(track, 2, [](Interface& one) { one.SetEdges({Edge{1}, Edge{2, 0.9, 8}}); });
  const Guide guide(track);
  EXPECT_NEAR(RangeM(guide, {0, 0.5, 10}, -kRight), 5 + 1, 1e-5);
  EXPECT_NEAR(RangeM(guide, {0, 0.5, 10}, kRight), 5 + 2 + 8, 1e-5);
  EXPECT_NEAR(RangeM(guide, {0, 0.5, 5}, kRight), 5 + (2 + 8) / 2.0, 1e-5);
}

TEST(Walls, LeaveNoGapWhereRunOffFoldsOrOverlaps) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    Track track = Flattened(AwkwardTrack(random, seed));
    for (std::uint64_t id = 1; id <= track.interfaces().size(); ++id) {
      Alter(track, id, [&](Interface& one) {
        one.SetEdges({Edge{random.Between(0, 2)}, Edge{1, 0.9, random.Between(0, 20)}});
      });
    }
    ExpectTightAndClear(Guide(track), random);
  }
}

TEST(Walls, LeanWithTheBanking) {
  const Guide guide(BankedCircle(360, 50, 0.5));
  const Interface& iface = *guide.road().sections()[7].iface;
  EXPECT_NEAR(RangeM(guide, iface.position + iface.up() * 2, iface.right()), 5, 1e-4);
}

TEST(Walls, ALevelCrossingIsOpenAndItsCornersAreNot) {
  for (const double height_m : {0.0, 0.2}) {
    const Guide guide(CrossedRoads(height_m));
    for (const double aside_m : {-4.99, 0.0, 4.99}) {
      EXPECT_FALSE(Look(guide, {aside_m, 0.5, -40}, kLook));
      EXPECT_FALSE(Look(guide, {-40, 0.5, aside_m}, kRight));
    }
    EXPECT_NEAR(RangeM(guide, {0, 0.5, 0}, {1, 0, 1}), 5 * std::numbers::sqrt2, 1e-6);
    EXPECT_NEAR(RangeM(guide, {0, 0.5, 5.01}, kRight), 5, 1e-6);
  }
}

TEST(Walls, BothRoadsKeepTheirsAtABridgeAndNoneComesThroughIt) {
  for (const double height_m : {2.0, 6.0}) {
    const Guide guide(CrossedRoads(height_m));
    EXPECT_NEAR(RangeM(guide, {0, 1, 0}, kRight), 5, 1e-6);
    EXPECT_NEAR(RangeM(guide, {0, height_m + 1, 0}, kLook), 5, 1e-6);
    EXPECT_NEAR(RangeM(guide, {0, 2.9, 20}, kRight), 5, 1e-6);
    EXPECT_FALSE(Look(guide, {0, 1, -40}, kLook));
    EXPECT_FALSE(Look(guide, {-40, height_m, 0}, kRight));
  }
}

TEST(Walls, ThoseThatCoincideStandUnlessRoadIsOnBothSides) {
  for (const double x : {0.0, 10.0}) {
    Track track = OpenTrack({{0, 0, 0}, {0, 0, 50}});
    AddPath(track, {}, {{x, 0, 0}, {x, 0, 50}});
    EXPECT_NEAR(RangeM(Guide(track), {0, 1, 20}, kRight), x + 5, 1e-6);
  }
}

TEST(Walls, BranchesAndFoldsLeaveNoGapAndNoObstacle) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    ExpectTightAndClear(Guide(Flattened(AwkwardTrack(random, seed))), random);
  }
}

TEST(Walls, RaysEndWhereTheRoadDoes) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    Random random(seed);
    const Guide guide(Flattened(AwkwardTrack(random, seed)));
    const Road& road = guide.road();
    for (int i = 0; i < 60; ++i) {
      SCOPED_TRACE(fmt::format("seed {}, ray {}", seed, i));
      const auto step = static_cast<StepIndex>(random.Below(road.steps().size()));
      const Vec3 from = road.MiddleAt({step, random.Between(0, 1)});
      const Vec3 look = Rotate(AboutAxis(kUp, random.Between(0, kTurn)), kLook);
      const Hit hit = Look(guide, from, look).value();
      EXPECT_FALSE(OnRoad(road, hit.point - hit.normal * 1e-4));
      for (int k = 1; k < 10; ++k) EXPECT_TRUE(OnRoad(road, Lerp(from, hit.point, k / 10.0)));
    }
  }
}

TEST(Walls, HillsAndBankingLeaveTheWayClear) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    Random random(seed);
    const Guide guide(AwkwardTrack(random, seed));
    const Road& road = guide.road();
    for (StepIndex step = 0; step < road.steps().size(); ++step) {
      const Vec3 along = road.MiddleAt({step, 1}) - road.MiddleAt({step, 0});
      if (along == Vec3{}) continue;
      ASSERT_FALSE(Look(guide, road.MiddleAt({step, 0}) + kUp * 0.2, along, Length(along)))
          << "seed " << seed << ", step " << step;
    }
  }
}

TEST(Walls, RealCircuitsHaveNoGapAndNoObstacle) {
  SKIP_WITHOUT_REAL_DATA();
  Random random(1);
  int circuits = 0;
  for (const char* folder : {"tum/tracks", "f1tenth"}) {
    for (const std::filesystem::path& file : FilesIn(RealData(folder), {".csv"})) {
      if (file.string().find("raceline") != std::string::npos) continue;
      SCOPED_TRACE(file);
      ExpectTightAndClear(Guide(Read(ReadFile(file))), random);
      ++circuits;
    }
  }
  EXPECT_GT(circuits, 0);
}

TEST(Walls, AreBuiltOnceForAllThreads) {
  const Guide guide(SquareTrack());
  std::array<const Walls*, 4> seen{};
  {
    std::array<std::jthread, 4> threads;
    for (size_t i = 0; i < threads.size(); ++i)
      threads[i] = std::jthread([&, i] { seen[i] = Must(guide.walls(Walls::BuildShared)); });
  }
  EXPECT_EQ(std::ranges::count(seen, Must(guide.walls(Walls::BuildShared))), seen.size());
  EXPECT_NE(seen[0]->scene(), nullptr);
}

TEST(Walls, ATrackWithoutLengthHasNone) {
  for (const Track& track : {Track(), OpenTrack({{1, 2, 3}}), OpenTrack({{1, 2, 3}, {1, 2, 3}})}) {
    const Guide guide(track);
    EXPECT_EQ(Must(guide.walls(Walls::BuildShared))->scene(), nullptr);
    EXPECT_FALSE(Look(guide, {1, 2, 3}, kRight));
  }
}

TEST(Walls, TooMuchOverlapIsAnError) {
  const Road road(SquareTrack());
  EXPECT_TRUE(FailsWith(WallQuads(road, 3), reason::kLimitExceeded, "skip_walls"));
}

}  // namespace
}  // namespace trackd
