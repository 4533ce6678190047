#include "core/vehicle/vehicle_model.h"

#include <gtest/gtest.h>

#include "core/optimize/jet.h"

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
  const Tyres<double> tyres = TyresOn(kCar, kRightSideLow, 735.75, 0.01);
  EXPECT_NEAR(tyres.lateral, 0, kRounding);
  EXPECT_NEAR(tyres.load, 1.25, kRounding);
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

// This holds the solver's form of each limit to the closed form, as either is extended.
TEST(VehicleModel, TheConstraintsAreJustMetAtTheLimits) {
  for (const RoadPatch& road : {kLevel, kUphill, kRightSideLow}) {
    for (const double curvature_per_m : {-0.03, -0.001, 0.002, 0.05}) {
      const auto worst = [&](double speed_mps, double push_mps2) {
        const Tyres<double> tyres = TyresOn(kCar, road, Square(speed_mps), curvature_per_m);
        return std::ranges::max(DrivingConstraints(kCar, tyres, tyres, push_mps2, speed_mps));
      };
      const double most_mps =
          1 / std::sqrt(InverseSquaredCorneringSpeed(kCar, road, curvature_per_m));
      EXPECT_NEAR(worst(most_mps, 0), 0, 1e-9);
      for (const double speed_mps : {0.1 * most_mps, 0.6 * most_mps, 0.95 * most_mps}) {
        const double traction = TractionMps2(kCar, road, Square(speed_mps), curvature_per_m);
        EXPECT_LT(worst(speed_mps, 0), 0);
        EXPECT_NEAR(worst(speed_mps, -traction), 0, 1e-9);
        EXPECT_NEAR(worst(speed_mps, std::min(traction, EngineMps2(kCar, speed_mps))), 0, 1e-9);
      }
    }
  }
}

TEST(VehicleModel, TheSameCodeGivesDerivatives) {
  // On level ground the spare grip is 1 - (u k / 10)^2, where u = v^2.
  using Dual = Jet<2>;
  const Dual spare =
      TyresOn(kCar, kLevel, Dual::Variable(0, 400), Dual::Variable(1, 0.015)).SquaredSpareGrip();
  EXPECT_NEAR(spare.value, 0.64, kRounding);
  EXPECT_NEAR(spare.first[0], -0.0018, kRounding);                  // -2 u k^2 / 100
  EXPECT_NEAR(spare.first[1], -48, kRounding);                      // -2 u^2 k / 100
  EXPECT_NEAR(spare.second[Dual::PairOf(1, 0)], -0.24, kRounding);  // -4 u k / 100
  EXPECT_NEAR(spare.second[Dual::PairOf(1, 1)], -3200, 1e-9);       // -2 u^2 / 100
}

}  // namespace
}  // namespace trackd
