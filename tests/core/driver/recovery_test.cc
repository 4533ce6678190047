// Recovery, judged with trackbot's tyre car, which shares no model with it.
#include <gtest/gtest.h>

#include "tests/core/driver/recovery_trials.h"

namespace trackd {
namespace {

struct RejoinCase {
  std::string name;
  Vehicle vehicle;
  double road_m = 0;
  double runoff_m = 0;
  bool barriers = false;
};

void PrintTo(const RejoinCase& given, std::ostream* out) { *out << given.name; }

std::vector<RejoinCase> RejoinCases() {
  const Vehicle gt = *FindVehicle("gt");
  const Vehicle tenth = *FindVehicle("f1tenth");
  return {{"Gt", gt, 12},
          {"GtOnGrass", gt, 12, 7, true},
          {"GtBetweenWalls", gt, 7, 0, true},
          {"Tenth", tenth, 2},
          {"TenthBetweenWalls", tenth, 1, 0, true},
          {"KartBetweenWalls", *FindVehicle("kart"), 3.5, 0, true},
          {"Truck", TrialTruck(), 14},
          {"TruckBetweenWalls", TrialTruck(), 14, 0, true}};
}

class Rejoining : public testing::TestWithParam<RejoinCase> {};

TEST_P(Rejoining, From200SpinsAndPoses98PercentTakeUnder15Seconds) {
  const RejoinCase& given = GetParam();
  const TrialRoad road = TrialLoop(given.vehicle, given.road_m, given.runoff_m);
  std::vector<int> late_seeds;
  int recovered = 0;
  for (int seed = 0; seed < 200; ++seed) {
    LapRig rig(road.track, {.profile = {given.vehicle},
                            .chassis = {.barriers = given.barriers},
                            .sends_wheel_speeds = seed % 4 < 2});
    Upset(rig, road, given.barriers, seed);
    if (SecondsToRejoin(rig, road) > 15) late_seeds.push_back(seed);
    ASSERT_EQ(rig.result().bad_controls, 0) << seed;
    recovered += rig.result().recoveries > 0 ? 1 : 0;
  }
  EXPECT_LE(late_seeds.size(), 4U) << testing::PrintToString(late_seeds);
  EXPECT_GT(recovered, 130) << "too few of the upsets were beyond the driver";
}

INSTANTIATE_TEST_SUITE_P(Recovery, Rejoining, testing::ValuesIn(RejoinCases()),
                         testing::PrintToStringParamName());

// A level straight up the z axis, from 0 to 600 m.
TrialRoad RecoveryStraight(double width_m) {
  std::vector<Vec3> middles;
  for (int z = 0; z <= 600; z += 10) middles.push_back({0, 0, static_cast<double>(z)});
  return {.width_m = width_m, .middles = middles, .track = OpenTrack(middles, width_m)};
}

// Stops the car dead wherever one of its corners would be `solid`, which the driver is not told.
std::function<void()> StopAt(LapRig& rig, const std::function<bool(const Vec3&)>& solid) {
  return [&rig, solid, position = rig.car().position(), forward = rig.car().forward()]() mutable {
    TyreCar& car = rig.car();
    const Vec3 ahead = car.forward() * (car.vehicle().length_m / 2);
    const Vec3 right = Cross(kUp, car.forward()) * (car.vehicle().width_m / 2);
    const std::array corners{ahead + right, ahead - right, -ahead + right, -ahead - right, ahead};
    if (std::ranges::any_of(corners, [&](const Vec3& at) { return solid(car.position() + at); }))
      car.Place(rig.terrain(), position, forward);
    position = car.position();
    forward = car.forward();
  };
}

TEST(Recovery, TurnsRoundWithinTheEdgesOfARoadThatHasRoomForIt) {
  const TrialRoad road = RecoveryStraight(9);
  LapRig rig(road.track, {});
  rig.car().Place(rig.terrain(), {-2, 0, 300}, -kLook);
  bool reversed = false;
  EXPECT_LT(SecondsToRejoin(rig, road, 15, [&] { reversed |= rig.answers().controls.reverse; }),
            10);
  EXPECT_TRUE(reversed);
  EXPECT_EQ(rig.result().off_track_ticks, 0);
}

TEST(Recovery, CrossesTheEdgesOfARoadThatIsNarrowerThanTheCarIsLong) {
  const TrialRoad road = RecoveryStraight(4);
  LapRig rig(road.track, {});
  rig.car().Place(rig.terrain(), {0, 0, 300}, -kLook);
  EXPECT_LT(SecondsToRejoin(rig, road), 15);
}

TEST(Recovery, FeelsWallsThatStandNearerThanTheTrackSays) {
  TrialRoad road = RecoveryStraight(7);
  for (size_t id = 1; id <= road.middles.size(); ++id)
    Alter(road.track, id,
          [](Interface& at) { at.SetEdges({Edge{.runoff_m = 20}, Edge{.runoff_m = 20}}); });
  LapRig rig(road.track, {});
  rig.car().Place(rig.terrain(), {0, 0, 300}, -kLook);
  EXPECT_LT(SecondsToRejoin(rig, road, 20,
                            StopAt(rig, [](const Vec3& at) { return std::abs(at.x) > 3.6; })),
            20);
}

TEST(Recovery, BacksAwayFromAnObstacleOnTheRoadAndDrivesRoundIt) {
  const TrialRoad road = RecoveryStraight(12);
  // It reaches one wall or the other, so one of the two first tries is on the wrong side.
  for (const double side : {-1, 1}) {
    LapRig rig(road.track, {});
    const auto stop =
        StopAt(rig, [&](const Vec3& at) { return side * at.x > -1 && at.z > 40 && at.z < 44; });
    while (rig.now_s() < 40 && rig.car().position().z < 60) {
      rig.Tick();
      stop();
    }
    EXPECT_GE(rig.car().position().z, 60) << side << ": " << rig.Describe();
    EXPECT_EQ(rig.result().respawns, 0);
  }
}

TEST(Recovery, KeepsOutOfAHole) {
  // It takes the right half of the road, from z = 290 to 310, and the line passes on the left.
  TrialRoad road = RecoveryStraight(16);
  for (size_t id = 1; id <= road.middles.size(); ++id)
    Alter(road.track, id, [](Interface& at) { at.nodes[0].t = 0.2; });
  const Zone hole{.id = road.track.NewZoneId(),
                  .kind = Zone::Kind::kHole,
                  .first = InterfaceId{30},
                  .last = InterfaceId{32},
                  .from_t = 0.55,
                  .to_t = 1};
  road.track.WriteZones({&hole, 1});
  int late = 0;
  for (const Vec3& start :
       {Vec3{-3.5, 0, 300}, Vec3{-3, 0, 292}, Vec3{4, 0, 284}, Vec3{4, 0, 316}, Vec3{13, 0, 300}}) {
    for (const double angle_rad : {1.6, 2.4, 3.1, -2.4, -1.6}) {
      LapRig rig(road.track, {});
      rig.car().Place(rig.terrain(), start, TurnedRight(kLook, angle_rad));
      int ticks_in_hole = 0;
      const double seconds = SecondsToRejoin(rig, road, 25, [&] {
        const Vec3 at = rig.car().position();
        ticks_in_hole += at.x > 0.8 && at.x < 8 && at.z > 290 && at.z < 310 ? 1 : 0;
      });
      SCOPED_TRACE(fmt::format("from x = {}, z = {} at {} rad", start.x, start.z, angle_rad));
      late += seconds < 25 ? 0 : 1;
      EXPECT_EQ(ticks_in_hole, 0);
    }
  }
  EXPECT_LE(late, 1);  // A car that is hemmed in by the hole asks for a respawn.
}

TEST(Recovery, WaitsForWheelsThatTurnSlowly) {
  const Vehicle gt = *FindVehicle("gt");
  const TrialRoad road = TrialLoop(gt, 12, 0);
  for (int seed = 0; seed < 30; ++seed) {
    LapRig rig(road.track, {.chassis = {.steer_rate_rps = 0.5, .barriers = true}});
    Upset(rig, road, true, seed);
    EXPECT_LT(SecondsToRejoin(rig, road, 20), 20) << seed;
  }
}

TEST(Recovery, FollowsAReversedRoute) {
  const TrialRoad road = RecoveryStraight(10);
  LapRig rig(road.track, {.profile = {*FindVehicle("gt"), 0, {.reversed = true}}});
  rig.car().Place(rig.terrain(), {15, 0, 300}, kLook);
  while (rig.now_s() < 12) rig.Tick();
  EXPECT_TRUE(rig.car().ground().on_track);
  EXPECT_LT(rig.car().velocity().z, -10);
}

TEST(Recovery, ComesBackFromFarAwayWithoutARespawn) {
  const TrialRoad road = RecoveryStraight(10);
  LapRig rig(road.track, {});
  rig.car().Place(rig.terrain(), {400, 0, 200}, kRight);
  EXPECT_LT(SecondsToRejoin(rig, road, 60), 60);
}

TEST(Recovery, AsksForARespawnOnceNeitherGearMovesTheCar) {
  const TrialRoad road = RecoveryStraight(10);
  LapRig rig(road.track, {});
  std::array<bool, 2> pushed{};
  while (rig.now_s() < 30 && rig.result().respawns == 0) {
    rig.car().Place(rig.terrain(), {9, 0, 300}, kLook);
    rig.Tick();
    pushed[rig.answers().controls.reverse] |= rig.answers().controls.throttle == 1;
  }
  EXPECT_TRUE(pushed[0] && pushed[1]);
  EXPECT_GT(rig.now_s(), 4);
  EXPECT_LT(rig.now_s(), 12);
  EXPECT_LT(SecondsToRejoin(rig, road), 2);
}

TEST(Recovery, LeavesACarThatIsHeldOnTheGrid) {
  const TrialRoad road = RecoveryStraight(10);
  LapRig rig(road.track, {.noise = 1});
  while (rig.now_s() < 60) {
    rig.car().Place(rig.terrain(), {2.5, 0, 10}, kLook);
    rig.Tick();
  }
  EXPECT_LT(SecondsToRejoin(rig, road), 2);
  EXPECT_EQ(rig.result().recoveries + rig.result().respawns, 0);
}

TEST(Recovery, LeavesACarThatStandsAtAZeroLimit) {
  TrialRoad road = RecoveryStraight(10);
  Alter(road.track, 11, [](Interface& at) { at.nodes[0].max_speed_mps = 0; });
  LapRig rig(road.track, {});
  while (rig.now_s() < 60) rig.Tick();
  EXPECT_NEAR(rig.car().position().z, 95, 10);
  EXPECT_EQ(rig.result().recoveries + rig.result().respawns, 0);
}

TEST(Recovery, LeavesTheDriverASlideAndASquareCorner) {
  LapRig slider(RecoveryStraight(14).track, {});
  slider.car().Place(slider.terrain(), {0, 0, 100}, TurnedRight(kLook, 0.3));
  slider.car().SetMotion(kLook * 15, 0.5);
  while (slider.now_s() < 5) slider.Tick();
  EXPECT_EQ(slider.result().recoveries, 0);

  LapRig square(SquareTrack(), {});
  EXPECT_EQ(square.Run(2).laps_s.size(), 2U);
  EXPECT_EQ(square.result().recoveries, 0) << Describe(square.result());
}

}  // namespace
}  // namespace trackd
