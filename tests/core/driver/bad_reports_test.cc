// The driver goes on driving whatever a game reports, and its memory survives being saved.
#include <cstring>
#include <limits>

#include "tests/core/driver/test_drive.h"

namespace trackd {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

bool AreInRange(const Controls& controls) {
  return std::abs(controls.wheel_angle_rad) <= 1.5 && controls.throttle >= 0 &&
         controls.throttle <= 1 && controls.brake >= 0 && controls.brake <= 1;
}

void ExpectGoodThirdLap(TestDrive& drive) {
  EXPECT_LT(drive.Laps(3), 1.07 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
}

TEST(BadReports, AClockThatStandsStillIsWorkedOutFromTheVelocity) {
  for (const double tick_s : {0.05, 0.004}) {
    TestDrive drive(WindingCircuit());
    drive.tick_s = tick_s;
    drive.spoil = [](CarReport& report) { report.time_s = 0; };
    ExpectGoodThirdLap(drive);
    EXPECT_NEAR(drive.motion.tick_s, tick_s, tick_s / 50);
  }
}

TEST(BadReports, WhatIsNotFiniteCountsAsMissing) {
  TestDrive drive(WindingCircuit());
  Random random(1);
  drive.spoil = [&](CarReport& report) {
    if (random.Chance(0.3)) report.velocity->x = kNotANumber;
    if (random.Chance(0.3)) report.yaw_rate_rps = kInfinity;
    if (random.Chance(0.3)) report.wheel_speeds_mps->at(2) = kNotANumber;
    if (random.Chance(0.3)) report.up->y = kNotANumber;
  };
  ExpectGoodThirdLap(drive);
}

TEST(BadReports, NoisyPositionsAndFacingsAreEnough) {
  TestDrive drive(WindingCircuit());
  drive.sensors = Sensors(1, 5);
  drive.spoil = [](CarReport& report) { report = {report.time_s, report.forward}; };
  EXPECT_LT(drive.Laps(3), 1.1 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
}

TEST(BadReports, WheelsOfAWrongRadiusDoNoHarm) {
  for (const double scale : {0.0, 0.85, 1.15, 3.0, -1.0}) {
    SCOPED_TRACE(scale);
    TestDrive drive(WindingCircuit());
    drive.spoil = [&](CarReport& report) {
      for (double& speed_mps : *report.wheel_speeds_mps) speed_mps *= scale;
    };
    ExpectGoodThirdLap(drive);
  }
}

TEST(BadReports, SkippedTicksDoNoHarm) {
  for (const bool has_clock : {true, false}) {
    TestDrive drive(WindingCircuit());
    if (!has_clock) drive.spoil = [](CarReport& report) { report.time_s = 0; };
    Random random(2);
    double lap_s = 0;
    for (int lap = 0; lap < 3; ++lap) {
      lap_s = drive.Lap([&] {
        while (random.Chance(0.2)) drive.Coast();
      });
    }
    EXPECT_LT(lap_s, 1.06 * drive.PromisedLapS()) << has_clock;
    EXPECT_TRUE(drive.Clean()) << has_clock;
  }
}

TEST(BadReports, ARepeatedTickGetsTheSameControlsAndChangesNothing) {
  TestDrive once(WindingCircuit());
  TestDrive twice(WindingCircuit());
  once.Run(1);
  twice.Run(1);
  for (int tick = 0; tick < 2000; ++tick) {
    once.Tick();
    const Controls first = twice.Ask(twice.driver);
    twice.Tick();
    ASSERT_EQ(twice.controls, first);
    ASSERT_EQ(twice.controls, once.controls);
  }
}

TEST(BadReports, ATeleportKeepsWhatWasLearnt) {
  TestDrive drive(WindingCircuit());
  drive.Laps(2);
  drive.Run(15);
  const double grip_mps2 = drive.Learned().vehicle.lateral_grip_mps2;
  drive.Reset();
  drive.Tick();
  EXPECT_TRUE(drive.motion.restarted);
  drive.Run(1);
  EXPECT_NEAR(drive.Learned().vehicle.lateral_grip_mps2, grip_mps2, 0.01);
  EXPECT_LT(drive.Laps(2), 1.05 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
}

TEST(BadReports, ACarInTheAirIsNotBrakedAndLandsWell) {
  TestDrive drive(Stadium());
  drive.Lap();
  drive.Run(1);
  drive.car.SetMotion(drive.car.velocity() + Vec3{0, 5, 0}, 0);
  int ticks_in_air = 0;
  drive.Run(2, [&] {
    if (!drive.motion.airborne) return;
    ++ticks_in_air;
    EXPECT_EQ(drive.controls.brake, 0);
  });
  EXPECT_NEAR(ticks_in_air * drive.tick_s, 2 * 5 / 9.81, 0.35);
  drive.Lap();
  EXPECT_TRUE(drive.Clean());
}

// Any number at all, with the odd ones often.
double WildNumber(Random& random) {
  constexpr std::array kOdd = {0.0, kNotANumber, kInfinity, -kInfinity, 1e300, -1e-300};
  if (random.Chance(0.2)) return kOdd[random.Below(kOdd.size())];
  return random.Between(-1, 1) * std::pow(10, random.Between(-3, 4));
}

TEST(BadReports, AnyReportOfAnyVehicleGetsControlsInRange) {
  std::string bytes;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    Vehicle vehicle;
    for (const VehicleField& field : kVehicleFields) {
      const double share = random.Chance(0.5) ? random.Between(0, 1) : random.Below(2);
      vehicle.*field.value = field.low + (field.high - field.low) * std::pow(share, 6);
    }
    vehicle.length_m = std::max(vehicle.length_m, 0.5);
    if (seed % 3 == 0) vehicle = Must(FindVehicle("gt"));
    const Guide guide(AwkwardTrack(random, seed));
    const DriverQueries queries =
        Must(guide.QueriesFor({}, {vehicle, 0, {.reversed = seed % 4 == 0}}));
    const auto wild = [&] {
      return Vec3{WildNumber(random), WildNumber(random), WildNumber(random)};
    };
    CarDriver driver;
    LocateQuery located;
    for (int tick = 0; tick < 400; ++tick) {
      located.point =
          random.Chance(0.02) ? random.Within(2000) : located.point + random.Within(0.5);
      queries.Locate({&located, 1});
      CarReport report{random.Chance(0.1) ? WildNumber(random) : tick * 0.02,
                       random.Chance(0.05) ? random.Within(1) : kLook};
      if (random.Chance(0.8)) report.velocity = random.Chance(0.1) ? wild() : kLook * 20;
      if (random.Chance(0.5)) report.yaw_rate_rps = WildNumber(random);
      if (random.Chance(0.5))
        report.wheel_speeds_mps = {{WildNumber(random), 20, 20, WildNumber(random)}};
      if (random.Chance(0.2)) report.up = wild();
      const CarMotion motion =
          driver.Observe(queries, located,
                         RoadFrameAt(queries.route_view(), located.place, located.point), report);
      ASSERT_TRUE(std::isfinite(motion.tick_s + motion.forward_mps + motion.right_mps +
                                motion.yaw_rate_rps + motion.uprightness));
      ASSERT_TRUE(
          AreInRange(driver.Drive(queries, {random.Chance(0.2) ? WildNumber(random) : kInfinity})))
          << "seed " << seed << ", tick " << tick;
      driver.Save(bytes);
      ASSERT_TRUE(driver.Restore(bytes)) << "seed " << seed << ", tick " << tick;
    }
    EXPECT_TRUE(CheckVehicle("learnt", driver.Learned(vehicle).vehicle).ok()) << seed;
  }
}

TEST(DriverMemory, ARestoredDriverGoesOnBitForBit) {
  TestDrive kept(WindingCircuit());
  TestDrive carried(WindingCircuit());
  std::string bytes;
  for (int tick = 0; tick < 5000; ++tick) {
    kept.Tick();
    carried.Tick();
    ASSERT_EQ(carried.controls, kept.controls) << tick;
    carried.driver.Save(bytes);
    carried.driver = CarDriver();
    ASSERT_TRUE(carried.driver.Restore(bytes));
  }
  std::string kept_bytes;
  kept.driver.Save(kept_bytes);
  EXPECT_EQ(bytes, kept_bytes);
  EXPECT_LE(bytes.size(), CarDriver::kMaxSavedBytes);
}

TEST(DriverMemory, DamagedBytesAreRefusedOrHarmless) {
  TestDrive drive(WindingCircuit());
  drive.Run(30);
  std::string good;
  drive.driver.Save(good);
  EXPECT_FALSE(CarDriver().Restore(good.substr(1)));
  EXPECT_FALSE(CarDriver().Restore(std::string(good.size(), '\0')));
  EXPECT_FALSE(CarDriver().Restore(std::string(good.size(), '\xFF')));
  for (size_t at = 0; at < good.size(); at += sizeof(float)) {
    for (const float value : {0.0F, -1.0F, 3e38F, -3e38F, 1e-38F}) {
      std::string bytes = good;
      std::memcpy(&bytes[at], &value, sizeof value);
      CarDriver driver;
      if (driver.Restore(bytes)) {
        ASSERT_TRUE(AreInRange(drive.Ask(driver))) << at << ": " << value;
      }
    }
  }
}

}  // namespace
}  // namespace trackd
