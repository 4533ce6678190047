#include <csignal>

#include "tests/e2e/model_files.h"
#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

TEST_F(CommandLine, TheFixedCommandsGiveTheirFixedKeysWithZerosIncluded) {
  folder.Put("loop.csv", "0,0,5,5\n100,0,5,5\n100,100,5,5\n0,100,5,5\n");
  folder.Put("ground.obj", PlaneObj(0, "Road1"));
  Ctl("import s @loop.csv --format centerline-csv --frame ros");
  Ctl("mesh add --layer road=road* --layer kerb=k* s @ground.obj --frame gltf");
  Ctl("interface set s 1 --width 12");

  const Json shown = Ctl("show s");
  EXPECT_EQ(shown.at("revision"), 3);
  EXPECT_EQ(shown.at("paths").at(0).at("closed"), true);
  EXPECT_EQ(shown.at("paths").at(0).at("length_m"), 400);
  const Json& first = shown.at("paths").at(0).at("interfaces").at(0);
  EXPECT_EQ(first.at("id"), 1);
  EXPECT_EQ(first.at("width_m"), 12);
  EXPECT_EQ(first.at("position"), Json::parse(R"({"x":0,"y":0,"z":0})"));

  EXPECT_EQ(Ctl("snap s --at=-1,7,2 --layers road,kerb --mode top").at("position"),
            Json::parse(R"({"x":-1,"y":0,"z":2})"));
  EXPECT_EQ(Ctl("snap s --at=-1,7,2 --layers kerb").at("hit"), false);
  const Json speed = Ctl("speed s --at=20,0,-2 --hint-station 10 --vehicle kart --line 1");
  EXPECT_EQ(speed.at("nearest_interface_id"), 1);
  EXPECT_EQ(speed.at("station_m"), 20);
  EXPECT_EQ(speed.at("lateral_m"), 2);
  EXPECT_EQ(speed.at("on_track"), true);
  EXPECT_EQ(speed.at("target_speed_mps"), 28);
  EXPECT_EQ(
      Ctl("speed s --at=20,0,-2 --hint " + speed.at("hint").get<std::string>()).at("station_m"),
      20);
  EXPECT_EQ(Json::parse(Run("trackbot --json s --cars 2 --laps 1 --vehicle kart --fast"))
                .at("cars")
                .at(1)
                .at("contacts"),
            0);
}

TEST_F(CommandLine, BuildsATrackByHandAndItSurvivesAJsonRoundTrip) {
  Ctl("session create s");
  Ctl("session set s --spacing 50 --gizmos nodes,editing --wall-colour 1,0,0,1 --cast-layers none");
  EXPECT_EQ(
      Ctl("interface create s --at=0,0,0 --look=1,0,0 --width 8 --radius 3 --attr a=1=2 --attr b=")
          .at("interface_id"),
      1);
  Ctl("interface create s");
  Ctl("interface create s --after 1 --radius none --hidden true");
  Ctl("node add s 1 --t 0.2 --max-speed 9");
  EXPECT_EQ(Ctl("node add s 1").at("line"), 1);
  Ctl("node set s 1 0 --max-speed none");
  Ctl("node delete s 1 1");
  Ctl("interface set s 1 --remove-attr b");
  Ctl("path create s --name pit --from 1 --rejoin 2 --speed-limit 20");
  folder.Put(
      "batch.json",
      R"({"edits": [{"create_interface": {"at_end_of_path": {"id": 2}, "fields": {"position": {"x": 25, "z": 9}}}}]})");
  Ctl("edit s @batch.json");
  Ctl("path set s 2 --ai-avoid true --rejoin none");
  Ctl("pose s --at=0,5,0");

  EXPECT_EQ(Ctl("interface get s 1").at("interface").at("attributes"),
            Json::parse(R"({"a":"1=2"})"));
  EXPECT_EQ(Ctl("interface get s 3").at("interface").at("radius_m"), nullptr);
  EXPECT_EQ(Ctl("node get s 1 3 --matching").at("node").at("max_speed_mps"), nullptr);
  EXPECT_EQ(Ctl("session get s").at("settings").at("gizmo_mask"), 12);
  EXPECT_TRUE(Has(Run("trackctl interface get s 3"), "(25, 5, 0)"));
  EXPECT_TRUE(Has(Run("trackctl show s --interfaces"),
                  "\"pit\": open, 0.0 m, 1 interface, from 1, limit 20 m/s, ai-avoid"));

  Ctl("export s @a.json");
  Ctl("import t @a.json");
  EXPECT_EQ(Run("trackctl export t -"), ReadFile(folder / "a.json"));
  Ctl("session copy t u");
  Ctl("session delete t");
  Ctl("path delete u 2");
  Ctl("interface delete u 3");
  Ctl("export u @a.csv");
  EXPECT_TRUE(
      Has(ReadFile(folder / "a.csv"), "# x_m,y_m,z_m,w_tr_right_m,w_tr_left_m\n0,2.4,5,6.39"));
  EXPECT_EQ(Ctl("session list").at("sessions").size(), 2U);
}

TEST_F(CommandLine, SendsAModelsSideFilesButNoneFromOutsideItsFolder) {
  folder.Put("model/a.gltf", TriangleGltf("data/my%20road.bin"));
  folder.Put("model/data/my road.bin", TriangleGltfBuffer());
  const std::unique_ptr<Process> adding = Start("trackctl mesh add s @model/a.gltf");
  EXPECT_EQ(adding->Wait(), 0);
  EXPECT_TRUE(Has(adding->Errors(), "uploading data/my road.bin: 100%"));
  EXPECT_EQ(Ctl("mesh objects s a.gltf").at("objects").at(0).at("material_name"), "Tarmac");

  folder.Put("model/b.gltf", TriangleGltf("../private.bin"));
  folder.Put("private.bin", TriangleGltfBuffer());
  ExpectFailure("trackctl mesh add s @model/b.gltf", "private.bin\", which was not uploaded");
  Ctl("mesh add s @model/b.gltf --with @private.bin");
  Ctl("mesh delete s a.gltf");
  EXPECT_EQ(Ctl("mesh list s").at("meshes").at(0).at("name"), "b.gltf");
  folder.Put("points.csv", "id,z,y,x\n1,1,0,-1\n2,0,0,50\n");
  const Json snapped = Ctl("snap s --points @points.csv").at("results");
  EXPECT_EQ(snapped.at(0).at("hit"), true);
  EXPECT_EQ(snapped.at(1).at("position").at("x"), 50);
}

TEST_F(CommandLine, FailureIsANonZeroExitAndAMessage) {
  Ctl("sample @.");
  Ctl("import s @sample.json");
  ExpectFailure("trackctl --json interface set s 17 --width -2", "interface 17: width_m is -2");
  ExpectFailure("trackctl interface set s 17", "nothing to change");
  ExpectFailure("trackctl speed s --at=1,2", "is not three numbers");
  ExpectFailure("trackctl snap s --at=1,2,3 --mode highest", "nearest or top");
  ExpectFailure("trackctl show nobody", "session \"nobody\" does not exist");
  ExpectFailure("trackctl import s @missing.csv", "No such file");
  ExpectFailure("trackctl import s @sample.obj", "sample.obj");
  ExpectFailure("trackctl mesh", "trackctl mesh [OPTIONS] [SUBCOMMAND]");
  ExpectFailure("trackbot s --vehicle bus", "gt, kart, f1tenth, train or");
  EXPECT_TRUE(Has(Run("trackctl node set --help"), "--max-speed"));
  server->process().Signal(SIGKILL);
  server->process().Wait();
  ExpectFailure("trackctl show s", "cannot reach trackd at " + server->grpc());
}

TEST_F(CommandLine, TwoEditorsWatchUndoCompareAndRestore) {
  Ctl("sample @.");
  Ctl("import s @sample.json --request-id first");
  EXPECT_EQ(Ctl("import s @sample.json --request-id first").at("revision"), 1);
  folder.Put("other/sample.json", ReadFile(folder / "sample.json") + " ");
  ExpectFailure("trackctl import s @other/sample.json --request-id first", "another request");
  Ctl("checkpoint create s start");
  const std::unique_ptr<Process> watcher =
      Start("trackctl watch s --until 7 --present --author cy");
  watcher->AwaitError("connected");
  Ctl("--author ann interface set s 5 --width 9 --gesture drag --if-revision 1");
  Ctl("--author ann interface set s 5 --radius 2 --gesture drag --request-id once");
  EXPECT_EQ(Ctl("--author ann interface set s 5 --radius 2 --gesture drag --request-id once")
                .at("revision"),
            3);
  ExpectFailure("trackctl interface set s 5 --width 7 --if-unchanged-since 1",
                "changed in revision 3");
  Ctl("--author bob interface set s 5 --width 8");
  EXPECT_TRUE(Has(Run("trackctl diff s start"), "width_m: 12 -> 8"));
  EXPECT_TRUE(Has(Run("trackctl undo s --author ann"), "left alone: interface 5 width_m"));
  EXPECT_EQ(Ctl("--author ann redo s").at("summary"), "changed radius_m of interface 5");
  Ctl("presence set s --author bob --interface 5 --from 3 --to 8");
  EXPECT_TRUE(Has(Run("trackctl presence list s"), "3 to 8"));
  EXPECT_EQ(Ctl("presence list s").at("present").at(0).at("current_interface_id"), 5);
  Ctl("restore s start");
  EXPECT_EQ(watcher->Wait(), 0);
  EXPECT_TRUE(Has(watcher->Output(), "revision 4: bob changed width_m of interface 5\n"));

  EXPECT_EQ(Run("trackctl export s -"), ReadFile(folder / "sample.json"));
  EXPECT_EQ(Ctl("show s --revision 2").at("paths").at(0).at("interfaces").at(4).at("width_m"), 9);
  EXPECT_EQ(Ctl("log s --by ann --limit 3").at("commits").at(2).at("revision"), 3);
  Ctl("session trim s 1");
  ExpectFailure("trackctl export s - --revision 2", "no longer kept");
  EXPECT_EQ(Run("trackctl export s - --revision start"), ReadFile(folder / "sample.json"));
  Ctl("checkpoint delete s start");
  EXPECT_TRUE(Ctl("checkpoint list s").at("checkpoints").empty());
}

TEST_F(CommandLine, ABackupOfARunningServerIsRestoredWholeWithNewEpochs) {
  Ctl("sample @.");
  Ctl("import s @sample.json");
  Ctl("mesh add s @sample.obj");
  const std::string token =
      "--token " + Ctl("token create root --role admin").at("secret").get<std::string>();
  EXPECT_EQ(Run("trackctl " + token + " whoami"), "root: admin of all sessions\n");
  const Json before = Ctl(token + " show s");
  Ctl(token + " backup @backup.db");
  Ctl(token + " interface delete s 1");

  const std::string whole = ReadFile(folder / "backup.db");
  folder.Put("cut.db", whole.substr(0, whole.size() / 2));
  ExpectFailure("trackd --data @restored --restore @cut.db", "damaged");
  ExpectFailure("trackd --data @data --restore @backup.db", "another trackd");
  Run("trackd --data @restored --restore @backup.db");
  ExpectFailure("trackd --data @restored --restore @backup.db", "holds a store already");
  const std::string admin(32, 'k');
  server = std::make_unique<ServerProcess>(folder / "restored",
                                           Words{"--admin-token-file", folder.Put("admin", admin)});
  ExpectFailure("trackctl show s", "needs a token");
  Ctl("--token " + admin + " token confirm --all");
  const Json after = Ctl(token + " show s");
  EXPECT_EQ(after.at("paths"), before.at("paths"));
  EXPECT_EQ(after.at("revision"), 2);
  EXPECT_NE(after.at("epoch"), before.at("epoch"));
  EXPECT_EQ(Ctl(token + " snap s --at=0,0,0").at("hit"), true);
  const std::string id =
      Ctl(token + " token create bot --role bot --sessions s").at("token").at("id");
  Ctl(token + " token revoke " + id);
  EXPECT_EQ(Ctl(token + " token list").at("tokens").size(), 1U);
}

}  // namespace
}  // namespace trackd
