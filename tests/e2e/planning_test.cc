#include <cstdio>
#include <numbers>

#include "client/trackbot/race.h"
#include "core/base/text.h"
#include "core/formats/samples/sample_circuit.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/ribbons.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

using JobProgress = v1::JobProgress;

class Planning : public CommandLine {
 protected:
  void AddSample() {
    Must(AddMesh({{"sample.obj", MakeSampleCircuit().obj}},
                 "layers { layer: 'road' glob: 'road_*' }"));
  }

  // Its job takes long enough for another call to come between.
  void ImportLongTrack() {
    Random random(1);
    Import(ClosedTrack(WindingLoop(random, 15'000, 75'000)));
  }

  // Calls `meanwhile` once the job has read its input.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Job(const std::string& text, const std::function<void()>& meanwhile,
                               Canceller* canceller) {
    Response last;
    RETURN_IF_ERROR(client->Call(
        Make<Request>(text),
        [&](const Response& response) {
          EXPECT_GE(response.progress().stage(), last.progress().stage());
          EXPECT_GE(response.progress().done(), last.progress().done());
          if (response.progress().stage() == JobProgress::STAGE_WAITING && meanwhile) meanwhile();
          last = response;
        },
        canceller));
    EXPECT_EQ(last.progress().stage(), JobProgress::STAGE_DONE);
    return last;
  }

  auto Optimize(const std::string& text = "", const std::function<void()>& meanwhile = {},
                Canceller* canceller = nullptr) {
    return Job<v1::OptimizeLineRequest, v1::OptimizeLineResponse>(text, meanwhile, canceller);
  }

  auto Trace(const std::string& text, const std::function<void()>& meanwhile = {}) {
    return Job<v1::TraceRoadRequest, v1::TraceRoadResponse>(text, meanwhile, nullptr);
  }

  std::uint64_t Revision() { return Must(Call<v1::ListMeshesRequest>()).revision(); }
};

TEST_F(Planning, ThreeCommandsTurnAMeshIntoARacingBot) {
  Run("trackctl sample @");
  Ctl("mesh add s @sample.obj --layer road=road_*");
  const Json traced = Ctl("trace s --layers road");
  EXPECT_EQ(traced.at("closed"), true);
  const double drawn_m = Road(MakeSampleCircuit().track).paths()[0].length_m;
  EXPECT_NEAR(traced.at("length_m"), drawn_m, 0.005 * drawn_m);
  EXPECT_EQ(traced.at("remarks").size(), 2U);  // The pit lane's ends.
  EXPECT_EQ(Ctl("validate s --strict").at("errors"), 0);
  const auto race = [&](const std::string& options) -> Json {
    return Json::parse(Run("trackbot --json s --fast " + options)).at("cars").at(0);
  };
  const double middle_s = race("--point-mass --laps 2").at("best_lap_s");

  Ctl("node set s 30 0 --pinned true");
  const Json pinned = Ctl("node get s 30 0").at("node");
  const Json optimized = Ctl("optimize s --overtaking --bake");
  EXPECT_LT(optimized.at("lap_time_s"), optimized.at("lap_time_before_s"));
  EXPECT_EQ(Ctl("node get s 30 0").at("node").at("t"), pinned.at("t"));
  EXPECT_EQ(Ctl("node get s 30 2").at("node").at("speed_is_baked"), true);
  for (const int line : {0, 1, 2}) {
    const double promised_s = optimized.at("results").at(line).at("lap_time_s");
    const Json car = race(fmt::format("--point-mass --laps 2 --line {}", line));
    EXPECT_EQ(car.at("off_track_ticks"), 0) << line;
    EXPECT_NEAR(car.at("best_lap_s").get<double>() / promised_s, 1.015, 0.02);
    EXPECT_TRUE(line > 0 || car.at("best_lap_s") < middle_s);

    // A car with tyres has to find its limit first.
    const Json with_tyres = race(fmt::format("--laps 3 --line {}", line));
    EXPECT_EQ(with_tyres.at("off_track_ticks"), 0) << line;
    EXPECT_LT(with_tyres.at("best_lap_s"), 1.05 * promised_s) << line;
  }
  EXPECT_TRUE(Has(Run("trackctl log s"), "(optimize)"));
  EXPECT_TRUE(Has(Run("trackctl optimize s --objective length --from 5 --to 40"), "now takes"));
  EXPECT_TRUE(Has(Run("trackctl trace s --layers road --spacing 5"), "undo brings that back"));
}

TEST_F(Planning, BadInputIsRefusedInWordsAndChangesNothing) {
  Must(AddMesh({{"plane.obj", PlaneObj(0)}}, "layers { layer: 'road' glob: 'asphalt' }"));
  ExpectFailure("trackctl trace s --layers road", "layer road: there is no level face");
  ExpectFailure("trackctl trace s --layers rood", "rood");
  ExpectFailure("trackctl trace s", "hardly longer than it is wide");
  ExpectFailure("trackctl optimize s", "import or trace one first");
  Import(SquareTrack());
  ExpectFailure("trackctl optimize s --margin 6", "interface 1 is 10 m wide");
  ExpectFailure("trackctl optimize s --margin=-1", "margin_m");
  ExpectFailure("trackctl optimize s --vehicle bus", "bus");
  ExpectFailure("trackctl optimize s --objective fun", "time, curvature or length");
  EXPECT_TRUE(FailsWith(Optimize("objective: 9"), reason::kInvalidValue, "objective"));
  EXPECT_TRUE(FailsWith(Optimize("write { expected_revision: 1 }"), reason::kConflict));
  EXPECT_EQ(Revision(), 2U);
}

TEST_F(Planning, AJobIsOneCommitThatIsUndoneRetriedAndKeptLikeAnyOther) {
  AddSample();
  const auto traced = Must(Trace("layers: 'road' write { request_id: 'a' }"));
  const auto without_revision = [&] { return Export().substr(Export().find('\n')); };
  const std::string before = without_revision();
  const auto optimized = Must(Optimize("overtaking: true write { request_id: 'b' }"));
  EXPECT_EQ(std::tuple(traced.revision(), optimized.revision()), std::tuple(2U, 3U));
  const std::string after = Export();
  Restart();
  EXPECT_EQ(Must(Trace("layers: 'road' write { request_id: 'a' }")).DebugString(),
            traced.DebugString());
  EXPECT_EQ(Must(Optimize("overtaking: true write { request_id: 'b' }")).DebugString(),
            optimized.DebugString());
  EXPECT_EQ(Export(), after);
  Must(Call<v1::UndoRequest>());
  EXPECT_EQ(without_revision(), before);
}

TEST_F(Planning, OptimisingNeverOverwritesAnEditThatWasMadeMeanwhile) {
  ImportLongTrack();
  const auto editing = [&](const char* edit) {
    return [this, edit] {
      Must(Call<v1::GetSpeedRequest>("position {}"));
      Must(Edit(edit));
    };
  };
  EXPECT_TRUE(FailsWith(
      Optimize("", editing("edits { update_node { interface { id: 7 } fields { t: 0.123 } } }")),
      reason::kConflict, "interface 7"));
  EXPECT_EQ(Ctl("node get s 7 0").at("node").at("t"), 0.123);
  EXPECT_TRUE(FailsWith(Optimize("", editing("edits { put_vehicle { name: 'gt' skill: 0.9 } }")),
                        reason::kConflict, "vehicle"));
  const auto optimized = Must(Optimize(
      "", editing("edits { update_node { interface { id: 7 } fields { hidden: true } } }")));
  EXPECT_EQ(optimized.revision(), 5U);
  const Json node = Ctl("node get s 7 0").at("node");
  EXPECT_TRUE(node.at("hidden") == true && node.at("t") != 0.123);
}

TEST_F(Planning, ALineFollowsADragInOneUndoStep) {
  Random random(1);
  const Track track = ClosedTrack(WindingLoop(random, 600, 3000));
  Import(track);
  Ctl("optimize s");
  const auto without_revision = [&] { return Export().substr(Export().find('\n')); };
  const std::string before = without_revision();
  const Json far_node = Ctl("node get s 400 0").at("node");
  double lap_s = 0;
  for (const double right_m : {1.0, 2.0, 3.0}) {
    const Vec3 at = At(track, 100).position + At(track, 100).right() * right_m;
    Ctl(fmt::format("interface set s 100 --gesture drag --at={},{},{}", at.x, at.y, at.z));
    const Json redone =
        right_m < 3 ? Ctl("optimize s --gesture drag --around 100,101")
                    : Ctl("optimize s --gesture drag --since", {std::to_string(Revision() - 1)});
    lap_s = redone.at("lap_time_s");
    EXPECT_LT(lap_s, redone.at("lap_time_before_s"));
    EXPECT_GT(redone.at("results").at(0).at("clearance_m"), 0.99);
  }
  EXPECT_EQ(Ctl("node get s 400 0").at("node"), far_node);
  EXPECT_NEAR(Ctl("laps s").at("laps").at(0).at("time_s"), lap_s, 0.02);
  Ctl("session copy s other");
  EXPECT_NEAR(Ctl("optimize other").at("lap_time_s"), lap_s, 0.0005 * lap_s);
  Ctl("undo s");
  EXPECT_EQ(without_revision(), before);

  EXPECT_TRUE(
      Has(Run("trackctl optimize s --since", {std::to_string(Revision())}), "kept as it was"));
  ExpectFailure("trackctl optimize s --around 9999", "9999");
  ExpectFailure("trackctl optimize s --around apex", "--around");
  ExpectFailure("trackctl optimize s --since 9999", "9999");
  ExpectFailure("trackctl optimize s --kerb=-1", "kerb_m");
}

TEST_F(Planning, TracingNeverOverwritesAnEditThatWasMadeMeanwhile) {
  AddSample();
  // Jobs that hold both turns keep the trace waiting until the edit has been made.
  const auto with_turns_held = [&](const std::string& edit) {
    Ctl("session copy s other");
    const auto first = Start("trackctl optimize other");
    const auto second = Start("trackctl optimize other");
    for (Process* process : {first.get(), second.get()}) process->AwaitError("optimising");
    return Trace("layers: 'road'", [&] { Must(Edit(edit)); }).status();
  };
  ImportLongTrack();
  EXPECT_TRUE(FailsWith(
      with_turns_held("edits { update_interface { interface { id: 1 } fields { width_m: 3 } } }"),
      reason::kConflict, "the track was changed"));
  EXPECT_EQ(Ctl("interface get s 1").at("interface").at("width_m"), 3);
}

TEST_F(Planning, ACancelledJobChangesNothingAndGivesUpItsTurn) {
  ImportLongTrack();
  for (int i = 0; i < 3; ++i) {
    Canceller canceller;
    EXPECT_TRUE(absl::IsCancelled(Optimize("", [&] { canceller.Cancel(); }, &canceller).status()));
  }
  EXPECT_EQ(Must(Optimize()).revision(), 2U);
}

TEST_F(Planning, BotsDriveOnWhileTheirLineIsOptimisedAndKnowHowFarOffItTheyAre) {
  double furthest_m = 0;
  const RaceEvents events{.lap =
                              [&](int /*car*/, const CarResult& so_far) {
                                if (so_far.laps_s.size() != 1) return;
                                EXPECT_LT(furthest_m, 1);
                                Must(Optimize());
                              },
                          .tick =
                              [&](const Tick& tick) {
                                furthest_m =
                                    std::max(furthest_m, std::abs(tick.answers.line_offset_m(0)));
                              }};
  // In traffic a car is eased over to its new line, and so is never far from where it is steered.
  for (const bool traffic : {false, true}) {
    Import(MakeSampleCircuit().track);
    furthest_m = 0;
    const CarResult car = Must(RunRace(
        *client, {.session = "s", .laps = 3, .branch_chance = 1, .traffic = traffic, .fast = true},
        events))[0];
    EXPECT_EQ(furthest_m > 1, !traffic);
    EXPECT_EQ(car.off_track_ticks, 0U);
  }
}

TEST_F(Planning, ABotJoinsItsLineFromTheGridOfASteeplyBankedOval) {
  for (const double bank_rad : {0.3, 0.55}) {
    Track track = ClosedTrack(
        PointsOf(200, 2 * std::numbers::pi,
                 [](double a) { return Vec3{200 * std::sin(a), 0, -100 * std::cos(a)}; }),
        14);
    for (std::uint64_t id = 1; id <= 200; ++id)
      Alter(track, id,
            [&](Interface& one) { one.rotation = one.rotation * AboutAxis(kLook, bank_rad); });
    Import(track);
    Must(Optimize());
    for (const bool traffic : {false, true}) {
      const RaceOptions race{.session = "s", .laps = 2, .traffic = traffic, .fast = true};
      EXPECT_EQ(Must(RunRace(*client, race))[0].off_track_ticks, 0U) << bank_rad << " " << traffic;
    }
  }
}

TEST_F(Planning, BotsLapOptimisedKartTracksAndModelCircuitsOnTheRoad) {
  SKIP_WITHOUT_REAL_DATA();
  for (const auto& [file, vehicle] : {std::pair("stk/city/quads.xml", "kart"),
                                      {"stk/hacienda/quads.xml", "kart"},
                                      {"stk/xr591/quads.xml", "kart"},
                                      {"f1tenth/YasMarina_centerline.csv", "f1tenth"},
                                      {"slam/e7_floor5_square.csv", "f1tenth"}}) {
    Ctl("import s", {RealData(file)});
    Ctl("optimize s --vehicle", {vehicle});
    const CarResult car = Must(RunRace(
        *client,
        {.session = "s", .vehicles = {vehicle}, .laps = 2, .branch_chance = 1, .fast = true},
        {}))[0];
    EXPECT_EQ(car.off_track_ticks, 0U) << file;
  }
}

TEST_F(Planning, ARaceTrackThatPassesUnderItselfAndATownsStreetsAreTracedAndLapped) {
  SKIP_WITHOUT_REAL_DATA();
  Ctl("mesh add s --layer race=RacetrackMesh --layer streets=RoadMesh",
      {RealData("meshes/godot_truck_town/town_model.gltf")});
  for (const auto& [layer, closed] : {std::pair("race", false), {"streets", true}}) {
    const Json traced = Ctl("trace s --layers", {layer});
    EXPECT_EQ(traced.at("closed"), closed);
    EXPECT_TRUE(Has(traced.at("remarks").dump(), closed ? "KIND_FORK" : "KIND_END"));
    Ctl("optimize s");
    const RaceOptions race{.session = "s", .laps = 2, .fast = true, .point_mass = true};
    EXPECT_EQ(Must(RunRace(*client, race))[0].off_track_ticks, 0U) << layer;
  }
}

struct Score {
  double lap_s = 0;
  double clearance_m = 0;
};

// The system's own interpreter is the one that has NumPy and SciPy.
Score Judge(const Words& judge_and_files) {
  const std::string command =
      "PATH=/usr/bin:$PATH python3 -B '" + absl::StrJoin(judge_and_files, "' '") + "'";
  std::FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::string text(256, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), output));
  EXPECT_EQ(pclose(output), 0) << command;
  const std::vector<std::string_view> words = WordsOf(text);
  const auto value = [&](size_t i) {
    return ParseNumber(words.at(i).substr(words.at(i).find('=') + 1)).value();
  };
  return {value(0), value(1)};
}

TEST_F(Planning, AnIndependentJudgeFindsEveryLineFasterThanThePublishedOne) {
  SKIP_WITHOUT_REAL_DATA();
  const char* judge = std::getenv("TRACKD_TEST_JUDGE");
  if (judge == nullptr) GTEST_SKIP() << "TRACKD_TEST_JUDGE is not set";
  const std::vector<std::filesystem::path> files = FilesIn(RealData("tum/tracks"), {".csv"});
  ASSERT_FALSE(files.empty());
  double sum = 0;
  for (const std::filesystem::path& file : files) {
    SCOPED_TRACE(file);
    Ctl("import s", {file});
    const double estimate_s = Ctl("optimize s --vehicle gt --margin 0.75").at("lap_time_s");
    Ctl("export s @line.csv --format raceline-csv");
    const Score ours = Judge({judge, file, folder / "line.csv"});
    const Score theirs =
        Judge({judge, file, RealData("tum/racelines/" + file.filename().string())});
    EXPECT_LT(ours.lap_s, theirs.lap_s);
    EXPECT_GE(ours.clearance_m, 0.74);
    EXPECT_NEAR(estimate_s, ours.lap_s, 0.005 * ours.lap_s);
    sum += ours.lap_s / theirs.lap_s;
    fmt::print("| {} | {:.2f} | {:.2f} | {:.3f} | {:.2f} | {:+.2f}% |\n", file.stem().string(),
               ours.lap_s, theirs.lap_s, ours.lap_s / theirs.lap_s, ours.clearance_m,
               100 * (estimate_s / ours.lap_s - 1));
  }
  EXPECT_LE(sum / static_cast<double>(files.size()), 0.985);
}

TEST_F(Planning, AnIndependentJudgeFindsMountPanoramaFasterThanThePublishedLine) {
  SKIP_WITHOUT_REAL_DATA();
  const char* flat_judge = std::getenv("TRACKD_TEST_JUDGE");
  if (flat_judge == nullptr) GTEST_SKIP() << "TRACKD_TEST_JUDGE is not set";
  const std::string judge = std::filesystem::path(flat_judge).replace_filename("laptime3d.py");
  const std::string edges = RealData("tum3d/mount_panorama_edges.csv");
  const std::string grip = RealData("tum3d/av21_grip.csv");
  Ctl("import s", {edges});
  Ctl("vehicle set s av21 --grip-table", {grip});
  const double start_s = server->process().ProcessorSeconds();
  const double estimate_s = Ctl("optimize s --vehicle av21 --margin 1.465").at("lap_time_s");
  const double spent_s = server->process().ProcessorSeconds() - start_s;
  Ctl("export s @line.csv --format raceline-csv --vehicle av21");
  const Score ours = Judge({judge, edges, grip, folder / "line.csv"});
  const Score theirs = Judge({judge, edges, grip, RealData("tum3d/mount_panorama_line.csv")});
  EXPECT_LT(ours.lap_s, 0.995 * theirs.lap_s);
  EXPECT_GE(ours.clearance_m, 1.44);
  EXPECT_NEAR(estimate_s, ours.lap_s, 0.005 * ours.lap_s);
  fmt::print("{:.2f} s against {:.2f} s, {:.3f} m clear, estimated {:+.2f}%, in {:.2f} s\n",
             ours.lap_s, theirs.lap_s, ours.clearance_m, 100 * (estimate_s / ours.lap_s - 1),
             spent_s);
}

}  // namespace
}  // namespace trackd
