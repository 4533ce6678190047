#include "client/trackbot/car.h"

#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// How far from the centre of a 50 m circle the car is after a second of trying to follow it.
double RadiusAfterASecond(double speed_mps, double grip = 1, double downforce_per_m = 0) {
  Car car{.vehicle = Must(FindVehicle("gt")), .speed_mps = speed_mps, .grip = grip};
  car.vehicle.downforce_per_m = downforce_per_m;
  for (int tick = 0; tick < 60; ++tick) car.Advance({.curvature_per_m = 1.0 / 50}, 1.0 / 60);
  return Distance(car.position, {50, 0, 0});
}

TEST(Car, HoldsACornerWithinItsGripAndRunsWideBeyondIt) {
  EXPECT_NEAR(RadiusAfterASecond(24), 50, 0.01);  // The limit is the root of 12 * 50, 24.5 m/s.
  EXPECT_GT(RadiusAfterASecond(30), 52);
}

TEST(Car, HasLessGripOnAWetRoadAndMoreWithDownforce) {
  EXPECT_NEAR(RadiusAfterASecond(17, 0.5), 50, 0.01);  // The limit is the root of 6 * 50, 17.3 m/s.
  EXPECT_GT(RadiusAfterASecond(24, 0.5), 52);
  // 30 m/s needs 18 m/s^2, and 12 (1 + 0.006 * 900 / 9.81) is 18.6.
  EXPECT_NEAR(RadiusAfterASecond(30, 1, 0.006), 50, 0.01);
}

TEST(Car, CannotBrakeOverACrestThatTakesAllItsLoad) {
  const auto braking_mps2 = [](double crest_radius_m) {
    Car car{.vehicle = Must(FindVehicle("gt")), .speed_mps = 30, .dip_per_m = -1 / crest_radius_m};
    car.vehicle.drag_per_m = 0;
    car.Advance({.acceleration_mps2 = -100}, 1.0 / 60);
    return (30 - car.speed_mps) * 60;
  };
  EXPECT_NEAR(braking_mps2(200), 12 * (1 - 900 / 200.0 / 9.81), 0.1);
  EXPECT_NEAR(braking_mps2(80), 0, 1e-6);
}

TEST(Car, AcceleratesAndBrakesNoHarderThanItsVehicle) {
  Car car{.vehicle = Must(FindVehicle("gt"))};
  car.Advance({.acceleration_mps2 = 1000}, 1);
  EXPECT_NEAR(car.speed_mps, 5.3, 1e-9);
  car.speed_mps = 40;
  car.Advance({.acceleration_mps2 = -1000}, 1);
  EXPECT_NEAR(car.speed_mps, 40 - 12 - 1, 1e-9);  // Drag is 1 m/s^2 at 40 m/s.
}

TEST(Car, IsHeldByBankingAndSlowedByAHill) {
  Car car{.vehicle = Must(FindVehicle("gt")), .speed_mps = 30};
  for (int tick = 0; tick < 60; ++tick) {
    car.road_up = kUp * std::cos(0.3) + car.Right() * std::sin(0.3);
    car.Advance({.curvature_per_m = std::cos(0.3) / 50}, 1.0 / 60);
  }
  EXPECT_NEAR(Distance(car.position, {50, 0, 0}), 50, 0.01);

  Car climber{.vehicle = car.vehicle, .road_up = {0, 0.96, -0.28}};
  climber.Advance({.acceleration_mps2 = 1000}, 1);
  EXPECT_NEAR(climber.speed_mps, 5.3 - 0.28 * 9.81, 1e-9);
}

TEST(Car, TouchesOnlyWhatItsBoxOverlaps) {
  const Car car{.vehicle = Must(FindVehicle("gt"))};
  EXPECT_TRUE(car.Touches({car.vehicle, {1.9, 0, 4.4}}));
  EXPECT_FALSE(car.Touches({car.vehicle, {2.1, 0, 0}}));
  EXPECT_TRUE(car.Touches({car.vehicle, {3.2, 0, 0}, 1.57}));
  EXPECT_FALSE(car.Touches({car.vehicle, {0, 5, 0}}));
}

TEST(Car, ThePairsThatTouchAreThoseThatAScanFinds) {
  Random random(1);
  std::vector<Car> cars;
  std::vector<const Car*> listed;
  cars.reserve(200);
  for (int i = 0; i < 200; ++i) {
    cars.push_back({Must(FindVehicle(i % 2 == 0 ? "gt" : "kart")), Horizontal(random.Within(30)),
                    random.Between(0, 7)});
    listed.push_back(&cars.back());
  }
  CarPairs expected;
  for (size_t b = 0; b < cars.size(); ++b) {
    for (size_t a = 0; a < b; ++a) {
      if (cars[a].Touches(cars[b])) expected.emplace(a, b);
    }
  }
  EXPECT_GT(expected.size(), 20U);
  EXPECT_EQ(TouchingPairs(listed), expected);
}

}  // namespace
}  // namespace trackd
