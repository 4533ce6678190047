// What the driver finds out about a car that is not as it was told.
#include "core/vehicle/vehicle_model.h"
#include "tests/core/driver/test_drive.h"

namespace trackd {
namespace {

TEST(CarLearner, FindsGripPowerDragAndDelay) {
  const Vehicle stated = Must(FindVehicle("gt"));
  for (const auto& [factors, delay_s] :
       {std::pair{TrueFactors{.grip = 0.75, .power = 0.7, .drag = 1.5}, 0.1},
        std::pair{TrueFactors{.grip = 1.3, .power = 1.4, .drag = 0.6}, 0.02}}) {
    SCOPED_TRACE(factors.grip);
    const Vehicle truth = TrueVehicle(stated, factors);
    TestDrive drive(Stadium(), {stated}, truth, {.delay_s = delay_s});
    EXPECT_LT(drive.Laps(5), 1.05 * drive.PromisedLapS());
    EXPECT_TRUE(drive.Clean());
    const auto [learnt, learnt_delay_s] = drive.Learned();
    // The usable grip is a little below the peak.
    EXPECT_NEAR(learnt.lateral_grip_mps2 / truth.lateral_grip_mps2, 0.96, 0.06);
    EXPECT_NEAR(learnt.braking_mps2 / truth.braking_mps2, 1, 0.12);
    EXPECT_NEAR(learnt.drive_mps2 / truth.drive_mps2, 1, 0.07);
    EXPECT_NEAR(learnt.power_w_per_kg / truth.power_w_per_kg, 1, 0.1);
    EXPECT_NEAR(learnt.drag_per_m / truth.drag_per_m, 1, 0.25);
    EXPECT_NEAR(learnt_delay_s, delay_s, 0.03);
    EXPECT_EQ(learnt.length_m, stated.length_m);
  }
}

// A bend of 30 m radius and one of 150 m, whose centres are 400 m apart, joined by straights.
Track SlowAndFastBend() {
  const double tangent_rad = std::acos((30.0 - 150) / 400);
  const auto on_bend = [](double centre_m, double radius_m, double angle_rad) {
    return Vec3{-radius_m * std::sin(angle_rad), 0, centre_m + radius_m * std::cos(angle_rad)};
  };
  const auto fast = [&](double angle_rad) { return on_bend(400, 150, angle_rad); };
  const auto slow = [&](double angle_rad) { return on_bend(0, 30, angle_rad); };
  std::vector<Vec3> points;
  const auto add_straight = [&](const Vec3& from, const Vec3& to) {
    for (int i = 0; i < 76; ++i) points.push_back(from + (to - from) * (i / 76.0));
  };
  add_straight(slow(tangent_rad), fast(tangent_rad));
  for (int i = 0; i < 112; ++i) points.push_back(fast(tangent_rad * (1 - i / 56.0)));
  add_straight(fast(-tangent_rad), slow(-tangent_rad));
  for (int i = 0; i < 16; ++i)
    points.push_back(slow(-tangent_rad - (std::numbers::pi - tangent_rad) * i / 8));
  return ClosedTrack(points, 12);
}

TEST(CarLearner, TellsDownforceFromGripByBendsOfDifferentSpeeds) {
  const Vehicle stated = Must(FindVehicle("gt"));
  Vehicle truth = stated;
  truth.downforce_per_m = 0.002;
  TestDrive drive(SlowAndFastBend(), {stated}, truth);
  EXPECT_LT(drive.Laps(8), 1.05 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
  const Vehicle learnt = drive.Learned().vehicle;
  EXPECT_NEAR(learnt.downforce_per_m / truth.downforce_per_m, 1, 0.5);
  for (const double speed_mps : {20, 50}) {
    const double squared = speed_mps * speed_mps;
    EXPECT_NEAR(LateralLimitMps2(learnt, {}, squared) / LateralLimitMps2(truth, {}, squared), 1,
                0.1);
  }
}

// The braking that it dares creeps up from lap to lap, and must stop short of locking the wheels.
TEST(CarLearner, StaysCleanOverManyLapsOfHardBrakingWithDelay) {
  const Vehicle stated = Must(FindVehicle("gt"));
  for (const double delay_s : {0.05, 0.1}) {
    TestDrive drive(Stadium(20), {stated}, TrueVehicle(stated, {.grip = 1.25}),
                    {.delay_s = delay_s});
    EXPECT_LT(drive.Laps(30), 1.05 * drive.PromisedLapS()) << delay_s;
    EXPECT_TRUE(drive.Clean()) << delay_s;
  }
}

// Without wheel speeds, only a pedal that gives too little can show that the wheels lock.
TEST(CarLearner, DoesNotTakeWeakBrakesForWheelsThatLock) {
  const Vehicle gt = Must(FindVehicle("gt"));
  for (const double strength : {0.6, 0.9}) {
    TestDrive drive(OpenTrack({{0, 0, 0}, {0, 0, 2500}, {0, 0, 5000}}), {gt}, gt,
                    {.brake_strength = strength});
    drive.spoil = [](CarReport& report) { report.wheel_speeds_mps.reset(); };
    drive.Run(20);
    drive.advice.acceleration_mps2 = -30;
    drive.Run(2);
    const double before_mps = drive.speed_mps();
    drive.Run(1);
    EXPECT_GT(before_mps - drive.speed_mps(), 0.95 * strength * gt.braking_mps2) << strength;
    EXPECT_GT(drive.driver.estimate().grip_mps2, 0.9 * gt.lateral_grip_mps2) << strength;
  }
}

TEST(CarLearner, AStatedTopSpeedDoesNotHoldBackAFasterCar) {
  const Vehicle truth = Must(FindVehicle("gt"));
  Vehicle stated = truth;
  stated.top_speed_mps = 35;
  stated.power_w_per_kg /= 2;
  TestDrive drive(Stadium(), {stated}, truth);
  EXPECT_LT(drive.Laps(5), 1.05 * drive.PromisedLapS());
  EXPECT_GT(drive.Learned().vehicle.top_speed_mps, 45);
}

TEST(CarLearner, SlowsOnlyForTheBendThatIsSlipperyWithoutBeingMarked) {
  Track wet = Stadium();
  const Zone zone{
      .id = wet.NewZoneId(), .first = InterfaceId{81}, .last = InterfaceId{118}, .grip = 0.85};
  wet.WriteZones({&zone, 1});
  TestDrive drive(Stadium());
  drive.terrain = Terrain(wet);
  drive.Laps(8);
  double wet_mps = 0;
  double dry_mps = 0;
  double furthest_m = 0;
  drive.Lap([&] {
    if (std::abs(drive.station_m() - 495) < 1) wet_mps = drive.speed_mps();
    if (std::abs(drive.station_m() - 1083) < 1) dry_mps = drive.speed_mps();
    furthest_m = std::max(furthest_m, std::abs(drive.offset_m));
  });
  // v = sqrt(grip * 12 m/s^2 * 60 m)
  EXPECT_NEAR(wet_mps / 24.7, 0.97, 0.04);
  EXPECT_NEAR(dry_mps / 26.8, 0.97, 0.04);
  EXPECT_LT(furthest_m, 1);
}

TEST(CarLearner, LearnsNothingWhenItIsTurnedOff) {
  const Vehicle stated = Must(FindVehicle("gt"));
  TestDrive drive(WindingCircuit(), {stated}, TrueVehicle(stated, {.grip = 1.3}));
  drive.spoil = [](CarReport& report) { report.learns = false; };
  const double second_s = drive.Laps(2);
  EXPECT_NEAR(drive.Laps(3), second_s, 0.1);
  EXPECT_EQ(drive.Learned().vehicle, stated);

  drive.spoil = {};
  EXPECT_LT(drive.Laps(3), 0.95 * second_s);
  const LearnedCar learnt = drive.Learned();
  drive.spoil = [](CarReport& report) { report.learns = false; };
  EXPECT_LT(drive.Lap(), 0.95 * second_s);
  EXPECT_EQ(drive.Learned().vehicle, learnt.vehicle);
  EXPECT_EQ(drive.Learned().delay_s, learnt.delay_s);
}

TEST(CarLearner, ItsVehicleServesAnotherDriverThatLearnsNothing) {
  const Vehicle stated = Must(FindVehicle("gt"));
  const Vehicle truth = TrueVehicle(stated, {.grip = 0.75});
  TestDrive first(WindingCircuit(), {stated}, truth);
  first.Laps(4);
  TestDrive second(WindingCircuit(), {first.Learned().vehicle}, truth);
  second.spoil = [](CarReport& report) { report.learns = false; };
  EXPECT_LT(second.Laps(2), 1.08 * second.PromisedLapS());
  EXPECT_TRUE(second.Clean());
}

TEST(CarLearner, KeepsWhatItKnowsUnlessTheVehicleIsOfAnotherSize) {
  const Vehicle stated = Must(FindVehicle("gt"));
  TestDrive drive(WindingCircuit(), {stated}, TrueVehicle(stated, {.grip = 1.3}));
  const double third_s = drive.Laps(3);
  drive.profile.vehicle = drive.Learned().vehicle;
  EXPECT_LT(drive.Lap(), 1.01 * third_s);
  drive.profile.vehicle = Must(FindVehicle("kart"));
  drive.Tick();
  EXPECT_NEAR(drive.Learned().vehicle.lateral_grip_mps2, 13, 1);
}

TEST(CarLearner, ComesToTermsWithACarThatIsWrongByHalf) {
  const Vehicle stated = Must(FindVehicle("gt"));
  for (const double factor : {0.5, 1.5}) {
    TestDrive drive(WindingCircuit(), {stated},
                    TrueVehicle(stated, {.grip = factor, .power = factor}));
    EXPECT_LT(drive.Laps(5), 1.05 * drive.PromisedLapS()) << factor;
    EXPECT_TRUE(drive.Clean()) << factor;
  }
}

}  // namespace
}  // namespace trackd
