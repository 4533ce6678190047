#include "client/trackbot/tyre_car/slipstream.h"

#include <gtest/gtest.h>

namespace trackd {
namespace {

TyreCar CarInTheAir(const Vec3& position, const Vec3& forward = kLook, const char* vehicle = "gt") {
  TyreCar car(*FindVehicle(vehicle));
  car.Place(Terrain(), position, forward, 50);
  return car;
}

TEST(Slipstream, IsStrongestRightBehindACarThatGoesTheSameWay) {
  const TyreCar leader = CarInTheAir({});
  EXPECT_NEAR(WakeBehind(leader, CarInTheAir({0, 0, -4.5001})), 1, 1e-3);
  // A gap of six lengths halves it.
  EXPECT_NEAR(WakeBehind(leader, CarInTheAir({0, 0, -7 * 4.5})), 0.5, 1e-9);
  EXPECT_EQ(WakeBehind(leader, CarInTheAir({3, 0, -10})), 0);
  EXPECT_EQ(WakeBehind(leader, CarInTheAir({0, 0, 10})), 0);
  EXPECT_EQ(WakeBehind(leader, CarInTheAir({0, 0, -10}, -kLook)), 0);
  EXPECT_EQ(WakeBehind(leader, leader), 0);
}

TEST(Slipstream, TakesAwayDragAndDownforce) {
  TyreCar leader = CarInTheAir({}, kLook, "formula");
  TyreCar follower = CarInTheAir({0, 0, -5.6}, kLook, "formula");
  SetSlipstreams(std::array{&leader, &follower});
  for (TyreCar* car : {&leader, &follower}) car->Advance(Terrain(), {}, 1);
  // Coasting against a drag k for a second adds k to 1 / v.
  const auto drag_per_m = [](const TyreCar& car) { return 1 / car.velocity().z - 1.0 / 50; };
  EXPECT_NEAR(drag_per_m(follower) / drag_per_m(leader), 0.6, 0.02);
  const auto downforce_per_m = [](const TyreCar& car) {
    return (car.load_mps2() - 9.81) / SquaredLength(car.velocity());
  };
  EXPECT_NEAR(downforce_per_m(follower) / downforce_per_m(leader), 0.85, 0.02);
}

}  // namespace
}  // namespace trackd
