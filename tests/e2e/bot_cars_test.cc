// trackbot's two kinds of car, and the options that make them differ from their vehicles.
#include <numbers>

#include "client/trackbot/race.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class BotCars : public CommandLine {
 protected:
  // An oval of 390 m, which takes about 17 s.
  BotCars() {
    std::vector<Vec3> points;
    for (int i = 0; i < 80; ++i) {
      const double angle_rad = i * std::numbers::pi / 40;
      points.push_back({80 * std::sin(angle_rad), 0, 42 * std::cos(angle_rad)});
    }
    Import(ClosedTrack(points));
  }

  Json Race(const std::string& flags) {
    return Json::parse(Run("trackbot --json s --fast " + flags)).at("cars").at(0);
  }

  static double Ratio(const Json& car, const char* to) {
    return car.at("lap_times_s").back().get<double>() / car.at(to).get<double>();
  }
};

TEST_F(BotCars, ADriverFindsTheTrueGripAndItIsSavedAsAVehicle) {
  const Json car = Race("--laps 5 --true-grip 0.75 --delay 0.1 --save-vehicle found");
  EXPECT_EQ(std::tuple(car.at("spins"), car.at("off_track_ticks"), car.at("recoveries")),
            std::tuple(Json(0), Json(0), Json(0)));
  EXPECT_NEAR(Ratio(car, "possible_lap_s"), 1.025, 0.025);
  EXPECT_GT(Ratio(car, "promised_lap_s"), 1.1);
  EXPECT_NEAR(car.at("learned").at("lateral_grip_mps2"), 9, 0.9);
  EXPECT_NEAR(Race("--vehicle found").at("promised_lap_s"), car.at("possible_lap_s"), 1);
}

TEST_F(BotCars, WithoutLearningTheStatedVehicleStays) {
  const Json car = Race("--laps 2 --true-grip 1.25 --no-learning");
  EXPECT_EQ(car.at("learned").at("lateral_grip_mps2"), 12);
  EXPECT_GT(Ratio(car, "promised_lap_s"), 0.99);
}

TEST_F(BotCars, ThePromiseIsTheServersLapInEitherDirection) {
  const Json promised = Ctl("laps s").at("laps").at(0).at("time_s");
  for (const char* flags : {"--point-mass", "--point-mass --reversed"})
    EXPECT_NEAR(Race(flags).at("promised_lap_s"), promised, 0.02) << flags;
}

TEST_F(BotCars, NoiseIsSeeded) {
  const Json car = Race("--noise 1 --tick-rate 30");
  EXPECT_EQ(car.at("off_track_ticks"), 0);
  EXPECT_EQ(Race("--noise 1 --tick-rate 30"), car);
  EXPECT_NE(Race("--noise 1 --tick-rate 30 --seed 1"), car);
}

TEST_F(BotCars, BothKindsFeelTheWeatherAndZones) {
  Must(
      Edit("edits { set_weather { grip: 0.7 } } edits { create_zone { fields { "
           "first_interface { id: 15 } last_interface { id: 25 } grip: 0.6 } } }"));
  for (const char* flags : {"--laps 3", "--laps 2 --point-mass"}) {
    const Json car = Race(flags);
    EXPECT_EQ(car.at("off_track_ticks"), 0) << flags;
    EXPECT_NEAR(Ratio(car, "promised_lap_s"), 1.035, 0.035) << flags;
  }
  // A pace that the dry road would allow is too much for this one.
  const RaceOptions hasty{.session = "s", .fast = true, .point_mass = true, .pace = 1.18};
  EXPECT_GT(Must(RunRace(*client, hasty))[0].off_track_ticks, 0U);
}

TEST_F(BotCars, SpinsAndRecoveriesAreCountedAndTheCarFinishes) {
  const Json car = Race("--rear-grip 0.5 --no-learning");
  EXPECT_GT(car.at("spins"), 0);
  EXPECT_GT(car.at("recoveries"), 0);
  EXPECT_EQ(car.at("laps"), 1);
}

TEST_F(BotCars, BadOptionsAreRefusedByName) {
  ExpectFailure("trackbot s --true-grip nan", "--true-grip");
  ExpectFailure("trackbot s --delay -1", "--delay");
  ExpectFailure("trackbot s --point-mass --delay 0.1", "--delay needs cars with tyres");
  ExpectFailure("trackbot s --cars 501 --barriers", "at most 500");
  ExpectFailure("trackbot s --save-vehicle a/b", "--save-vehicle");
  ExpectFailure("trackbot s --load 1 --noise 1", "--noise");
}

}  // namespace
}  // namespace trackd
