#include "core/race/spawn_poses.h"

#include "core/road/locate/hint.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/road_frame.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

struct Scene {
  explicit Scene(Track track, const std::vector<Mesh>& meshes = {}, bool reversed = false)
      : pose(track.pose()),
        road(std::move(track)),
        route_view(Must(RouteView::Along(road, {.reversed = reversed}))),
        world(WorldOf(meshes)) {}

  Site site() const { return {route_view, pose, vehicle, world, {.max_distance_m = 2}}; }

  Pose pose;
  Road road;
  RouteView route_view;
  World world;
  Vehicle vehicle = Must(FindVehicle("gt"));
};

Track ShortStraight() { return OpenTrack({{0, 0, 0}, {0, 0, 100}}); }

// Ground for z = 0 to 100, but for 40 to 60, where it is far below.
Mesh GroundWithAGap() {
  Mesh mesh;
  AddGrid(mesh, "before", {-20, 0.25, 0}, 40);
  AddGrid(mesh, "after", {-20, 0.25, 60}, 40);
  AddGrid(mesh, "valley", {-20, -30, 30}, 40);
  return mesh;
}

TEST(Respawn, AndTheGridKeepClearOfHoles) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 20}, {0, 0, 21}, {0, 0, 100}});
  const Zone hole{
      track.NewZoneId(), "", Zone::Kind::kHole, InterfaceId{2}, InterfaceId{3}, 0.2, 0.6};
  track.WriteZones({&hole, 1});
  const Scene scene(track);
  const double half_m = scene.vehicle.length_m / 2;
  EXPECT_NEAR(Must(FindRespawn(scene.site(), {0, -9, 20.5}, 0, 0)).pose.position.z,
              20 - half_m - 0.5, 0.5);
  for (const SpawnPose& spot : Must(LayGrid(scene.site(), {.count = 16, .gap_m = 0.5})))
    EXPECT_TRUE(spot.pose.position.x > 0 || std::abs(spot.pose.position.z - 20.5) > 0.5 + half_m);
}

TEST(Respawn, IsOnTheMeshBeforeAGapWithItsRunUp) {
  const Scene scene(ShortStraight(), {GroundWithAGap()});
  for (const double run_up_m : {0, 20}) {
    const SpawnPose spot = Must(FindRespawn(scene.site(), {3, -25, 50}, 0, run_up_m));
    EXPECT_TRUE(spot.on_mesh);
    EXPECT_NEAR(spot.pose.position.z, 37.5 - run_up_m, 2.5);
    EXPECT_NEAR(spot.pose.position.y, 0.25, 1e-6);
    EXPECT_TRUE(Near(Rotate(spot.pose.rotation, kLook), kLook));
  }
  const SpawnPose back =
      Must(FindRespawn(Scene(ShortStraight(), {GroundWithAGap()}, true).site(), {0, 0, 50}, 0, 0));
  EXPECT_NEAR(back.pose.position.z, 62.5, 2.5);
  EXPECT_TRUE(Near(Rotate(back.pose.rotation, kLook), -kLook));
}

TEST(Respawn, LooksAheadWhenThereIsNothingBehindAndElseSaysWhy) {
  const Scene scene(ShortStraight(), {GroundWithAGap()});
  EXPECT_NEAR(Must(FindRespawn(scene.site(), {0, 0, -9}, 0, 10)).pose.position.z, 2.5, 0.5);
  EXPECT_TRUE(
      FailsWith(FindRespawn(scene.site(), {0, 0, 50}, 0, 45), reason::kNoRoom, "45 m of run-up"));
}

TEST(Respawn, PutsACarThatFellFromABridgeBackOnIt) {
  const Scene scene(
      OpenTrack({{0, 0, -100}, {0, 0, 100}, {-100, 20, 100}, {-100, 20, 0}, {100, 20, 0}}));
  EXPECT_EQ(Must(FindRespawn(scene.site(), {}, 0, 0)).pose.position.y, 0);
  const SpawnPose spot = Must(FindRespawn(scene.site(), {}, HintFor(scene.road, 3), 0));
  EXPECT_TRUE(Near(spot.pose.position, {0, 20, 0}));
  EXPECT_FALSE(spot.on_mesh);
}

TEST(Grid, PassesOverAGapAndTakesTheMeshsTilt) {
  const Scene scene(ShortStraight(), {GroundWithAGap()});
  const std::vector<SpawnPose> spots = Must(LayGrid(scene.site(), {.count = 12}));
  EXPECT_GT(spots[0].pose.position.z, 60);
  for (const SpawnPose& spot : spots) EXPECT_GE(std::abs(spot.pose.position.z - 50), 12.25);
  EXPECT_TRUE(FailsWith(LayGrid(scene.site(), {.count = 40}), reason::kNoRoom, "has room for 16"));

  Mesh banked;
  AddGrid(banked, "bank", {-20, 0, 0}, 40, [](double x, double /*z*/) { return x / 4; });
  const SpawnPose spot = Must(LayGrid(Scene(ShortStraight(), {banked}).site(), {.count = 1}))[0];
  EXPECT_NEAR(spot.pose.position.y, spot.pose.position.x / 4, 1e-5);
  EXPECT_TRUE(Near(Rotate(spot.pose.rotation, kUp), DirectionOr({-1, 4, 0}, {}), 1e-5));
}

TEST(Grid, ANarrowRoadGetsOneFile) {
  const Scene scene(OpenTrack({{0, 0, 0}, {0, 0, 100}}, 4));
  for (const SpawnPose& spot : Must(LayGrid(scene.site(), {.count = 5, .columns = 3})))
    EXPECT_EQ(spot.pose.position.x, 0);
}

TEST(Grid, StandsInOrderBehindTheLineBetweenTheWallsAndNoTwoCarsOverlap) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Scene scene(AwkwardTrack(random, seed), {}, seed % 4 >= 2);
    const double lap_m = scene.road.paths()[0].length_m;
    const std::vector<SpawnPose> spots =
        Must(LayGrid(scene.site(), {10, 1 + static_cast<std::uint32_t>(seed % 3), 0.5}));
    double last_m = 0;
    for (const SpawnPose& spot : spots) {
      const double station_m = scene.road.StationAt(spot.place);
      const double behind_m = scene.route_view.reversed() ? station_m : lap_m - station_m;
      ASSERT_GT(behind_m, std::exchange(last_m, behind_m));
      ASSERT_LT(behind_m, lap_m / 2);
      for (const Vec3& corner : {Vec3{1, 0, 2.25}, {-1, 0, 2.25}, {1, 0, -2.25}, {-1, 0, -2.25}}) {
        const Vec3 point = spot.pose.ToWorld(corner);
        bool covered = false;
        for (StepIndex step = 0; step < scene.road.steps().size() && !covered; ++step)
          covered = scene.road.Covers(step, kUp, point);
        ASSERT_TRUE(covered) << seed;
        for (const SpawnPose& other : spots) {
          const Vec3 local = other.pose.ToLocal(point);
          ASSERT_TRUE(&other == &spot || std::abs(local.x) > 1 || std::abs(local.z) > 2.25) << seed;
        }
      }
    }
  }
}

TEST(PoseAt, IsWhereLocatingFindsItAgain) {
  Random random(6);
  Track track = RandomTrack(random);
  track.SetPose({{5, -3, 70}, LookAlong({1, 0.1, 1})});
  for (const bool reversed : {false, true}) {
    const Scene scene(track, {}, reversed);
    for (int tried = 0; tried < 300; ++tried) {
      const Place place{static_cast<StepIndex>(random.Below(scene.road.steps().size())), 0.5};
      const double station_m = scene.road.StationAt(place);
      const double lateral_m = random.Between(-2, 2);
      const SpawnPose spot =
          Must(PoseAt(scene.site(), {scene.road.PathAt(place).id, station_m, lateral_m}));
      ASSERT_EQ(spot.place.step, place.step);
      const Vec3 point = scene.pose.ToLocal(spot.pose.position);
      const Place found = SlideAlong(scene.route_view, place.step, point);
      if (found.step != place.step) continue;  // The inside of a sharp bend is nearer to the next.
      const RoadFrame frame = RoadFrameAt(scene.route_view, found, point);
      EXPECT_NEAR(scene.road.StationAt(found), station_m, 1e-6);
      EXPECT_NEAR(frame.lateral_m, lateral_m, 1e-6);
      EXPECT_TRUE(Near(Rotate(spot.pose.rotation, kLook),
                       Rotate(scene.pose.rotation, reversed ? -frame.direction : frame.direction),
                       1e-6));
    }
  }
}

TEST(PoseAt, WrapsRoundALoopLiesOnTheMeshAndRefusesWhatIsNotThere) {
  const Scene square(SquareTrack());
  EXPECT_TRUE(Near(Must(PoseAt(square.site(), {kNoPath, -350, 20})).pose.position, {20, 0, 50}));
  Mesh slope;
  AddGrid(slope, "slope", {-10, 0, 0}, 20, [](double /*x*/, double z) { return z / 10; });
  const Scene scene(ShortStraight(), {slope});
  const SpawnPose spot = Must(PoseAt(scene.site(), {kNoPath, 10.5, 1.25}));
  EXPECT_TRUE(spot.on_mesh);
  EXPECT_TRUE(Near(spot.pose.position, {1.25, 1.05, 10.5}, 1e-4));
  EXPECT_TRUE(Near(Rotate(spot.pose.rotation, kLook), DirectionOr({0, 1, 10}, {}), 1e-4));
  EXPECT_FALSE(Must(PoseAt(scene.site(), {kNoPath, 100})).on_mesh);
  EXPECT_TRUE(FailsWith(PoseAt(scene.site(), {kNoPath, 101}), reason::kInvalidValue, "to 100"));
  EXPECT_TRUE(FailsWith(PoseAt(scene.site(), {PathId{9}}), reason::kUnknownPath));
  EXPECT_TRUE(
      FailsWith(PoseAt(square.site(), {kNoPath, kInfinity}), reason::kInvalidValue, "station_m"));
  EXPECT_TRUE(FailsWith(PoseAt(square.site(), {kNoPath, 0, std::nan("")}), reason::kInvalidValue,
                        "lateral_m"));
}

}  // namespace
}  // namespace trackd
