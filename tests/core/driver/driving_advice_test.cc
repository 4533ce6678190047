// The driver does as the race asks, and does not take what follows for facts about its car.
#include "core/vehicle/vehicle_model.h"
#include "tests/core/driver/test_drive.h"

namespace trackd {
namespace {

// The stadium's first bend runs from 400 to 588 m.
bool NearsFirstStadiumBend(const TestDrive& drive) {
  return drive.station_m() > 200 && drive.station_m() < 520;
}

// The least of the corrections on the way into that bend and through it.
double LeastFactorInFirstBend(TestDrive& drive) {
  double least = kInfinity;
  drive.Lap([&] {
    if (!NearsFirstStadiumBend(drive)) return;
    least = std::min({least, drive.FactorsHere().cornering, drive.FactorsHere().braking});
  });
  return least;
}

TEST(DrivingAdvice, ASlowPaceBrakesEarlierAndCornersSlowerOnAllOfTheEngine) {
  struct Seen {
    double brakes_at_m = 0;
    double bend_mps = 0;
    double least_throttle = 1;
  };
  const auto lap = [](TestDrive& drive) {
    Seen seen;
    drive.Lap([&] {
      const double at_m = drive.station_m();
      if (at_m > 30 && at_m < 180)
        seen.least_throttle = std::min(seen.least_throttle, drive.controls.throttle);
      if (at_m > 30 && seen.brakes_at_m == 0 && drive.controls.brake > 0.1) seen.brakes_at_m = at_m;
      if (std::abs(at_m - 500) < 1) seen.bend_mps = drive.speed_mps();
    });
    return seen;
  };
  TestDrive drive(Stadium());
  drive.Laps(3);
  const Seen fast = lap(drive);
  const Vehicle learnt = drive.Learned().vehicle;
  drive.advice.pace = {0.64F, 0.64F};
  drive.Laps(3);
  const Seen slow = lap(drive);
  EXPECT_NEAR(slow.bend_mps / fast.bend_mps, 0.8, 0.02);  // The root of 0.64.
  EXPECT_LT(slow.brakes_at_m, fast.brakes_at_m - 20);
  EXPECT_GT(slow.least_throttle, 0.99);
  EXPECT_NEAR(drive.Learned().vehicle.lateral_grip_mps2 / learnt.lateral_grip_mps2, 1, 0.02);
  drive.advice.pace = {};
  drive.Lap();
  EXPECT_NEAR(lap(drive).bend_mps / fast.bend_mps, 1, 0.02);
}

TEST(DrivingAdvice, ASlowDriverIsNotSlowerStillOnItsFirstLap) {
  Profile profile{Must(FindVehicle("gt"))};
  profile.vehicle.skill = 0.6;
  TestDrive drive(Stadium(), profile);
  double first_mps = 0;
  drive.Lap([&] {
    if (std::abs(drive.station_m() - 500) < 1) first_mps = drive.speed_mps();
  });
  EXPECT_NEAR(first_mps, 20.8, 1);  // sqrt(0.6 * 12 m/s^2 * 60 m)
}

TEST(DrivingAdvice, EachStepOfSkillCostsAboutAsMuchAsIsPromised) {
  for (const double skill : {1.0, 0.9, 0.8}) {
    Profile profile{Must(FindVehicle("gt"))};
    profile.vehicle.skill = skill;
    TestDrive drive(WindingCircuit(), profile);
    EXPECT_NEAR(drive.Laps(4) / drive.PromisedLapS(), 1.01, 0.018) << skill;
  }
}

TEST(DrivingAdvice, APlantedMistakeRunsWideAndTeachesNothing) {
  TestDrive drive(Stadium());
  drive.Laps(3);
  const double factor = LeastFactorInFirstBend(drive);
  const double grip_mps2 = drive.Learned().vehicle.lateral_grip_mps2;
  double widest_m = 0;
  for (int lap = 0; lap < 3; ++lap) {
    drive.Lap([&] {
      drive.advice.pace = NearsFirstStadiumBend(drive) ? Pace{1.15F, 1.25F} : Pace{};
      widest_m = std::max(widest_m, std::abs(drive.offset_m));
    });
  }
  EXPECT_GT(widest_m, 1.5);
  EXPECT_NEAR(LeastFactorInFirstBend(drive), factor, 0.02);
  EXPECT_NEAR(drive.Learned().vehicle.lateral_grip_mps2 / grip_mps2, 1, 0.02);
}

TEST(DrivingAdvice, AKnockTeachesNothing) {
  TestDrive drive(Stadium());
  drive.Laps(3);
  const double factor = LeastFactorInFirstBend(drive);
  double widest_m = 0;
  for (int lap = 0; lap < 4; ++lap) {
    bool knocked = false;
    drive.Lap([&] {
      widest_m = std::max(widest_m, std::abs(drive.offset_m));
      if (knocked || std::abs(drive.station_m() - 430) > 1) return;
      knocked = true;
      const Vec3 outwards = Cross(drive.car.forward(), kUp);
      drive.car.SetMotion(drive.car.velocity() + outwards * 2, drive.car.yaw_rate_rps());
    });
  }
  EXPECT_GT(widest_m, 1.2);
  EXPECT_NEAR(LeastFactorInFirstBend(drive), factor, 0.02);
}

TEST(DrivingAdvice, AWakeChangesNeitherTheDragNorTheDownforceThatWereLearnt) {
  const Vehicle formula = Must(FindVehicle("formula"));
  TestDrive drive(Stadium(120), {formula});
  drive.Laps(4);
  const Vehicle before = drive.Learned().vehicle;
  drive.car.SetVehicle(TrueVehicle(formula, {.drag = 0.65, .downforce = 0.7}));
  drive.advice.in_wake = true;
  EXPECT_LT(drive.Laps(4), 1.05 * drive.PromisedLapS());
  EXPECT_TRUE(drive.Clean());
  const Vehicle after = drive.Learned().vehicle;
  EXPECT_NEAR(after.drag_per_m / before.drag_per_m, 1, 0.02);
  EXPECT_NEAR(after.power_w_per_kg / before.power_w_per_kg, 1, 0.02);
  EXPECT_NEAR(LateralLimitMps2(after, {}, 3600) / LateralLimitMps2(before, {}, 3600), 1, 0.02);
}

// Half way from the line to the stadium's inner edge.
class InsideOfStadium : public ChosenPath {
 public:
  virtual ~InsideOfStadium() = default;

  Vec3 PointAt(const Place& /*place*/, double /*ahead_m*/, const Vec3& on_line) const override {
    const Vec3 axis{60, 0, std::clamp(on_line.z, 0.0, 400.0)};
    return on_line + (axis - on_line) * (3.0 / 60);
  }
  double CurvaturePerM(const Place& /*place*/, double /*ahead_m*/,
                       double line_per_m) const override {
    return line_per_m * 60 / 57;
  }
  std::uint8_t revision() const override { return 0; }
};

TEST(DrivingAdvice, DirtOffTheLineSlowsTheCarOnlyThere) {
  TestDrive drive(Stadium());
  const double clean_s = drive.Laps(4);
  Track dirty = Stadium();
  dirty.SetWeatherGrip(0.88);
  drive.terrain = Terrain(dirty);
  const InsideOfStadium inside;
  drive.advice.path = &inside;
  drive.Laps(3);
  drive.Lap([&] { ASSERT_NEAR(drive.offset_m, 3, 1); });
  drive.terrain = Terrain(Stadium());
  drive.advice.path = nullptr;
  EXPECT_LT(drive.Lap(), 1.01 * clean_s);
}

TEST(DrivingAdvice, ACarIsHeldAndBacksUpAndDrivesOn) {
  TestDrive drive(Stadium());
  drive.recovery.emplace();
  drive.Run(4);
  drive.advice.held = true;
  drive.Run(6);
  EXPECT_LT(drive.speed_mps(), 0.01);
  const Vec3 stood = drive.car.position();
  const auto drives = [&] { ASSERT_EQ(drive.recovery->mode(), DriveMode::kDriving); };
  drive.advice = {.backs_up = true};
  drive.Run(4, drives);
  EXPECT_NEAR(drive.car.position().z - stood.z, -5.2, 0.8);  // Nearly 4 s at 4.5 m / 3 s.
  EXPECT_NEAR(drive.car.position().x, stood.x, 0.1);
  drive.advice = {};
  drive.Run(3, drives);
  EXPECT_GT(drive.car.velocity().z, 10);
}

}  // namespace
}  // namespace trackd
