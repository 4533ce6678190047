#include <csignal>
#include <thread>

#include "core/formats/samples/sample_circuit.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST_F(CommandLine, ADriversQuestionsEachHaveACommand) {
  Import(SquareTrack());
  const Json speed =
      Ctl("speed s --at=1,0,50 --forward=0,0,1 --target=9,0,40 --preview 30 --samples 4");
  EXPECT_EQ(speed.at("steering").at("turn"), "TURN_RIGHT");
  EXPECT_EQ(speed.at("preview").at("station_m").size(), 4U);
  EXPECT_TRUE(
      Has(Run("trackctl speed s --at=1,0,50 --forward=0,0,1 --target=9,0,40"), "right, behind"));
  folder.Put("cars.csv", "z,x,y\n25,0,0\n100,50,0\n");
  EXPECT_EQ(Ctl("cars s --points @cars.csv").at("cars").at("station_m"), Json::parse("[25, 150]"));
  EXPECT_TRUE(Has(Run("trackctl cars s --at=0,0,1 --at=0,0,9e9"), "car 1: position"));
  EXPECT_TRUE(Has(Run("trackctl follow s --at=0,0,0 --speed 50 --at-end stop"), "4, finished"));
  EXPECT_EQ(Ctl("grid s --cars 3 --vehicle kart").at("spots").size(), 3U);
  EXPECT_TRUE(
      Has(Run("trackctl respawn s --at=-30,0,50 --reversed"), "(0, 0, 50) facing (0, 0, -1)"));
  EXPECT_EQ(Run("trackctl route s"), "no branches\n");

  Ctl("vehicle set s van --top-speed 1 --grip 2 --braking 3 --drive 4 --power 5 --drag 0.6 "
      "--length 7 --width 8 --wheelbase 9 --skill 0.1");
  const Json van = Ctl("vehicle list s").at("vehicles").back();
  const Json stated = Json::parse(R"({"name": "van", "top_speed_mps": 1,
      "lateral_grip_mps2": 2, "braking_mps2": 3, "drive_mps2": 4, "power_w_per_kg": 5, "drag_per_m": 0.6,
      "length_m": 7, "width_m": 8, "wheelbase_m": 9, "skill": 0.1, "preset": false})");
  for (const auto& [key, value] : stated.items()) EXPECT_EQ(van.at(key), value) << key;
  Ctl("vehicle delete s van");
  ExpectFailure("trackctl cars s --at=0,0,0 --vehicle van", "\"van\"");
}

TEST_F(CommandLine, ARacesTelemetryGivesItsStandingsAgain) {
  Import(MakeSampleCircuit().track);
  Ctl("vehicle set s novice --skill 0.6");
  const Json cars =
      Json::parse(
          Run("trackbot --json s --cars 2 --laps 2 --vehicle novice,gt --fast --telemetry @t.csv"))
          .at("cars");
  EXPECT_EQ(cars.at(0).at("place"), 2);
  EXPECT_GT(cars.at(0).at("best_lap_s"), 1.1 * cars.at(1).at("best_lap_s").get<double>());
  EXPECT_EQ(std::ranges::count(ReadFile(folder / "t.csv"), '\n'),
            1 + cars.at(0).at("ticks").get<int>() + cars.at(1).at("ticks").get<int>());
  const Json timed = Ctl("standings s @t.csv");
  EXPECT_EQ(timed.at("ids"), Json::parse("[0, 1]"));
  for (const int car : {0, 1})
    EXPECT_NEAR(timed.at("cars").at("best_lap_s").at(car), cars.at(car).at("best_lap_s"), 0.01);
  EXPECT_TRUE(Has(Run("trackbot s --fast"), "PLACE  CAR  VEHICLE  LAPS"));
  ExpectFailure("trackbot s --telemetry @no/such.csv", "cannot write");
}

TEST_F(CommandLine, ASignalThatComesTwiceStillGivesTheRacesReport) {
  Import(MakeSampleCircuit().track);
  folder.Put("t.csv", "");
  Process bot({"trackbot", "s", "--laps=0", "--telemetry", folder / "t.csv"},
              {"TRACKD_SERVER=" + server->grpc()});
  ASSERT_TRUE(Eventually([&] { return !ReadFile(folder / "t.csv").empty(); }));
  server->process().Signal(SIGSTOP);  // So that the bot cannot end between the two.
  for (int i = 0; i < 2; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    bot.Signal(SIGTERM);
  }
  server->process().Signal(SIGCONT);
  EXPECT_EQ(bot.Wait(), 0) << bot.Errors();
  EXPECT_TRUE(Has(bot.Output(), "PLACE"));
}

TEST_F(CommandLine, ALoadReportsItsRateAndLatency) {
  Import(MakeSampleCircuit().track);
  const Json load =
      Json::parse(Run("trackbot --json s --load 0.3 --cars 100 --streams 2 --full --fast"));
  EXPECT_GE(load.at("batches"), 2);
  EXPECT_NEAR(load.at("cars_per_s"), 100 * load.at("batches_per_s").get<double>(), 10);
  EXPECT_GT(load.at("latency_ms").at("p50"), 0);
  EXPECT_LE(load.at("latency_ms").at("p50"), load.at("latency_ms").at("max"));
}

TEST_F(CommandLine, TheBotLapsEveryRealCircuitWithNoTickOffTheTrack) {
  SKIP_WITHOUT_REAL_DATA();
  for (const auto& [source, vehicle, least_mps] :
       {std::tuple("tum", "gt", 25), {"f1tenth", "f1tenth", 5}, {"slam", "f1tenth", 3}}) {
    int circuits = 0;
    for (const std::filesystem::path& file : FilesIn(RealData(source), {".csv"})) {
      if (file.string().find("raceline") != std::string::npos) continue;  // A line with no road.
      EXPECT_EQ(Ctl("import s", {file}).at("closed"), true) << file;
      const Json car =
          Json::parse(Run("trackbot --json s --laps 2 --fast --point-mass --vehicle", {vehicle}))
              .at("cars")
              .at(0);
      EXPECT_EQ(car.at("laps"), 2) << file;
      EXPECT_EQ(car.at("off_track_ticks"), 0) << file;
      EXPECT_GT(
          Ctl("session get s").at("length_m").get<double>() / car.at("best_lap_s").get<double>(),
          least_mps)
          << file;
      ++circuits;
    }
    EXPECT_GT(circuits, 0);
  }
}

}  // namespace
}  // namespace trackd
