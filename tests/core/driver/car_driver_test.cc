// The driver keeps to what the track and traffic ask of it.
#include "core/driver/car_driver.h"

#include <deque>

#include "tests/core/driver/test_drive.h"

namespace trackd {
namespace {

TEST(CarDriver, HoldsItsLineAtTheLimit) {
  TestDrive drive(WindingCircuit());
  drive.Laps(2);
  double furthest_m = 0;
  const double lap_s =
      drive.Lap([&] { furthest_m = std::max(furthest_m, std::abs(drive.offset_m)); });
  EXPECT_LT(furthest_m, 0.7);
  EXPECT_LT(lap_s, 1.05 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
}

TEST(CarDriver, JoinsItsLineFromTheSideOfTheRoad) {
  TestDrive drive(Stadium());
  drive.car.Place(drive.terrain, {-4.5, 0, 10}, {0.7, 0, 0.7});
  double beyond_m = 0;
  drive.Run(8, [&] { beyond_m = std::max(beyond_m, drive.offset_m); });
  EXPECT_LT(beyond_m, 1);
  EXPECT_NEAR(drive.offset_m, 0, 0.1);
}

TEST(CarDriver, KeepsToAPathsSpeedLimit) {
  Track track = Stadium();
  Path path = track.paths().begin()->second.path;
  path.speed_limit_mps = 15;
  track.PutPath(path);
  TestDrive drive(track);
  double fastest_mps = 0;
  drive.Run(100, [&] { fastest_mps = std::max(fastest_mps, drive.speed_mps()); });
  EXPECT_NEAR(fastest_mps, 15, 0.2);
}

TEST(CarDriver, BrakesInTimeForANodesSpeedLimit) {
  for (const double radius_m : {0.0, 30.0}) {
    Track track = Stadium();
    Alter(track, 51, [&](Interface& at) {  // At z = 250.
      at.nodes[0].max_speed_mps = 12;
      at.radius_m = radius_m;
    });
    TestDrive drive(track);
    drive.Laps(2);
    double fastest_mps = 0;
    drive.Lap([&] {
      if (std::abs(drive.station_m() - 250) < radius_m + 0.2)
        fastest_mps = std::max(fastest_mps, drive.speed_mps());
    });
    EXPECT_LT(fastest_mps, 12.3) << radius_m;
    EXPECT_GT(fastest_mps, 10) << radius_m;
  }
}

// The speed half way round the stadium's first bend, on the next lap.
double SpeedInStadiumBendMps(TestDrive& drive) {
  double speed_mps = 0;
  drive.Lap([&] {
    if (std::abs(drive.station_m() - 500) < 1) speed_mps = drive.speed_mps();
  });
  return speed_mps;
}

TEST(CarDriver, UsesOnlyItsSkillsShareOfTheGrip) {
  Profile profile{Must(FindVehicle("gt"))};
  profile.vehicle.skill = 0.5;
  TestDrive drive(Stadium(), profile);
  drive.Laps(3);
  // v = sqrt(0.5 * 12 m/s^2 * 60 m)
  EXPECT_NEAR(SpeedInStadiumBendMps(drive), 19, 0.9);
}

TEST(CarDriver, SlowsForTheWeatherAndForAWetZoneAtOnce) {
  Track rainy = Stadium();
  rainy.SetWeatherGrip(0.5);
  Track puddled = Stadium();
  const Zone zone{
      .id = puddled.NewZoneId(), .first = InterfaceId{78}, .last = InterfaceId{122}, .grip = 0.5};
  puddled.WriteZones({&zone, 1});
  for (const Track& wet : {rainy, puddled}) {
    TestDrive drive(Stadium());
    drive.Laps(2);
    // v = sqrt(grip * 12 m/s^2 * 60 m)
    EXPECT_NEAR(SpeedInStadiumBendMps(drive), 26.8, 1.3);
    drive.Run(1);
    drive.Edit(wet);
    EXPECT_NEAR(SpeedInStadiumBendMps(drive), 19, 1);
    EXPECT_TRUE(drive.Clean());
  }
}

TEST(CarDriver, StopsJustOverTheEndOfAnOpenRoad) {
  std::vector<Vec3> points;
  for (int i = 0; i <= 10; ++i) points.push_back({0, -2.0 * i, 50.0 * i});
  TestDrive drive(OpenTrack(points));
  double fastest_mps = 0;
  drive.Run(40, [&] { fastest_mps = std::max(fastest_mps, drive.speed_mps()); });
  EXPECT_GT(fastest_mps, 35);
  EXPECT_LT(drive.speed_mps(), 0.01);
  EXPECT_GT(drive.car.position().z, 500);
  EXPECT_LT(drive.car.position().z, 502);
  EXPECT_EQ(drive.controls.throttle, 0);
}

TEST(CarDriver, DrivesAReversedRoute) {
  TestDrive drive(WindingCircuit(),
                  {.vehicle = Must(FindVehicle("gt")), .route = {.reversed = true}});
  drive.Laps(2);
  const double before_m = drive.station_m();
  drive.Run(1);
  EXPECT_LT(drive.station_m(), before_m);
  drive.Lap();
  EXPECT_LT(drive.Lap(), 1.07 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
}

TEST(CarDriver, TakesItsRoutesBranchAtThatBranchsLimit) {
  Track track = Stadium();
  std::vector<Vec3> lane;
  for (int i = 1; i < 40; ++i)
    lane.push_back({-14 * std::pow(std::sin(std::numbers::pi * i / 40), 2), 0, 100.0 + 5 * i});
  const PathId pits = AddPath(
      track, {.speed_limit_mps = 16, .from = InterfaceId{21}, .rejoin = InterfaceId{61}}, lane, 8);
  TestDrive drive(track, {.vehicle = Must(FindVehicle("gt")), .route = {.branches = {pits}}});
  double fastest_mps = 0;
  drive.Run(120, [&] {
    if (drive.car.position().x < -5) fastest_mps = std::max(fastest_mps, drive.speed_mps());
  });
  EXPECT_NEAR(fastest_mps, 16, 0.3);
  EXPECT_TRUE(drive.Clean());
}

TEST(CarDriver, FollowsALineThatIsMovedUnderIt) {
  Track track = Stadium();
  TestDrive drive(track);
  drive.Laps(2);
  for (std::uint64_t id = 1; id < track.next_ids().iface; ++id)
    Alter(track, id, [](Interface& at) { at.nodes[0].t = 0.75; });
  drive.Edit(track);
  drive.Run(5);
  EXPECT_NEAR(drive.car.position().x, 3, 0.2);  // A quarter of the road's 12 m.
  drive.Laps(2);
  EXPECT_TRUE(drive.Clean());
}

TEST(CarDriver, DrivesAlikeWhereverTheTrackIsPut) {
  TestDrive home(WindingCircuit());
  TestDrive away(WindingCircuit());
  away.pose = {{90'000, 300, -40'000}, AboutAxis(kUp, 2)};
  EXPECT_NEAR(away.Laps(2), home.Laps(2), 0.2);
  EXPECT_TRUE(away.Clean());
}

// Traffic advises the speed from which the car can stop, after 0.2 s, with 95% of its braking.
TEST(CarDriver, StopsWhereTrafficAsksAndThenDrivesOn) {
  for (const double delay_s : {0.0, 0.1}) {
    const Vehicle gt = Must(FindVehicle("gt"));
    TestDrive drive(Stadium(), {gt}, gt, {.delay_s = delay_s});
    drive.Lap();
    drive.Run(20, [&] {
      const double room_m = std::max(0.0, 300 - drive.car.position().z);
      const double reaction_mps = 0.2 * 11.4;
      const double speed_mps =
          std::sqrt(reaction_mps * reaction_mps + 2 * 11.4 * room_m) - reaction_mps;
      drive.advice.speed_mps = speed_mps < drive.speed_mps() + 5 ? speed_mps : kInfinity;
    });
    EXPECT_NEAR(drive.car.position().z, 299.5, 0.7) << delay_s;
    EXPECT_LT(drive.speed_mps(), 0.05);
    drive.advice = {};
    drive.Run(2);
    EXPECT_GT(drive.speed_mps(), 5);
  }
}

TEST(CarDriver, StaysOnTheGroundOverACrestHoweverMuchGripItHas) {
  Track track = Stadium();
  for (std::uint64_t id = 46; id <= 56; ++id) {  // From z = 225 to 275.
    Alter(track, id, [&](Interface& at) {
      at.position.y = std::pow(std::sin(std::numbers::pi * (id - 46) / 10), 2);
    });
  }
  const Vehicle gt = Must(FindVehicle("gt"));
  TestDrive drive(track, {gt}, TrueVehicle(gt, {.grip = 1.3}));
  int ticks_in_air = 0;
  drive.Run(180, [&] { ticks_in_air += drive.car.airborne() ? 1 : 0; });
  EXPECT_EQ(ticks_in_air, 0);
  EXPECT_TRUE(drive.Clean());
}

TEST(CarDriver, CatchesASlide) {
  TestDrive drive(Stadium());
  drive.Laps(2);
  drive.Run(1.5);
  drive.car.SetMotion(drive.car.velocity(), 1);
  drive.Lap();
  EXPECT_TRUE(drive.Clean());
}

TEST(CarDriver, GivesTheSameBitsInABatchOfAnySize) {
  const Track track = WindingCircuit();
  const std::array names = {"gt", "formula", "kart", "road", "f1tenth"};
  std::deque<TestDrive> drives;
  std::vector<DriverQueries> queries;
  for (size_t i = 0; i < 19; ++i) {
    TestDrive& drive = drives.emplace_back(track, Profile{Must(FindVehicle(names[i % 5]))});
    drive.tick_s = 0.01 + 0.002 * i;
    if (i % 3 == 0) drive.advice.speed_mps = i;
    queries.push_back(drive.Queries());
  }
  std::vector<CarDriver> twins(drives.size());
  for (size_t tick = 0; tick < 600; ++tick) {
    DriverBatch batch;
    for (size_t i = 0; i < drives.size(); ++i) {
      if (i == tick % drives.size()) batch.Finish();
      drives[i].Show(twins[i], queries[i]);
      batch.Add(twins[i], queries[i], drives[i].advice);
    }
    batch.Finish();
    for (size_t i = 0; i < drives.size(); ++i) {
      drives[i].Tick();
      ASSERT_EQ(twins[i].controls(), drives[i].controls) << i << " on tick " << tick;
    }
  }
  EXPECT_GT(drives[1].speed_mps(), 10);
}

TEST(CarDriver, NeverSteersBeyondTheLock) {
  Profile profile{Must(FindVehicle("gt"))};
  profile.vehicle.max_steer_rad = 0.2;
  TestDrive drive(Stadium(), profile);
  drive.car.Place(drive.terrain, {0, 0, 10}, {0.8, 0, 0.6});
  double widest_rad = 0;
  drive.Run(3,
            [&] { widest_rad = std::max(widest_rad, std::abs(drive.controls.wheel_angle_rad)); });
  EXPECT_LE(widest_rad, 0.2);
  EXPECT_GT(widest_rad, 0.199);
}

}  // namespace
}  // namespace trackd
