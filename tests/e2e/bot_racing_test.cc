// trackbot's races: racing behaviour, styles and pit stops through a server, and its report.
#include "core/formats/samples/sample_circuit.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class BotRacing : public CommandLine {
 protected:
  Json Race(const std::string& flags) {
    return Json::parse(Run("trackbot --json s --fast " + flags)).at("cars");
  }

  void ImportSample() {
    Import(MakeSampleCircuit().track);
    Ctl("optimize s");
  }
};

TEST_F(BotRacing, TheFastestOfSixComesThroughFromTheBackWithNoHardContact) {
  ImportSample();
  const Json cars = Race("--racing --cars 6 --skill 0.7,1 --fastest-last --laps 3");
  EXPECT_LE(cars.back().at("place"), 2);
  EXPECT_GE(cars.back().at("overtakes"), 4);
  for (const Json& car : cars) {
    EXPECT_LE(car.at("skill"), cars.back().at("skill"));
    EXPECT_LE(car.at("hardest_contact_mps"), 2);
    EXPECT_EQ(car.at("laps"), 3);
  }
}

TEST_F(BotRacing, CarsThatDriveThroughEachOtherReportHowHardTheyHit) {
  ImportSample();
  const Json cars = Race("--no-traffic --cars 2 --vehicle kart,formula");
  EXPECT_GT(cars[0].at("hardest_contact_mps"), 2);
  EXPECT_EQ(cars[0].at("hardest_contact_mps"), cars[1].at("hardest_contact_mps"));
}

TEST_F(BotRacing, ADriverMeetsItsTargetLap) {
  ImportSample();
  EXPECT_NEAR(Race("--laps 4 --target-lap 44")[0].at("lap_times_s").back(), 44, 0.7);
}

TEST_F(BotRacing, EveryCarMakesItsPitStop) {
  ImportSample();
  ExpectFailure("trackbot s --fast --pit-lap 1", "no pit box");
  const Json lane = Ctl("laps s").at("laps").at(1).at("path_id");
  for (const int station_m : {70, 110}) {
    Ctl(fmt::format(
        "zone add s --kind pit_box --path {} --from-station {} --to-station {} --from-t 0.5",
        lane.dump(), station_m, station_m + 20));
  }
  for (const char* behaviour : {" --racing", ""}) {
    for (const Json& car : Race(fmt::format("--cars 4 --laps 4 --pit-lap 1{}", behaviour))) {
      EXPECT_EQ(car.at("pit_stops"), 1) << behaviour;
      EXPECT_EQ(car.at("laps"), 4) << behaviour;
      EXPECT_LE(car.at("hardest_contact_mps"), 2) << behaviour;
    }
  }
}

TEST_F(BotRacing, ARaceThatFailsNamesWhatIsInTheWayAndStillHasItsReport) {
  Import(SquareTrack());
  Ctl("body set s 77 --sphere 12 --obstacle --at=100,0,100");
  const std::unique_ptr<Process> bot = Start("trackbot --json s --fast --cars 2");
  EXPECT_EQ(bot->Wait(), 1);
  EXPECT_TRUE(Has(bot->Errors(), "body 77"));
  EXPECT_GT(Json::parse(bot->Output()).at("cars").at(1).at("ticks"), 100);
}

}  // namespace
}  // namespace trackd
