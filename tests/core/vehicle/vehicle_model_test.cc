#include "core/vehicle/vehicle_model.h"

#include <gtest/gtest.h>

#include "core/vehicle/table_checks.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// No two numbers are alike, so a formula that takes the wrong one fails.
const Vehicle kCar{.top_speed_mps = 80,
                   .lateral_grip_mps2 = 10,
                   .braking_mps2 = 8,
                   .drive_mps2 = 5,
                   .power_w_per_kg = 100,
                   .drag_per_m = 0.001};

// The tilted roads are 3-4-5 triangles, on which gravity's parts are 5.886 and 7.848 m/s^2.
constexpr RoadPatch kLevel;
constexpr RoadPatch kUphill{.slope_sin = 0.6, .slope_cos = 0.8};
constexpr RoadPatch kDownhill{.slope_sin = -0.6, .slope_cos = 0.8};
constexpr RoadPatch kRightSideLow{.bank_sin = 0.6, .bank_cos = 0.8};
constexpr double kRounding = 1e-12;

TEST(VehicleModel, TheEngineIsLimitedByForceAndThenByPower) {
  EXPECT_EQ(EngineMps2(kCar, 0), 5);
  EXPECT_EQ(EngineMps2(kCar, 20), 5);  // 100 / 20: the two limits meet.
  EXPECT_EQ(EngineMps2(kCar, 50), 2);
  Vehicle feeble = kCar;
  feeble.power_w_per_kg = 0.2;
  EXPECT_EQ(EngineMps2(feeble, 0), 2);  // As at 0.1 m/s.
}

TEST(VehicleModel, CorneringTakesTractionByTheFrictionEllipse) {
  EXPECT_EQ(TractionMps2(kCar, kLevel, 400, 0), 8);
  // 400 * 0.015 = 6 m/s^2 is 0.6 of the grip, which leaves 0.8 of the braking.
  EXPECT_NEAR(TractionMps2(kCar, kLevel, 400, 0.015), 6.4, kRounding);
  EXPECT_NEAR(TractionMps2(kCar, kLevel, 400, -0.015), 6.4, kRounding);
  EXPECT_EQ(TractionMps2(kCar, kLevel, 400, 0.03), 0);
}

TEST(VehicleModel, BankingTurnsCorneringIntoLoad) {
  // At v^2 k = g tan b the tyres push nothing sideways, and carry 1 / cos b of the weight.
  EXPECT_NEAR(SideMps2(kRightSideLow, 735.75, 0.01), 0, kRounding);
  EXPECT_NEAR(LoadMps2(kRightSideLow, 735.75, 0.01), 1.25 * 9.81, kRounding);
  EXPECT_NEAR(TractionMps2(kCar, kRightSideLow, 735.75, 0.01), 10, kRounding);
}

TEST(VehicleModel, ACarThatIsThrownOffTheBankingHasNoTraction) {
  Vehicle sticky = kCar;
  sticky.lateral_grip_mps2 = 1000;
  // The load is 0.8 - 98.1 * 0.6 / 9.81 = -5.2, whose square must not count as grip.
  EXPECT_EQ(TractionMps2(sticky, kRightSideLow, 981, -0.1), 0);
}

TEST(VehicleModel, CorneringSpeedsAreTheTextbooks) {
  EXPECT_EQ(InverseSquaredCorneringSpeed(kCar, kLevel, 0), 0);
  // v^2 = grip * radius, times cos s.
  EXPECT_NEAR(1 / InverseSquaredCorneringSpeed(kCar, kLevel, -1.0 / 40), 400, 1e-9);
  EXPECT_NEAR(1 / InverseSquaredCorneringSpeed(kCar, kUphill, 1.0 / 40), 320, 1e-9);
  // v^2 = g r (mu + tan b) / (1 - mu tan b). With mu = 1, that is 7 g r, or g r / 7 off camber.
  Vehicle car = kCar;
  car.lateral_grip_mps2 = 9.81;
  EXPECT_NEAR(1 / InverseSquaredCorneringSpeed(car, kRightSideLow, 1.0 / 70), 4806.9, 1e-9);
  EXPECT_NEAR(1 / InverseSquaredCorneringSpeed(car, kRightSideLow, -1.0 / 70), 98.1, 1e-9);
  car.lateral_grip_mps2 = 14;  // mu tan b = 1.07, which holds any speed.
  EXPECT_EQ(InverseSquaredCorneringSpeed(car, kRightSideLow, 1.0 / 70), 0);
}

TEST(VehicleModel, SlopeAndBankingComeFromTheRoadWithinLimits) {
  const RoadPatch climb = RoadPatch::Of({0, 0.6, 0.8}, {0, 0.8, -0.6}, kCar);
  EXPECT_EQ(climb.slope_sin, 0.6);
  EXPECT_NEAR(climb.slope_cos, 0.8, kRounding);
  EXPECT_EQ(climb.bank_sin, 0);
  EXPECT_NEAR(RoadPatch::Of(kLook, {0.6, 0.8, 0}, kCar).bank_sin, 0.6, kRounding);
  const RoadPatch wall = RoadPatch::Of(kLook, {-0.96, 0.28, 0}, kCar);
  EXPECT_NEAR(wall.bank_sin / wall.bank_cos, -0.9 * 10 / 9.81, kRounding);
  const RoadPatch loop = RoadPatch::Of(kUp, {0, 0, -1}, kCar);
  EXPECT_EQ(loop.slope_sin, 1);
  EXPECT_NEAR(loop.slope_cos, std::sqrt(0.5), kRounding);
  EXPECT_NEAR(GripOnTiltMps2(kCar, {0.6, 0.8, 0}), 8 - 5.886, kRounding);
}

TEST(VehicleModel, DragAndSlopeAddToTheBrakes) {
  // At 20 m/s drag is 0.4 m/s^2. On the slope the tyres give 8 * 0.8.
  EXPECT_NEAR(BrakingOnLineMps2(kCar, kLevel, 400, 0), 8.4, kRounding);
  EXPECT_NEAR(BrakingOnLineMps2(kCar, kUphill, 400, 0), 6.4 + 0.4 + 5.886, kRounding);
  EXPECT_NEAR(BrakingOnLineMps2(kCar, kDownhill, 400, 0), 6.4 + 0.4 - 5.886, kRounding);
  EXPECT_EQ(StraightStopM(kCar, 20), 25);
}

TEST(VehicleModel, ACarThatHasToStopAlwaysSlowsDown) {
  EXPECT_NEAR(BrakingToStopMps2(kCar, kLevel, 400, 0.015), 6.4 + 0.4, kRounding);
  // At a curvature of 0.03 it is sliding.
  EXPECT_NEAR(BrakingOnLineMps2(kCar, kLevel, 400, 0.03), 0.4, kRounding);
  EXPECT_NEAR(BrakingToStopMps2(kCar, kLevel, 400, 0.03), 8.0 / 5 + 0.4, kRounding);
  EXPECT_NEAR(BrakingOnLineMps2(kCar, kDownhill, 400, 0.03), 0.4 - 5.886, kRounding);
  EXPECT_NEAR(BrakingToStopMps2(kCar, kDownhill, 400, 0.03), 8.0 / 20, kRounding);
}

TEST(VehicleModel, FullThrottleIsLimitedByEngineTyresDragAndSlope) {
  // Over 5 m, v^2 gains 10 * push, and drag divides it by 1.01.
  const auto squared = [](const RoadPatch& road, double speed_mps, double curvature_per_m) {
    return Square(SpeedAtFullThrottleMps(kCar, road, speed_mps, curvature_per_m, 5));
  };
  EXPECT_NEAR(squared(kLevel, 10, 0), (100 + 50) / 1.01, 1e-9);
  EXPECT_NEAR(squared(kLevel, 40, 0), (1600 + 25) / 1.01, 1e-9);
  // With 0.96 of the grip used sideways, 0.28 * 8 is left.
  EXPECT_NEAR(squared(kLevel, 10, 0.096), (100 + 22.4) / 1.01, 1e-9);
  EXPECT_NEAR(squared(kUphill, 10, 0), (100 + 50 - 58.86) / 1.01, 1e-9);
  EXPECT_EQ(SpeedAtFullThrottleMps(kCar, kUphill, 1, 0, 5), kCrawlMps);
  // From 10 to 20 m/s in 50 m, 5 m uphill: (150 + 49.05) / 50 + 0.001 * 250.
  EXPECT_NEAR(PushNeededMps2(kCar, 100.0, 400.0, 50.0, 5.0), 4.231, kRounding);
}

Vehicle CarWith(double Vehicle::* field, double value) {
  Vehicle car = kCar;
  car.*field = value;
  return car;
}

double CorneringSquared(const Vehicle& car, const RoadPatch& road, double curvature_per_m) {
  return 1 / InverseSquaredCorneringSpeed(car, road, curvature_per_m);
}

TEST(VehicleModel, DownforceAddsGripWithTheSquareOfSpeed) {
  const Vehicle winged = CarWith(&Vehicle::downforce_per_m, 0.004905);  // 1 g at v^2 = 2000.
  EXPECT_NEAR(BrakingLimitMps2(winged, kLevel, 2000), 16, kRounding);
  EXPECT_NEAR(LateralLimitMps2(winged, kLevel, 2000), 20, kRounding);
  // v^2 k = 10 (1 + v^2 / 2000).
  EXPECT_NEAR(CorneringSquared(winged, kLevel, 0.01), 2000, 1e-9);
  EXPECT_EQ(InverseSquaredCorneringSpeed(winged, kLevel, 0.0049), 0);
  // It also holds the car down over a crest whose curvature is less than its own.
  EXPECT_EQ(InverseSquaredCorneringSpeed(winged, {.dip_per_m = -0.0049}, 0), 0);
}

TEST(VehicleModel, ADipAddsLoadAndACrestTakesItAway) {
  EXPECT_NEAR(TractionMps2(kCar, {.dip_per_m = 0.01}, 981, 0), 16, kRounding);
  EXPECT_NEAR(TractionMps2(kCar, {.dip_per_m = -0.005}, 981, 0), 4, kRounding);
  EXPECT_EQ(TractionMps2(kCar, {.dip_per_m = -0.02}, 981, 0), 0);
  // v^2 k = 10 (1 + v^2 dip / g).
  EXPECT_NEAR(CorneringSquared(kCar, {.dip_per_m = 0.00981}, -0.03), 500, 1e-9);
  EXPECT_NEAR(CorneringSquared(kCar, {.dip_per_m = -0.00981}, 0.03), 250, 1e-9);
  EXPECT_NEAR(CorneringSquared(kCar, {.dip_per_m = -0.01}, 0), 981 * (1 - kLeastLoadShare), 1e-9);
}

TEST(VehicleModel, TheSurfaceScalesTheTyresAndNotTheEngine) {
  constexpr RoadPatch kWet{.grip = 0.5};
  EXPECT_NEAR(CorneringSquared(kCar, kWet, 1.0 / 40), 200, 1e-9);
  EXPECT_EQ(DriveLimitMps2(kCar, kWet, 10, 0), 4);
  EXPECT_EQ(DriveLimitMps2(kCar, kWet, 50, 0), 2);
  EXPECT_NEAR(BrakingToStopMps2(kCar, kWet, 400, 0.03), 4.0 / 5 + 0.4, kRounding);
  const RoadPatch icy_wall = RoadPatch::Of(kLook, {0.6, 0.8, 0}, kCar, 0.1);
  EXPECT_NEAR(icy_wall.bank_sin / icy_wall.bank_cos, 0.9 / 9.81, kRounding);
}

TEST(VehicleModel, GripGrowsLessThanLoadWithSensitivity) {
  Vehicle car = CarWith(&Vehicle::load_sensitivity, 0.5);
  EXPECT_NEAR(LateralLimitMps2(car, {.dip_per_m = 0.03}, 981), 20, kRounding);  // Four times.
  EXPECT_EQ(LateralLimitMps2(car, {.dip_per_m = -0.011}, 981), 0);
  EXPECT_NEAR(GripUnderLoad(car, 0.05 - 1e-9), std::sqrt(0.05), 1e-8);
  // v^2 / 100 = 10 sqrt(1 + 3 v^2 / 2000).
  car.downforce_per_m = 3 * 9.81 / 2000;
  EXPECT_NEAR(CorneringSquared(car, kLevel, 0.01), 2000, 1e-4);
}

TEST(VehicleModel, TheDrivenWheelsHaveTheirShareOfTheTraction) {
  const Vehicle car = CarWith(&Vehicle::driven_share, 0.5);
  EXPECT_EQ(DriveLimitMps2(car, kLevel, 10, 0), 4);
  EXPECT_NEAR(DriveLimitMps2(car, kLevel, 10, 0.06), 3.2, kRounding);
  EXPECT_EQ(TractionMps2(car, kLevel, 100, 0), 8);
}

TEST(VehicleModel, TheLockSetsTheTightestCurvature) {
  EXPECT_NEAR(1 / MostCurvaturePerM(Must(FindVehicle("gt"))), 3.947, 1e-3);  // 2.7 / tan 0.6
  EXPECT_TRUE(std::isinf(MostCurvaturePerM(kCar)));
}

Vehicle CarWithCurves() {
  Vehicle car = kCar;
  car.engine_curve = Shared(EngineCurve{{10, 30, 50}, {6, 4, 1}});
  car.tyre_curve = Shared(TyreCurve{{0, 60}, {9, 15}, {10, 40}});
  return car;
}

GripTable SmallGripTable() {
  return {.speed_mps = {10, 70},
          .load_mps2 = {4.905, 14.715},
          .drive_mps2 = {4, 8, -2, 4},
          .braking_mps2 = {6, 14, 12, 24},
          .lateral_mps2 = {5, 15, 11, 21},
          .exponent = {1, 1, 2, 2}};
}

Vehicle CarWithTable(const GripTable& table = SmallGripTable()) {
  Vehicle car = kCar;
  car.grip_table = Shared(table);
  return car;
}

TEST(VehicleTables, CurvesAreLinearBetweenTheirPointsAndLevelBeyond) {
  const Vehicle car = CarWithCurves();
  EXPECT_EQ(EngineMps2(car, 0), 6);
  EXPECT_NEAR(EngineMps2(car, 40), 2.5, kRounding);
  EXPECT_EQ(EngineMps2(car, 70), 1);
  EXPECT_NEAR(BrakingOnLineMps2(car, kLevel, 400, 0), 11 + 0.4, kRounding);
  EXPECT_NEAR(CorneringSquared(car, kLevel, 0.05), 400, 1e-4);
  // At 20 m/s the grip has doubled, so downforce is the half of it that a weightless car keeps.
  EXPECT_NEAR(LateralLimitMps2(car, {.dip_per_m = -9.81 / 400}, 400), 10, kRounding);
}

TEST(VehicleTables, AGripTableIsBilinearAndHasItsOwnDrag) {
  Vehicle car = CarWithTable();
  car.driven_share = 0.1;
  car.downforce_per_m = 1;
  EXPECT_NEAR(BrakingOnLineMps2(car, kLevel, 1600, 0), 14, kRounding);
  EXPECT_NEAR(DriveLimitMps2(car, kLevel, 40, 0), 3.5, kRounding);
  // At 10 m/s it is a diamond, with limits of 10 and 10.
  EXPECT_NEAR(TractionMps2(car, kLevel, 100, 0.06), 4, kRounding);
  // At 40 m/s the exponent is 1.5, and the limits are 14 and 13: (1 - 0.25^1.5)^(1 / 1.5).
  EXPECT_NEAR(TractionMps2(car, kLevel, 1600, 3.25 / 1600), 14 * std::cbrt(0.875 * 0.875), 1e-9);
  // A quarter of g is half of the least load.
  EXPECT_NEAR(LateralLimitMps2(car, {.dip_per_m = -0.75 * 9.81 / 100}, 100), 2.5, kRounding);
  EXPECT_NEAR(LateralLimitMps2(car, {.dip_per_m = 1}, 100), 15, kRounding);
  car.skill = 0.5;
  EXPECT_NEAR(LateralLimitMps2(car.AsDriven(), {.grip = 0.5}, 100), 2.5, kRounding);
}

TEST(VehicleTables, ASlipperySurfaceTakesATablesDriveOnlyWhereTheWheelsWouldSpin) {
  Vehicle car = CarWithTable();
  MatchNumbersToTables(car);
  EXPECT_NEAR(DriveLimitMps2(car, {.grip = 0.5}, 10, 0), 3, kRounding);
  EXPECT_NEAR(DriveLimitMps2(car, {.grip = 0.5}, 70, 0), 1, kRounding);
}

TEST(VehicleTables, ThePlainNumbersSumThemUp) {
  Vehicle car = CarWithCurves();
  MatchNumbersToTables(car);
  EXPECT_NEAR(car.lateral_grip_mps2, 20, kRounding);
  EXPECT_NEAR(car.braking_mps2, 11, kRounding);
  EXPECT_EQ(car.drive_mps2, 6);
  EXPECT_EQ(car.power_w_per_kg, 120);
}

TEST(VehicleTables, TheCorneringSpeedStopsAtAWeakRowBelowSpeedsThatHold) {
  Vehicle car = kCar;
  car.tyre_curve = Shared(TyreCurve{{0, 20, 21, 22, 80}, {9, 9, 9, 9, 9}, {10, 10, 1, 30, 90}});
  const double squared = CorneringSquared(car, kLevel, 0.01);
  EXPECT_GT(squared, 400);
  EXPECT_LT(squared, 441);
}

TEST(VehicleTables, FaultsAreNamedWithTheirPlace) {
  const auto fails = [](auto change, const char* text, const Reason& why = reason::kInvalidValue) {
    GripTable table = SmallGripTable();
    change(table);
    return FailsWith(CheckTables(CarWithTable(table)), why, text);
  };
  Must(CheckTables(CarWithTable()));
  Must(CheckTables(CarWithCurves()));
  EXPECT_TRUE(fails([](GripTable& table) { table.braking_mps2.pop_back(); },
                    "has none at 70 m/s and a load of 14.715"));
  EXPECT_TRUE(fails([](GripTable& table) { table.speed_mps[1] = 5; }, "speed_mps has 5 after 10"));
  EXPECT_TRUE(fails([](GripTable& table) { table.lateral_mps2[2] = 0; },
                    "grip_table: at 70 m/s and a load of 4.905 m/s^2: lateral_mps2 is 0"));
  EXPECT_TRUE(fails([](GripTable& table) { table.exponent[0] = NAN; }, "exponent is nan"));
  EXPECT_TRUE(fails([](GripTable& table) { table.load_mps2.clear(); }, "load_mps2 is empty"));
  EXPECT_TRUE(fails([](GripTable& table) { table.drive_mps2[1] = -9; }, "could not move"));
  EXPECT_TRUE(fails([](GripTable& table) { table.speed_mps.resize(1001); }, "the most is 1000",
                    reason::kLimitExceeded));
  Vehicle car = Must(FindVehicle("gt"));
  car.engine_curve = Shared(EngineCurve{{0, 10}, {5, -1}});
  EXPECT_TRUE(FailsWith(CheckVehicle("x", car), reason::kInvalidValue,
                        "vehicle x: engine_curve: at 10 m/s: drive_mps2 is -1"));
}

// A number with one derivative, which has only what the model may ask of a Number.
struct Dual {
  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator-(Dual a, Dual b) { return a + b * -1; }
  friend Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.value * b.slope + a.slope * b.value};
  }
  friend Dual operator+(Dual a, double b) { return a + Dual{b}; }
  friend Dual operator-(Dual a, double b) { return a + -b; }
  friend Dual operator*(Dual a, double b) { return a * Dual{b}; }
  friend Dual operator/(Dual a, double b) { return a * (1 / b); }
  friend double ValueOf(Dual a) { return a.value; }
  friend Dual Power(Dual a, double p) {
    return {std::pow(a.value, p), p * std::pow(a.value, p - 1) * a.slope};
  }
  friend Dual Square(Dual a) { return a * a; }
  friend Dual Root(Dual a) { return Power(a, 0.5); }
  friend Dual Reciprocal(Dual a) { return Power(a, -1); }

  double value = 0;
  double slope = 0;
};

TEST(VehicleModel, TheSameCodeGivesDerivatives) {
  for (const Vehicle& car : {Must(FindVehicle("formula")), CarWithCurves(), CarWithTable()}) {
    const auto limits_at = [&](auto squared) {
      const auto load_mps2 = LoadMps2(kRightSideLow, squared, 0.004, -0.001);
      const auto tyres = TyreLimitsAt(car, squared, load_mps2);
      return tyres.share * (tyres.lateral_mps2 + tyres.braking_mps2) +
             EngineMps2(car, Root(squared), load_mps2, 0.7);
    };
    for (const double squared : {200.0, 1500.0, 4500.0}) {
      EXPECT_NEAR(limits_at(Dual{squared, 1}).slope,
                  limits_at(squared + 0.5) - limits_at(squared - 0.5), 1e-7);
    }
  }
}

// The twin tries speeds a millimetre a second apart, with forces as vectors.
TEST(VehicleModel, TheCorneringSpeedIsTheFirstAtWhichTheCarWouldSlideOrFly) {
  std::vector<Vehicle> cars = {CarWithCurves(), CarWithTable()};
  for (const auto& [name, preset] : PresetVehicles()) {
    Must(CheckVehicle(name, preset));
    cars.push_back(preset);
  }
  Random random(3);
  for (size_t round = 0; round < 300; ++round) {
    const Vehicle& car = cars[round % cars.size()];
    const Vec3 ahead = DirectionOr({0, random.Between(-0.3, 0.3), 1}, {});
    const double curvature_per_m = random.Between(-0.2, 0.2) * Square(random.Between(0, 1));
    const RoadPatch road = RoadPatch::Of(ahead, {random.Between(-0.4, 0.4), 1, 0}, car,
                                         random.Between(0.3, 1.2), random.Between(-0.02, 0.02));
    const Vec3 upright = Cross(ahead, kRight);
    const Vec3 normal = upright * road.bank_cos + kRight * road.bank_sin;
    const auto holds = [&](double speed_mps) {
      const double squared = Square(speed_mps);
      const Vec3 force =
          (kRight * curvature_per_m + upright * road.dip_per_m) * squared + kUp * 9.81;
      const TyreLimits<double> limits = TyreLimitsAt(car, squared, Dot(force, normal));
      return std::abs(Dot(force, Cross(normal, ahead))) <=
                 road.grip * limits.share * limits.lateral_mps2 &&
             Dot(force, normal) + DownforceMps2(car, squared) >= kLeastLoadShare * 9.81 * normal.y;
    };
    double speed_mps = 0;
    for (const double step_mps : {0.1, 0.001}) {
      while (speed_mps < car.top_speed_mps && holds(speed_mps + step_mps)) speed_mps += step_mps;
    }
    EXPECT_NEAR(
        std::min(std::sqrt(CorneringSquared(car, road, curvature_per_m)), car.top_speed_mps),
        std::min(speed_mps, car.top_speed_mps), 0.002)
        << round;
  }
}

}  // namespace
}  // namespace trackd
