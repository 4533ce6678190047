// Fits vehicles to the logs of simulated cars, from the text of the log on.
#include "core/recording/vehicle_fit.h"

#include <numbers>

#include "client/trackbot/tyre_car/tyre_car.h"
#include "core/formats/samples/sample_circuit.h"
#include "core/formats/vehicles/drive_csv.h"
#include "core/vehicle/vehicle_model.h"
#include "tests/core/driver/test_drive.h"
#include "tests/core/recording/scripted_drive.h"
#include "tests/support/lap_rig.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

absl::StatusOr<VehicleFit> FitLog(std::string_view log, const DriveCsvOptions& options = {},
                                  const char* stated = "gt") {
  ASSIGN_OR_RETURN(const DriveCsv drive, ReadDriveCsv(log, options));
  return FitVehicle(drive.recording, drive.is_on_road ? options.road : nullptr,
                    Must(FindVehicle(stated)));
}

bool Shows(const VehicleFit& fit, double Vehicle::* value) {
  return std::ranges::find(fit.numbers, value, &FittedNumber::value)->unseen == nullptr;
}

// Drag and downforce show only as differences between speeds, so they get three times the
// tolerance.
void ExpectFitOf(const ScriptedCar& car, const VehicleFit& fit, double tolerance) {
  const Vehicle& v = fit.vehicle;
  EXPECT_NEAR(v.lateral_grip_mps2 / car.grip, 1, tolerance);
  EXPECT_NEAR(v.braking_mps2 / car.braking, 1, tolerance);
  EXPECT_NEAR(v.drive_mps2 / car.drive, 1, tolerance);
  EXPECT_NEAR(v.power_w_per_kg / car.power, 1, tolerance);
  EXPECT_NEAR(v.top_speed_mps / car.top_speed, 1, 0.01);
  EXPECT_NEAR(v.drag_per_m, car.drag, 3 * tolerance * car.drag);
  EXPECT_NEAR(v.downforce_per_m, car.downforce, 3 * tolerance * car.downforce);
}

ScriptedCar AfterLaps(ScriptedCar car = {}, int laps = 2) {
  for (int lap = 0; lap < laps; ++lap) car.Lap();
  return car;
}

// Nearly normal, with a deviation of 1.
double Scatter(Random& random) {
  return random.Between(-1, 1) + random.Between(-1, 1) + random.Between(-1, 1);
}

TEST(VehicleFit, FindsEveryNumberFromPositionsAloneForCarsOfAnySize) {
  for (const ScriptedCar& car :
       {AfterLaps(), AfterLaps({8, 9, 4, 90, 0.0004, 0, 50}), AfterLaps({7, 6, 5, 25, 0.02, 0, 9}),
        AfterLaps({4, 5, 1.5, 15, 0.0003, 0, 25})}) {
    SCOPED_TRACE(car.top_speed);
    const VehicleFit fit = Must(FitLog(car.PlainLog()));
    ExpectFitOf(car, fit, 0.04);
    for (const FittedNumber& number : fit.numbers) EXPECT_EQ(number.unseen, nullptr);
    EXPECT_FALSE(fit.delay_s);
  }
}

TEST(VehicleFit, StandsNoiseAnOutLapAStopACrashAndARespawn) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    SCOPED_TRACE(seed);
    ScriptedCar car;
    car.DriveFor(30, 0, 1, 0);
    car.Lap(0.5);
    car.Lap();
    car.now.speed = 3;  // Into a wall, at top speed.
    car.DriveFor(10, 0, 1, 0);
    car.now.x += 40;
    car.DriveFor(9, 1, 0, 0);
    car.now.heading += 0.08;  // It glances off another.
    car.Lap();
    Random random(seed);
    const VehicleFit fit = Must(FitLog(car.Log("t,x,y", 20, [&](const ScriptedState& s) {
      return fmt::format("{},{},{}", s.time_s, s.x + 0.03 * Scatter(random),
                         s.y + 0.03 * Scatter(random));
    })));
    ExpectFitOf(car, fit, 0.08);
    EXPECT_TRUE(Has(absl::StrJoin(fit.notes, "\n"), "crashes and jumps in position were left out"));
  }
}

TEST(VehicleFit, ALoggersSpeedAndHeadingMakeUpForItsPoorPositions) {
  const ScriptedCar car = AfterLaps({}, 3);
  Random random(1);
  // At 45 degrees north, a degree is 111,132 m of latitude and 78,847 m of longitude.
  const std::string log =
      car.Log("UTC Time;Latitude;Longitude;Speed;Heading;Lap", 100, [&](const ScriptedState& s) {
        const int ms = static_cast<int>(std::lround(s.time_s * 1000));
        return fmt::format("14:{:02}:{:06.3f};{:.8f};{:.8f};{:.2f};{:.2f};1", ms / 60'000,
                           ms % 60'000 / 1e3, 45 + (s.y + 0.5 * Scatter(random)) / 111'132,
                           9 + (s.x + 0.5 * Scatter(random)) / 78'847,
                           3.6 * (s.speed + 0.05 * Scatter(random)),
                           std::fmod(3690 - s.heading * 180 / std::numbers::pi, 360));
      });
  ExpectFitOf(car, Must(FitLog(log)), 0.08);
}

TEST(VehicleFit, NamesUnitsAndFramesChangeNothing) {
  const ScriptedCar car = AfterLaps({}, 1);
  const auto log = [&](const char* header, const char* cells, double per_s, double per_m) {
    return car.Log(header, 20, [&](const ScriptedState& s) {
      return fmt::format(fmt::runtime(cells), s.time_s * per_s, s.x * per_m, s.y * per_m,
                         s.speed / 0.44704, 100 * s.throttle);
    });
  };
  for (const std::string& text :
       {log("Timestamp,PositionX,PositionY,PositionZ,Speed,Throttle", "{0},{1},7,{2},{3},{4}", 1e3,
            1),
        log("y [ft]\tx [ft]\tTime [min]", "{2}\t{1}\t{0}", 1 / 60.0, 1 / 0.3048),
        log("%time,field.pose.position.x,field.pose.position.y,field.pose.orientation.x",
            "{0:.0f},{1},{2},0", 1e9, 1)}) {
    SCOPED_TRACE(text.substr(0, 80));
    ExpectFitOf(car, Must(FitLog(text)), 0.04);
  }
  const std::string in_cm = log("t,x,y,z", "{0},{1},{2},0", 1, 100);
  ExpectFitOf(car, Must(FitLog(in_cm, {.frame = "unreal"})), 0.04);
  EXPECT_TRUE(FailsWith(FitLog(in_cm), reason::kBadFile, "as in x_cm"));
  EXPECT_TRUE(FailsWith(FitLog(log("t,x,y,speed_kmh", "{0},{1},{2},{3}", 1, 1)), reason::kBadFile,
                        "its speeds are 0.621 times"));
}

TEST(VehicleFit, KeepsWhatTheLogDoesNotShow) {
  const Vehicle gt = Must(FindVehicle("gt"));
  ScriptedCar straight;
  straight.DriveFor(3, 1, 0, 0);  // To 24 m/s, and power limits it only from 300 / 8 = 37.5 m/s.
  const VehicleFit fit = Must(FitLog(straight.PlainLog()));
  EXPECT_NEAR(fit.vehicle.drive_mps2, 8, 0.2);
  for (double Vehicle::* value :
       {&Vehicle::lateral_grip_mps2, &Vehicle::braking_mps2, &Vehicle::top_speed_mps,
        &Vehicle::power_w_per_kg, &Vehicle::downforce_per_m}) {
    EXPECT_FALSE(Shows(fit, value));
    EXPECT_EQ(fit.vehicle.*value, gt.*value);
  }

  // The pedals say that this was never near a limit.
  ScriptedCar gentle;
  gentle.Lap(0.4);
  const VehicleFit eased =
      Must(FitLog(gentle.Log("t,x,y,throttle,brake", 20, [](const ScriptedState& s) {
        return fmt::format("{},{},{},{},{}", s.time_s, s.x, s.y, s.throttle, s.brake);
      })));
  EXPECT_EQ(eased.vehicle.braking_mps2, gt.braking_mps2);
  EXPECT_EQ(eased.vehicle.drive_mps2, gt.drive_mps2);
  EXPECT_EQ(eased.vehicle.power_w_per_kg, gt.power_w_per_kg);
}

TEST(VehicleFit, GatheringSpeedRoundACircleIsNoDownforce) {
  // It gains 1 m/s^2 for 14 s, and then holds 14 m/s round 28 m, which takes 7 m/s^2.
  std::string log = "t,x,y\n";
  for (int i = 0; i < 1500; ++i) {
    const double t = i / 50.0;
    const double angle = (t < 14 ? t * t / 2 : 14 * t - 98) / 28;
    log += fmt::format("{},{},{}\n", t, 28 * std::cos(angle), 28 * std::sin(angle));
  }
  const VehicleFit fit = Must(FitLog(log));
  EXPECT_NEAR(fit.vehicle.lateral_grip_mps2, 7, 0.1);
  EXPECT_EQ(fit.vehicle.downforce_per_m, 0);
}

TEST(VehicleFit, AllowsForTheSessionsBankingAndWeather) {
  // At 40 m/s round 100 m banked by b = 0.3, the tyres' side force over their load is
  // (16 cos b - g sin b) / (16 sin b + g cos b) = 0.8785. In weather of 0.8 that needs a grip of
  // 0.8785 g / 0.8 = 10.77 m/s^2.
  Track track = BankedCircle(200, 100, 0.3);
  track.SetWeatherGrip(0.8);
  const RoadFromAbove road(track);
  std::string log = "t,x,y\n";
  for (int i = 0; i < 1000; ++i)
    log +=
        fmt::format("{},{},{}\n", i / 50.0, 100 * std::cos(i / 125.0), 100 * std::sin(i / 125.0));
  const VehicleFit fit = Must(FitLog(log, {.road = &road}));
  EXPECT_NEAR(fit.vehicle.lateral_grip_mps2, 10.77, 0.1);
  EXPECT_FALSE(Shows(fit, &Vehicle::top_speed_mps));
  EXPECT_FALSE(Shows(fit, &Vehicle::downforce_per_m));
  const RoadFromAbove elsewhere(BankedCircle(200, 300, 0.3));
  EXPECT_NEAR(Must(FitLog(log, {.road = &elsewhere})).vehicle.lateral_grip_mps2, 16, 0.1);
}

TEST(VehicleFit, FindsTheLimitsAndTheDelayOfACarWithTyres) {
  Vehicle truth = Must(FindVehicle("gt"));
  truth.lateral_grip_mps2 = truth.braking_mps2 = 9;
  truth.drive_mps2 = 4;
  truth.power_w_per_kg = 120;
  truth.drag_per_m = 0.0004;
  truth.top_speed_mps = 55;
  const Terrain plane;
  TyreCar car(truth, {.delay_s = 0.1});
  car.Place(plane, {}, kLook);
  std::string log = "time_s,x_m,y_m,z_m,throttle,brake\n";
  double time_s = 0;
  const auto drive = [&](double seconds, const std::function<CarControls(double)>& controls_at) {
    for (int tick = 0; tick < 60 * seconds; ++tick, time_s += 1.0 / 60) {
      const CarControls controls = controls_at(tick / 60.0);
      const Vec3 at = car.position();
      log += fmt::format("{:.4f},{:.3f},{:.3f},{:.3f},{},{}\n", time_s, at.x, at.y, at.z,
                         controls.throttle, controls.brake);
      car.Advance(plane, controls, 1.0 / 60);
    }
  };
  for (const double way : {1, -1}) {
    drive(45, [](double) { return CarControls{.throttle = 1}; });
    // Full brake is 1.25 times what the tyres take.
    drive(4, [](double) { return CarControls{.brake = 0.78}; });
    drive(14, [&](double t) { return CarControls{way * 0.02 * t, 0.3}; });
    drive(5, [](double) { return CarControls{.brake = 0.5}; });
  }
  const VehicleFit fit = Must(FitLog(log));
  ExpectFitOf({9, 9, 4, 120, 0.0004, 0, 55}, fit, 0.07);
  EXPECT_NEAR(fit.delay_s.value_or(0), 0.1, 0.025);
}

// The driver keeps some of its braking in hand, which the pedal shows.
TEST(VehicleFit, FindsTheBrakingOfACarThatWasRaced) {
  for (const Track& track : {Stadium(25), MakeSampleCircuit().track}) {
    for (const char* name : {"gt", "kart"}) {
      const Vehicle truth = Must(FindVehicle(name));
      LapRig rig(track, {.profile = {truth}});
      std::string log = "time_s,x_m,y_m,z_m,throttle,brake\n";
      rig.Run(3, [&] {
        const Vec3 at = rig.car().position();
        const CarControls& controls = rig.answers().controls;
        log += fmt::format("{:.4f},{:.3f},{:.3f},{:.3f},{:.3f},{:.3f}\n", rig.now_s(), at.x, at.y,
                           at.z, controls.throttle, controls.brake);
      });
      const RoadFromAbove road(track);
      const VehicleFit fit = Must(FitLog(log, {.road = &road}, name));
      const double squared = Square(0.45 * truth.top_speed_mps);
      EXPECT_NEAR(BrakingLimitMps2(fit.vehicle, {}, squared) / BrakingLimitMps2(truth, {}, squared),
                  0.975, 0.045)
          << name;
    }
  }
}

TEST(DriveCsv, TakesOneCarOfSeveralAndMendsALoggersHabits) {
  const ScriptedCar quick = AfterLaps({}, 1);
  const std::string log = quick.Log("lap_time,driver,x,y", 10, [](const ScriptedState& s) {
    const double clock_s = std::fmod(s.time_s, 40);
    const std::string own =
        std::lround(s.time_s * 100) % 97 == 0 ? "nan," : fmt::format("{},{}", s.x, s.y);
    return fmt::format("{0},Slow,{1},{2}\n{0},Quick,{3}", clock_s, s.x / 2, s.y / 2, own);
  });
  ExpectFitOf(quick, Must(FitLog(log)), 0.04);
  EXPECT_NEAR(Must(FitLog(log, {.car = "slow"})).vehicle.drive_mps2, quick.drive / 2, 0.2);
  EXPECT_TRUE(FailsWith(FitLog(log, {.car = "7"}), reason::kInvalidValue, "no car \"7\""));
}

TEST(DriveCsv, WhatCannotBeFittedIsRefusedWithItsCause) {
  ScriptedCar parked;
  parked.DriveFor(20, 0, 1, 0);
  Random random(1);
  const std::string jitter = parked.Log("t,x,y", 20, [&](const ScriptedState& s) {
    return fmt::format("{},{},{}", s.time_s, Scatter(random), Scatter(random));
  });
  for (const auto& [log, words] :
       {std::pair<std::string, const char*>("x,y\n1,2\n", "does not name the time"),
        {"t,speed\n1,2\n", "does not name the coordinates"},
        {"1,2,3\n", "no header"},
        {"t,x,y\n0,0,0\n1,abc,0\n", "line 3: x (column 2)"},
        {"t,x,y\n0,0,0\n0,1,0\n0,2,0\n", "one time but different positions"},
        {parked.PlainLog(), "too little"},
        {jitter, "too little"},
        {AfterLaps().PlainLog(3000), "at least one a second"}})
    EXPECT_TRUE(FailsWith(FitLog(log), reason::kBadFile, words));
}

}  // namespace
}  // namespace trackd
