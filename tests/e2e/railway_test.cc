// The sample railway, run through the real programs.
#include "client/trackbot/trains.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class SampleRailway : public CommandLine {
 protected:
  SampleRailway() {
    Run("trackctl sample @.");
    Lay();
  }

  void Lay() { Ctl("import s @railway.tmx"); }

  Json Trains(const std::string& flags) {
    Lay();
    return Json::parse(Run("trackbot --json s --fast --trains " + flags));
  }
};

TEST_F(SampleRailway, AnHourWithRandomSwitchThrowsHasNoCollisionSplitOrStarvedTrain) {
  const Json hour = Trains("3600 --throw-every 5");
  EXPECT_EQ(hour.at("contacts"), 0);
  EXPECT_EQ(hour.at("splits"), 0);
  EXPECT_EQ(hour.at("standstills"), 0);
  EXPECT_LT(hour.at("longest_wait_s"), 90);
  EXPECT_GT(hour.at("longest_wait_s"), 5);
  EXPECT_GT(hour.at("switch_throws"), 500);
  EXPECT_GT(hour.at("vanished"), 60);
  EXPECT_GT(hour.at("halts"), 60);
}

TEST_F(SampleRailway, TheSameSeedGivesTheSameRunThroughAServerRestartToo) {
  const std::string address = server->grpc();
  const Client own({address});
  const auto run = [&](std::uint64_t seed, int restart_every) {
    Lay();
    int ticks = 0;
    const TrainEvents events{.tick = [&](const v1::RunTrainsResponse& /*response*/) {
      if (++ticks % restart_every == 0) Restart({"--listen", address});
    }};
    return Must(RunTrains(own, {.session = "s", .seed = seed, .fast = true}, {300, 8, 5}, events));
  };
  const TrainsResult first = run(1, 1 << 30);
  EXPECT_TRUE(run(1, 1700) == first);
  EXPECT_FALSE(run(2, 1 << 30) == first);
}

TEST_F(SampleRailway, ASwitchIsThrownByNameAndSendsTrainsElsewhere) {
  const auto vanish_at = [&](const char* sink) {
    return Has(Run("trackctl train run s --for 600"), fmt::format("vanishes at {}", sink));
  };
  EXPECT_FALSE(vanish_at("harbour"));
  EXPECT_TRUE(Has(Run("trackctl switch s to-harbour"), "set switch to-harbour to path"));
  EXPECT_TRUE(vanish_at("harbour"));
  int thrown = 0;
  const Json listed = Ctl("switch s");
  for (const Json& one : listed.at("switches")) thrown += one.at("set_to_path_id") != 0 ? 1 : 0;
  EXPECT_EQ(thrown, 1);
  Ctl("export s @saved.json");
  Ctl("switch s to-harbour --to straight");
  EXPECT_FALSE(vanish_at("harbour"));
  Ctl("import s @saved.json");
  Restart();
  EXPECT_TRUE(vanish_at("harbour"));
  ExpectFailure("trackctl switch s nowhere", "no switch is called");
  ExpectFailure("trackctl switch s bypass --to left", "straight, branch");
  EXPECT_EQ(Ctl("train run s --for 5 --max-trains 0 --spawn works=7").at("trains").at(0).at("cars"),
            7);
}

TEST_F(SampleRailway, ATrainIsStoppedAndStartedFromOutside) {
  std::vector<double> speeds_mps;
  const TrainEvents events{.tick = [&](const v1::RunTrainsResponse& response) {
    speeds_mps.push_back(response.trains(0).speed_mps());
    const std::uint64_t id = response.trains(0).id();
    if (speeds_mps.size() == 100) Ctl(fmt::format("train stop s {}", id));
    if (speeds_mps.size() == 300) Ctl(fmt::format("train start s {}", id));
  }};
  Must(RunTrains(*client, {.session = "s", .fast = true}, {20}, events));
  EXPECT_GT(speeds_mps[99], 3);
  EXPECT_GT(speeds_mps[110], 2);
  EXPECT_EQ(speeds_mps[299], 0);
  EXPECT_GT(speeds_mps[399], 3);
  ExpectFailure("trackctl train stop s 1000001", "no car or train");
}

TEST_F(SampleRailway, ItIsValidAndRunsOnAsItDidWhenItIsReversed) {
  EXPECT_TRUE(Has(Run("trackctl validate s --vehicle train"), "0 errors"));
  const auto run = [&](bool reverses) {
    Lay();
    Ctl("switch s to-harbour");
    int ticks = 0;
    const TrainEvents events{.tick = [&](const v1::RunTrainsResponse& /*response*/) {
      if (++ticks == 1000 && reverses) Ctl("track reverse s");
    }};
    return Must(RunTrains(*client, {.session = "s", .fast = true}, {200}, events));
  };
  const TrainsResult plain = run(false);
  const TrainsResult reversed = run(true);
  EXPECT_EQ(std::tuple(reversed.spawned, reversed.halts, reversed.contacts + reversed.splits),
            std::tuple(plain.spawned, plain.halts, 0U));
  EXPECT_NEAR(reversed.distance_m, plain.distance_m, plain.distance_m / 100);
}

TEST_F(SampleRailway, ATrackWithoutSpawnsAndADamagedStateAreRefused) {
  v1::RunTrainsResponse response;
  EXPECT_TRUE(
      FailsWith(client->OpenTrains()->Ask(Make<v1::RunTrainsRequest>("state: 'xx'"), response),
                reason::kInvalidValue, "damaged"));
  Import(SquareTrack());
  ExpectFailure("trackbot s --trains 10", "no spawn");
  ExpectFailure("trackctl interface set s 1 --attr rail.spawn=many", "number of cars");
}

}  // namespace
}  // namespace trackd
