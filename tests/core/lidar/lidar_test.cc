#include "core/lidar/lidar.h"

#include <gtest/gtest.h>

#include <numbers>

#include "core/road/queries/wall_quads.h"
#include "core/world/scan.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr double kWholeRad = 2 * std::numbers::pi;

Footprint CarFacing(const Vec3& position, double heading_rad) {
  return {position, {std::sin(heading_rad), 0, std::cos(heading_rad)}, kUp, 4, 2};
}

std::vector<float> RangesOf(const LidarOptions& options, const WallPlan& walls,
                            const std::vector<Footprint>& cars) {
  std::vector<LidarTarget> targets;
  targets.reserve(cars.size());
  for (const Footprint& car : cars)
    targets.push_back({car, walls.LevelOf(car.position, car.position)});
  std::vector<float> ranges_m(options.beams);
  Must(Lidar::Create(options)).Scan(walls, targets, 0, ranges_m);
  return ranges_m;
}

// What the server's scan gives, by casting rays at the walls and at a box for each other car.
std::vector<float> RayTracedRanges(const LidarOptions& options, const Walls& walls,
                                   const std::vector<Footprint>& cars) {
  std::vector<Body> boxes;
  for (size_t i = 1; i < cars.size(); ++i) {
    const Collider box{.shape = Collider::Shape::kBox, .size_m = {2, 1, 4}};
    boxes.push_back({BodyId{i}, 0, {cars[i].position, LookAlong(cars[i].forward)}, {box}});
  }
  const BodySet bodies(boxes);
  std::vector<float> ranges_m(options.beams);
  Must(Scan({.walls = &walls, .bodies = &bodies},
            {cars[0].position + kUp * 0.1, LookAlong(cars[0].forward)},
            {options.beams, options.arc_rad, options.range_m}, ranges_m));
  return ranges_m;
}

TEST(Lidar, GivesWhatRaysGiveOnLevelTracks) {
  size_t beams = 0;
  size_t hits = 0;
  size_t different = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const Road road(Flattened(AwkwardTrack(random, seed)));
    const WallPlan plan = Must(WallPlan::Build(road));
    const Walls walls = Must(Walls::Build(Must(WallQuads(road))));
    for (const LidarOptions& options :
         {LidarOptions{1080, 0.75 * kWholeRad, 100}, LidarOptions{357, kWholeRad, 30},
          LidarOptions{2, 1, 5000}, LidarOptions{1, 1, 200}}) {
      const Place place{static_cast<StepIndex>(random.Below(road.steps().size())), 0.5};
      std::vector cars{CarFacing(SomewhereOn(road, place, random), random.Between(0, 7))};
      while (cars.size() < 6) {
        if (const Vec3 offset = Horizontal(random.Within(20)); Length(offset) > 3)
          cars.push_back(CarFacing(cars[0].position + offset, random.Between(0, 7)));
      }
      const std::vector<float> ours = RangesOf(options, plan, cars);
      const std::vector<float> theirs = RayTracedRanges(options, walls, cars);
      for (size_t i = 0; i < ours.size(); ++i, ++beams) {
        hits += theirs[i] < options.range_m ? 1 : 0;
        different += std::abs(ours[i] - theirs[i]) <= 0.001 + (0.001 * theirs[i]) ? 0 : 1;
      }
    }
  }
  EXPECT_GT(hits, beams / 2);
  // The rays are in single precision, so one that grazes a corner may pass on its other side.
  EXPECT_LE(different, beams / 10'000) << "of " << beams;
}

TEST(Lidar, LetsNoBeamThroughACorner) {
  // From the middle of a ring of 360 steps, every beam of 360 aims at a corner of the inner wall.
  const Road road(BankedCircle(360, 100, 0));
  const WallPlan plan = Must(WallPlan::Build(road));
  double inner_m = kInfinity;
  for (const WallPlan::Segment& segment : plan.segments())
    inner_m = std::min(inner_m, Length(segment.from));
  for (int degrees = 0; degrees < 360; degrees += 15) {
    for (const float range_m :
         RangesOf({360, kWholeRad, 1000}, plan, {CarFacing({}, degrees * kWholeRad / 360)}))
      ASSERT_NEAR(range_m, inner_m, 1e-4) << degrees;
  }
}

TEST(Lidar, FollowsTheRoadOverAHill) {
  std::vector<Vec3> level;
  std::vector<Vec3> hilly;
  for (int i = 0; i < 100; ++i) {
    level.push_back({0, 0, 4.0 * i});
    hilly.push_back({0, 8 * std::sin(i / 8.0), 4.0 * i});
  }
  const LidarOptions options{1080, kWholeRad, 150};
  const auto ranges_on = [&](const std::vector<Vec3>& points) {
    return RangesOf(options, Must(WallPlan::Build(Road(OpenTrack(points)))),
                    {CarFacing(points[50], 0), CarFacing(points[65], 0)});
  };
  const std::vector<float> expected = ranges_on(level);
  const std::vector<float> found = ranges_on(hilly);
  EXPECT_NEAR(expected[540], 60 - 2, 1e-4);
  EXPECT_NEAR(expected[270], 5, 1e-4);
  for (size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], 1e-3) << i;
}

TEST(Lidar, SeesOnlyItsOwnLevelAtABridge) {
  Track track = OpenTrack({{0, 0, -100}, {0, 0, 100}});
  AddPath(track, {}, {{-100, 0, 0}, {-20, 6, 0}, {20, 6, 0}, {100, 0, 0}});
  const WallPlan plan = Must(WallPlan::Build(Road(track)));
  const Footprint on_top = CarFacing({0, 6, 0}, kWholeRad / 4);
  const Footprint beneath = CarFacing({0, 0, 0}, 0);
  // The first beam meets its own road's wall where the other road crosses: 5 m aside, 50 m ahead.
  const LidarOptions options{3, 2 * std::atan2(5, 50), 80};

  const std::vector<float> low = RangesOf(options, plan, {CarFacing({0, 0, -50}, 0), on_top});
  EXPECT_NEAR(low[0], std::hypot(5, 50), 1e-3);
  EXPECT_EQ(low[1], 80);

  Footprint climbing = CarFacing({-50, 3.75, 0}, kWholeRad / 4);
  climbing.forward = DirectionOr({80, 6, 0}, {});
  climbing.up = DirectionOr({-6, 80, 0}, {});
  const std::vector<float> high = RangesOf(options, plan, {climbing, beneath});
  EXPECT_NEAR(high[0], std::hypot(5, 50), 1e-3);
  EXPECT_EQ(high[1], 80);
  EXPECT_NEAR(RangesOf(options, plan, {climbing, on_top})[1], 48, 1e-3);
}

TEST(Lidar, RefusesOptionsThatAreOutOfRange) {
  EXPECT_TRUE(FailsWith(Lidar::Create({0, 1, 1}), reason::kInvalidValue, "beams"));
  EXPECT_TRUE(FailsWith(Lidar::Create({9, 7, 1}), reason::kInvalidValue, "arc_rad"));
  EXPECT_TRUE(FailsWith(Lidar::Create({9, 1, std::nan("")}), reason::kInvalidValue, "range_m"));
}

TEST(Footprint, TouchesOnlyWhatItOverlaps) {
  const Footprint car = CarFacing({}, 0);
  const auto touches = [&](const Vec3& position, double heading_rad) {
    const Footprint other = CarFacing(position, heading_rad);
    EXPECT_EQ(Touch(car, other), Touch(other, car));
    return Touch(car, other);
  };
  EXPECT_TRUE(touches({1.99, 0, 3.99}, 0));
  EXPECT_FALSE(touches({2.01, 0, 0}, 0));
  EXPECT_FALSE(touches({0, 0, 4.01}, 0));
  EXPECT_FALSE(touches({0, 3, 0}, 0));
  // Turned by 45 degrees, with its tail to the corner (1, 2). The tail is 2 m behind its middle.
  const Vec3 diagonal = DirectionOr({1, 0, 1}, {});
  EXPECT_TRUE(touches(Vec3{1, 0, 2} + diagonal * 1.99, kWholeRad / 8));
  EXPECT_FALSE(touches(Vec3{1, 0, 2} + diagonal * 2.01, kWholeRad / 8));
}

}  // namespace
}  // namespace trackd
