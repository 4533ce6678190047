#include "client/trackbot/tyre_car/tyre_car.h"

#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr double kPadTickS = 1.0 / 60;

Vehicle PadTruck() {
  return {.top_speed_mps = 33,
          .lateral_grip_mps2 = 5,
          .braking_mps2 = 6,
          .drive_mps2 = 2,
          .power_w_per_kg = 35,
          .drag_per_m = 0.0004,
          .length_m = 9,
          .width_m = 2.5,
          .wheelbase_m = 5.5};
}

Vehicle PadWingedCar() {
  Vehicle vehicle = Must(FindVehicle("gt"));
  vehicle.downforce_per_m = 0.004;
  vehicle.load_sensitivity = 0.2;
  return vehicle;
}

Vehicle PadTableCar() {
  Vehicle vehicle = Must(FindVehicle("gt"));
  vehicle.grip_table = Shared(GripTable{.speed_mps = {0, 60},
                                        .load_mps2 = {9.81, 19.62},
                                        .drive_mps2 = {6, 6, 6, 6},
                                        .braking_mps2 = {10, 20, 22, 32},
                                        .lateral_mps2 = {9, 18, 21, 30},
                                        .exponent = {1.6, 1.6, 1.6, 1.6}});
  return vehicle;
}

Vehicle PadCurveCar() {
  Vehicle vehicle = Must(FindVehicle("gt"));
  vehicle.tyre_curve =
      Shared(TyreCurve{.speed_mps = {0, 60}, .braking_mps2 = {10, 16}, .lateral_mps2 = {11, 17}});
  vehicle.engine_curve = Shared(EngineCurve{.speed_mps = {0, 60}, .drive_mps2 = {8, 4}});
  return vehicle;
}

struct PadCase {
  Vehicle vehicle;
  double speed_mps;
  double lateral_mps2;
  double braking_mps2;  // Without drag.
};

std::vector<PadCase> PadCases() {
  // At 40 m/s the wings add 6.4 m/s^2, and 12 (16.21 / 9.81)^0.8 = 17.93.
  return {{Must(FindVehicle("gt")), 30, 12, 12},
          {Must(FindVehicle("kart")), 18, 13, 9},
          {Must(FindVehicle("f1tenth")), 5, 7, 6},
          {PadTruck(), 18, 5, 6},
          {PadWingedCar(), 40, 17.93, 17.93},
          {PadTableCar(), 30, 15, 16},
          {PadCurveCar(), 30, 14, 13}};
}

void Hold(TyreCar& car, const CarControls& controls, double seconds, const Terrain& terrain = {},
          double tick_s = kPadTickS) {
  for (int tick = 0; tick < std::lround(seconds / tick_s); ++tick)
    car.Advance(terrain, controls, tick_s);
}

TyreCar Rolling(const Vehicle& vehicle, double speed_mps, const Chassis& chassis = {}) {
  TyreCar car(vehicle, chassis);
  car.Place({}, {}, kLook, speed_mps);
  return car;
}

// The most that it turns its path by while the wheel is wound on slowly at a steady speed.
double SkidPadMps2(const Vehicle& vehicle, double speed_mps, double tick_s = kPadTickS) {
  TyreCar car = Rolling(vehicle, speed_mps);
  double most_mps2 = 0;
  for (int tick = 0; tick * tick_s < 40; ++tick) {
    const Vec3 before = car.velocity();
    const double throttle = 40 * (1 - Length(before) / speed_mps);
    car.Advance({}, {.wheel_angle_rad = tick * tick_s * 0.006, .throttle = throttle}, tick_s);
    most_mps2 =
        std::max(most_mps2, Length(Cross(before, car.velocity())) / Length(before) / tick_s);
  }
  return most_mps2;
}

TEST(TyreCar, CornersAsHardAsItsVehicleAndNoHarder) {
  for (const PadCase& pad : PadCases()) {
    const double share = SkidPadMps2(pad.vehicle, pad.speed_mps) / pad.lateral_mps2;
    EXPECT_GT(share, 0.95) << pad.lateral_mps2;
    EXPECT_LT(share, 1.02) << pad.lateral_mps2;
  }
}

TEST(TyreCar, BrakesAsHardAsItsVehicleAndNoHarder) {
  for (const PadCase& pad : PadCases()) {
    double best_mps2 = 0;
    for (int percent = 30; percent <= 100; ++percent) {
      // From the speed at which it will be at `speed_mps` half way through the measurement.
      TyreCar car = Rolling(pad.vehicle, pad.speed_mps + 0.45 * pad.braking_mps2);
      Hold(car, {.brake = percent / 100.0}, 0.4);
      const double before_mps = Length(car.velocity());
      Hold(car, {.brake = percent / 100.0}, 0.2);
      const double drag_mps2 =
          pad.vehicle.grip_table ? 0 : pad.vehicle.drag_per_m * pad.speed_mps * pad.speed_mps;
      best_mps2 = std::max(best_mps2, (before_mps - Length(car.velocity())) / 0.2 - drag_mps2);
    }
    EXPECT_NEAR(best_mps2 / pad.braking_mps2, 1, 0.035) << pad.braking_mps2;
  }
}

TEST(TyreCar, AcceleratesAsItsEngineAndDragSay) {
  for (const Vehicle& vehicle : {Must(FindVehicle("gt")), Must(FindVehicle("kart")),
                                 Must(FindVehicle("f1tenth")), PadTruck()}) {
    TyreCar car = Rolling(vehicle, 0, {.delay_s = 0});
    double expected_mps = 0;
    for (int tick = 1; tick <= 60'000; ++tick) {
      const double engine_mps2 =
          std::min(vehicle.drive_mps2, vehicle.power_w_per_kg / std::max(expected_mps, 0.1));
      expected_mps += (engine_mps2 - vehicle.drag_per_m * expected_mps * expected_mps) / 1000;
      expected_mps = std::min(expected_mps, vehicle.top_speed_mps);
      if (tick % 1000 != 0) continue;
      Hold(car, {.throttle = 1}, 1);
      ASSERT_NEAR(car.velocity().z, expected_mps, 0.02 * expected_mps) << vehicle.length_m;
    }
  }
}

TEST(TyreCar, ItsTrueLimitsCanDifferFromTheStatedOnes) {
  EXPECT_NEAR(SkidPadMps2(TrueVehicle(Must(FindVehicle("gt")), {.grip = 0.75}), 30), 9, 0.3);
  EXPECT_NEAR(SkidPadMps2(TrueVehicle(PadTableCar(), {.grip = 1.25}), 30), 18.75, 0.9);
}

TEST(TyreCar, IsTheSameCarAtAnyTickRate) {
  for (const PadCase& pad : PadCases()) {
    const double usual_mps2 = SkidPadMps2(pad.vehicle, pad.speed_mps);
    for (const double tick_s : {0.1, 0.05, 0.002})
      EXPECT_NEAR(SkidPadMps2(pad.vehicle, pad.speed_mps, tick_s) / usual_mps2, 1, 0.02) << tick_s;
  }
}

TEST(TyreCar, ControlsActAfterTheDelayAndTheWheelsTurnAtTheirRate) {
  TyreCar car = Rolling(Must(FindVehicle("gt")), 0, {.delay_s = 0.1});
  Hold(car, {.wheel_angle_rad = 1, .throttle = 1}, 0.1);
  EXPECT_EQ(car.velocity(), Vec3{});
  EXPECT_EQ(car.wheel_angle_rad(), 0);
  Hold(car, {.wheel_angle_rad = 1, .throttle = 1}, 0.25);
  EXPECT_NEAR(car.wheel_angle_rad(), 0.25 * 1.2, 1e-9);
  EXPECT_GT(car.yaw_rate_rps(), 0);
  EXPECT_GT(car.position().x, 0);
  Hold(car, {.wheel_angle_rad = 1}, 1);
  EXPECT_EQ(car.wheel_angle_rad(), car.vehicle().max_steer_rad);
}

TEST(TyreCar, LockedWheelsStopItLaterAndDoNotSteer) {
  TyreCar car = Rolling(Must(FindVehicle("gt")), 30);
  Hold(car, {.brake = 1}, 1);
  EXPECT_EQ(car.WheelSpeedsMps(), (std::array<double, 4>{}));
  const double before_mps = car.velocity().z;
  Hold(car, {.wheel_angle_rad = 0.1, .brake = 1}, 0.5);
  EXPECT_NEAR((before_mps - car.velocity().z) / 0.5, 0.83 * 12, 0.5);
  EXPECT_LT(std::abs(car.velocity().x), 0.3);
}

TEST(TyreCar, TooMuchThrottleSpinsTheWheelsAndThenTheCar) {
  Vehicle vehicle = TrueVehicle(Must(FindVehicle("gt")), {.power = 2});
  vehicle.driven_share = 0.6;
  TyreCar car = Rolling(vehicle, 10);
  Hold(car, {.throttle = 1}, 0.5);
  EXPECT_GT(car.WheelSpeedsMps()[2], 1.5 * car.velocity().z);
  EXPECT_NEAR(car.WheelSpeedsMps()[0], car.velocity().z, 0.1);
  EXPECT_EQ(car.spins(), 0);
  Hold(car, {.wheel_angle_rad = 0.1, .throttle = 1}, 1.5);
  EXPECT_EQ(car.spins(), 1);
}

TEST(TyreCar, ReversesAndStandsStillOnABank) {
  const Track track = BankedCircle(200, 100, 0.3);
  const Terrain terrain(track);
  const Interface& start = track.interfaces().Find(InterfaceId{1})->iface;
  TyreCar car(Must(FindVehicle("gt")));
  car.Place(terrain, start.position, start.look() + start.right());
  Hold(car, {.throttle = 0.8, .reverse = true}, 1, terrain);
  EXPECT_LT(Dot(car.velocity(), car.forward()), -1);
  Hold(car, {.brake = 0.5}, 3, terrain);
  const Vec3 parked = car.position();
  Hold(car, {.brake = 0.5}, 20, terrain);
  EXPECT_TRUE(Near(car.position(), parked, 1e-4));
  EXPECT_EQ(car.spins(), 0);
}

// A straight with a crest of this radius half way along.
Track PadCrest(double radius_m) {
  std::vector<Vec3> points;
  for (int z = -100; z <= 200; z += 2) {
    const double within_m = std::min(std::abs(z), 15);
    points.push_back({0, -within_m * (std::abs(z) - within_m / 2) / radius_m, 1.0 * z});
  }
  return OpenTrack(points);
}

TEST(TyreCar, LeavesTheGroundOnACrestThatIsTooSharpForItsSpeed) {
  const Terrain terrain(PadCrest(100));  // Weightless at the root of 9.81 * 100, 31.3 m/s.
  for (const auto& [speed_mps, flies] : {std::pair(27.0, false), std::pair(40.0, true)}) {
    TyreCar car(Must(FindVehicle("gt")));
    car.Place(terrain, {0, -3.4, -30}, kLook, speed_mps);
    bool flew = false;
    while (car.position().z < 190) {
      car.Advance(terrain, {}, kPadTickS);
      flew |= car.airborne();
      ASSERT_TRUE(car.ground().on_track);
    }
    EXPECT_EQ(flew, flies);
    EXPECT_NEAR(car.load_mps2(), 9.81 * std::cos(0.15), 0.1);
  }
}

TEST(TyreCar, BarriersAreSolidIfAskedFor) {
  const Terrain terrain(OpenTrack({{0, 0, 0}, {0, 0, 200}, {0, 0, 400}}));
  for (const bool barriers : {false, true}) {
    TyreCar car(Must(FindVehicle("gt")), {.barriers = barriers});
    car.Place(terrain, {0, 0, 10}, {1, 0, 2}, 30);
    Hold(car, {}, 2, terrain);
    EXPECT_EQ(car.ground().on_track, barriers);
    EXPECT_EQ(car.barrier_hits() > 0, barriers);
    EXPECT_EQ(Length(car.velocity()) < 26, barriers);
  }
}

TEST(TyreCar, StaysFiniteAndRepeatsItselfUnderAnyControls) {
  for (const PadCase& pad : PadCases()) {
    std::vector<Vec3> ends;
    for (int run = 0; run < 2; ++run) {
      Random random(7);
      const Track track = RandomTrack(random);
      const Terrain terrain(track);
      TyreCar car(pad.vehicle, {.barriers = pad.speed_mps > 20});
      car.Place(terrain, track.interfaces().Find(InterfaceId{1})->iface.position, kLook);
      for (int change = 0; change < 100; ++change) {
        const CarControls controls{random.Chance(0.1) ? std::nan("") : random.Between(-1, 1),
                                   random.Between(0, 2), random.Between(-3, 1), random.Chance(0.2)};
        Hold(car, controls, 0.6, terrain, random.Between(0.002, 0.1));
        ASSERT_LT(Length(car.velocity()), 100);
        ASSERT_LT(std::abs(car.yaw_rate_rps()), 50);
      }
      ends.push_back(car.position());
    }
    EXPECT_EQ(ends[0], ends[1]);
  }
}

}  // namespace
}  // namespace trackd
