// Tracks in, reshaped, checked and out again, as a user does it.
#include "client/trackbot/race.h"
#include "core/formats/samples/sample_circuit.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST_F(CommandLine, ATracksSideFileIsWrittenBesideItAndFoundThere) {
  Import(MakeSampleCircuit().track);
  for (const auto& [file, beside] : {std::pair("quads.xml", "graph.xml"),
                                     {"a.xml", "a.graph.xml"},
                                     {"fast_lane.ai", "pit_lane.ai"}}) {
    EXPECT_TRUE(Has(Run(fmt::format("trackctl export s @{}", file)), beside));
    EXPECT_EQ(Ctl(fmt::format("import t @{}", file)).at("path_count"), 2) << file;
    EXPECT_EQ(Ctl(fmt::format("import t @{} --alone", file)).at("path_count"), 1) << file;
  }
  EXPECT_EQ(Ctl("import t @pit_lane.ai").at("path_count"), 2);
  EXPECT_EQ(Ctl("import t @.").at("format"), "stk");
}

TEST_F(CommandLine, AnExportedModelIsAMeshThatItsTrackLiesOn) {
  Import(MakeSampleCircuit().track);
  for (const char* file : {"road.obj", "road.gltf", "road.glb"}) {
    Ctl(fmt::format("export s @{}", file));
    Ctl(fmt::format("mesh add s @{} --name road --layer road=road_*", file));
    EXPECT_EQ(Ctl("validate s --layers road --tolerance 0.01").at("errors"), 0) << file;
    EXPECT_EQ(Ctl(fmt::format("import t @{}", file)).at("format"), "vertex-path");
  }
  Ctl("export s @map.svg --vehicle kart");
  EXPECT_TRUE(Has(ReadFile(folder / "map.svg"), "Speed of kart"));
}

TEST_F(CommandLine, ARaceLineIsAddedToItsTrackAndABadFileChangesNothing) {
  Import(SquareTrack());
  Ctl("track nodes s --t 0.3");
  Ctl("export s @line.csv --format raceline-csv");
  Ctl("undo s");
  EXPECT_EQ(Ctl("import s @line.csv --line 1").at("interface_count"), 4);
  EXPECT_NEAR(Ctl("node get s 2 1").at("node").at("t"), 0.3, 1e-6);
  EXPECT_GT(Ctl("import new @line.csv --width 4").at("interface_count"), 40);
  const std::string before = Export();
  folder.Put("far.csv", "x,y\n900,0\n900,90\n");
  ExpectFailure("trackctl import s @far.csv", "does not lie on");
  EXPECT_EQ(Export(), before);
}

TEST_F(CommandLine, EachBulkEditIsOneCommitThatUndoes) {
  Import(MakeSampleCircuit().track);
  const std::string before = Run("trackctl export s -");
  for (const char* edit :
       {"transform s --move=1,2,3 --turn-deg 30 --scale 2 --from 5 --to 9", "reverse s",
        "start s --station 101", "resample s 9", "simplify s 0.5 --path 1", "smooth s 40",
        "set s --width 9 --hidden true --attr a=b", "nodes s --line 2 --max-speed 20 --to 7"}) {
    Ctl(std::string("track ") + edit);
    EXPECT_NE(Run("trackctl export s -"), before) << edit;
    Ctl("undo s");
    EXPECT_EQ(Run("trackctl export s -"), before) << edit;
  }
  ExpectFailure("trackctl track transform s", "nothing to do");
}

TEST_F(CommandLine, ValidateTellsFaultsFromFailureByItsExitStatus) {
  Import(OpenTrack({{0, 0, 0}, {0, 0, 2}, {0, 0, 20}}));
  EXPECT_TRUE(Ctl("validate s --strict").at("findings").empty());
  Ctl("interface set s 2 --look=1,0,1");
  EXPECT_EQ(Ctl("validate s").at("warnings"), 1);
  EXPECT_EQ(Start("trackctl validate s --strict")->Wait(), 3);
  Ctl("interface set s 3 --width 1");
  const std::unique_ptr<Process> process = Start("trackctl --json validate s --ignore folded-wall");
  EXPECT_EQ(process->Wait(), 3);
  const Json finding = Json::parse(process->Output()).at("findings").at(0);
  EXPECT_EQ(std::tuple(finding.at("kind"), finding.at("interface_id")),
            std::tuple(Json("KIND_TOO_NARROW"), Json(3)));
  EXPECT_EQ(Start("trackctl validate nobody")->Wait(), 1);
}

TEST_F(CommandLine, KartsLapSuperTuxKartsTracksBothWaysAndKeepOffIgnoredBranches) {
  SKIP_WITHOUT_REAL_DATA();
  for (const char* name : {"city", "hacienda", "xr591"}) {
    Ctl("import s", {RealData("stk") + "/" + name + "/quads.xml"});
    for (const char* route_view : {"forwards", "reversed"}) {
      const Json car =
          Json::parse(Run("trackbot --json s --laps 2 --fast --vehicle kart")).at("cars").at(0);
      EXPECT_EQ(std::tuple(car.at("laps"), car.at("off_track_ticks")), std::tuple(Json(2), Json(0)))
          << name << " " << route_view;
      const v1::GetTrackResponse track = Must(FetchTrack(*client, "s"));
      std::set<std::uint64_t> driven;
      const RaceEvents events{
          .tick = [&](const Tick& tick) { driven.insert(tick.answers.path_ids(0)); }};
      Must(RunRace(*client,
                   {.session = "s", .vehicles = {"kart"}, .branch_chance = 1, .fast = true},
                   events));
      for (const v1::Path& path : track.paths())
        EXPECT_EQ(driven.contains(path.id()), !path.ai_avoid())
            << name << " " << route_view << " " << path.id();
      Ctl("track reverse s");
    }
  }
}

}  // namespace
}  // namespace trackd
