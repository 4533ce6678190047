// A session is one place: its files agree as they would in the programs that their frames name.
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/formats/base/reading.h"
#include "core/geometry/frame.h"
#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// Where each program shows a glTF file's point, in its own axes and unit.
std::map<std::string, Vec3> AsShown(const Vec3& p) {
  return {{"gltf", p},
          {"unity", {-p.x, p.y, p.z}},
          {"godot", p},
          {"blender", {p.x, -p.z, p.y}},
          {"ros", {p.x, -p.z, p.y}},
          {"unreal", Vec3{p.x, p.z, p.y} * 100},
          {"stk", {p.x, p.y, -p.z}}};
}

// A vertex path, as the program of `frame` would save one that a glTF file has at these points.
std::string PathShownIn(const std::string& frame, const std::vector<Vec3>& points) {
  std::string text;
  for (const Vec3& point : points) {
    const Vec3 p = AsShown(point).at(frame);
    text += fmt::format("v {} {} {}\n", p.x, p.y, p.z);
  }
  return text;
}

Workspace AfterImport(const Workspace& before, std::string_view bytes, ImportOptions options = {}) {
  options.Into(before);
  TrackManager manager(before, 0, {});
  Must(manager.Apply(Must(ImportTrack(bytes, options)).Batch(), World()));
  return manager.workspace();
}

Vec3 FirstMiddle(const Workspace& workspace) {
  return Layout(InWorld(workspace.track)).middles()[0];
}

Workspace WithGltfMesh(std::string_view session_frame) {
  return {.settings = {.placement = {std::string(session_frame)}},
          .meshes = {{"model", {.name = "model", .frame = "gltf"}}}};
}

std::string JsonOf(const Workspace& workspace, const std::string& frame = "") {
  return Must(ExportTrack(workspace, {.frame = frame})).bytes;
}

// The first interface's position and rotation in a JSON export.
Pose FirstInJson(const Workspace& workspace, const std::string& frame) {
  const auto first = nlohmann::json::parse(JsonOf(workspace, frame))["paths"][0]["interfaces"][0];
  const auto& p = first.at("position");
  const auto& q = first.at("rotation");
  return {{p.at("x"), p.at("y"), p.at("z")}, {q.at("x"), q.at("y"), q.at("z"), q.at("w")}};
}

std::vector<Vec3> AlongX() { return {{100, 5, 200}, {150, 5, 200}}; }
std::vector<Vec3> InUtm() {
  return {{600'123.456, 5, -5'400'234.567}, {600'173.456, 5, -5'400'234.567}};
}

TEST(Frames, AFirstFileLandsAsTheTableSaysAndEveryLaterOneAgreesWithIt) {
  for (const auto& [first, in_first] : AsShown(AlongX()[0])) {
    const Workspace session = AfterImport({}, PathShownIn(first, AlongX()), {.frame = first});
    EXPECT_TRUE(Near(FirstMiddle(session), Must(FindFrame(first, "")).ToWire(in_first))) << first;
    for (const auto& [later, shown] : AsShown(AlongX()[0])) {
      const Workspace again = AfterImport(session, PathShownIn(later, AlongX()), {.frame = later});
      EXPECT_TRUE(Near(FirstMiddle(again), FirstMiddle(session))) << first << " " << later;
      EXPECT_EQ(again.settings.placement.frame, first);
      EXPECT_TRUE(Near(FirstInJson(session, later).position, shown / (later == "unreal" ? 100 : 1)))
          << first << " " << later;
    }
    EXPECT_TRUE(Near(FirstInJson(session, "").position, FirstMiddle(session))) << first;
  }
}

TEST(Frames, EveryFormatFollowsThePlacement) {
  const std::vector<Vec3> points = {{100, 0, 200}, {150, 0, 200}, {200, 0, 210}};
  for (const char* first : {"gltf", "blender", "unreal"}) {
    const Workspace session = AfterImport({}, PathShownIn(first, points), {.frame = first});
    for (const auto& [format, frame] : {std::pair("centerline-csv", "ros"),
                                        {"raceline-csv", "ros"},
                                        {"stk", "stk"},
                                        {"assetto-corsa", "gltf"},
                                        {"obj", "gltf"},
                                        {"glb", "gltf"}}) {
      const ExportedTrack file = Must(ExportTrack(session, {format}));
      const Vec3 numbers = At(Read(file, {.frame = frame}), 1).position;
      EXPECT_TRUE(
          Near(Must(FindFrame(frame, "")).FromWire(numbers), AsShown(points[0]).at(frame), 1e-3))
          << first << " " << format;
      const Workspace back = AfterImport(session, file.bytes, {.side_files = file.side_files});
      EXPECT_TRUE(Near(FirstMiddle(back), FirstMiddle(session), 1e-3)) << first << " " << format;
    }
  }
}

TEST(Frames, ARotationInJsonTurnsTheProgramsOwnForwardAxisAlongTheRoad) {
  const std::map<std::string, Vec3> forwards = {
      {"unity", {0, 0, 1}}, {"gltf", {0, 0, 1}},   {"godot", {0, 0, -1}}, {"blender", {0, 1, 0}},
      {"ros", {1, 0, 0}},   {"unreal", {1, 0, 0}}, {"stk", {0, 0, 1}}};
  for (const char* first : {"gltf", "ros", "unreal"}) {
    const Workspace session = AfterImport({}, PathShownIn(first, AlongX()), {.frame = first});
    for (const auto& [frame, forward] : forwards) {
      const Quat rotation = FirstInJson(session, frame).rotation;
      const Vec3 up = DirectionOr(AsShown({0, 1, 0}).at(frame), {});
      EXPECT_TRUE(Near(Rotate(rotation, forward), DirectionOr(AsShown({1, 0, 0}).at(frame), {})))
          << first << " " << frame;
      EXPECT_TRUE(Near(Rotate(rotation, up), up)) << first << " " << frame;
    }
  }
}

TEST(Frames, JsonCarriesThePlacementAndComesBackInEveryFrame) {
  Random random(2);
  for (const Placement& placement : {Placement{"gltf"}, {"unreal"}, {"ros", {6e5, 5.4e6, 0}}}) {
    Workspace session{RandomTrack(random), {.placement = placement}};
    session.track.SetPose({{1, 2, 3}, AboutAxis(kUp, 0.3)});
    EXPECT_TRUE(AfterImport({}, JsonOf(session)) == session);
    for (const char* frame : kFrames) {
      const Workspace back =
          AfterImport({.settings = {.placement = {"godot"}}}, JsonOf(session, frame));
      EXPECT_EQ(back.settings, session.settings);
      EXPECT_TRUE(Near(back.track.pose().position, {1, 2, 3}, 1e-6));
      for (const double t : {0, 1})
        EXPECT_TRUE(Near(At(back.track, 7).PointAt(t), At(session.track, 7).PointAt(t), 1e-6));
    }
  }
}

TEST(Frames, JsonFromASessionPlacedOtherwiseLandsOnTheSameModel) {
  const Workspace source = AfterImport({}, PathShownIn("unreal", AlongX()), {.frame = "unreal"});
  const Workspace target = AfterImport(WithGltfMesh("gltf"), JsonOf(source));
  EXPECT_TRUE(Near(FirstMiddle(target), {-100, 5, 200}));
  EXPECT_TRUE(Near(At(target.track, 1).look(), {-1, 0, 0}));
  EXPECT_EQ(target.settings.placement.frame, "gltf");
}

// A level road along +x, with this rotation.
std::string RosJson(std::string_view keys, std::string_view rotation) {
  return fmt::format(
      R"({{"format":"trackd-track","version":1,"frame":"ros",{0}"paths":[{{"interfaces":[
      {{"position":{{"x":10,"y":20,"z":0}},"rotation":{{{1}}},"width_m":4}},
      {{"position":{{"x":60,"y":20,"z":0}},"rotation":{{{1}}},"width_m":4}}]}}]}})",
      keys, rotation);
}

TEST(Frames, JsonWithoutAForwardAxisKeepsItsMeaning) {
  constexpr const char* kYawMinus90 = R"("x":0,"y":0,"z":-1,"w":1)";
  constexpr const char* kYawZero = R"("x":0,"y":0,"z":0,"w":1)";
  // An export without the key has the coordinates of its session, whatever that one's meshes are.
  for (const Workspace& session : {Workspace(), WithGltfMesh("gltf")}) {
    const Workspace back = AfterImport(session, RosJson(R"("settings":{},)", kYawMinus90));
    EXPECT_TRUE(Near(FirstMiddle(back), {10, 0, 20}));
    EXPECT_TRUE(Near(At(back.track, 1).look(), {1, 0, 0}));
    EXPECT_EQ(back.settings.placement, session.settings.placement);
  }
  for (const char* rotation : {kYawMinus90, kYawZero}) {
    EXPECT_TRUE(Near(At(Read(RosJson("", rotation)), 1).look(), {1, 0, 0})) << rotation;
    EXPECT_TRUE(
        Near(FirstMiddle(AfterImport(WithGltfMesh("gltf"), RosJson("", rotation))), {-10, 0, -20}));
  }
  EXPECT_TRUE(Near(At(Read(RosJson(R"("forward":"+y",)", kYawZero)), 1).look(), {0, 0, 1}));
  EXPECT_TRUE(FailsWith(ImportTrack(RosJson(R"("forward":"+z",)", kYawZero), {}), reason::kBadFile,
                        "forward is \"+z\""));
}

TEST(Frames, JsonThatHasLostItsFrameIsRefused) {
  auto file = nlohmann::json::parse(JsonOf({SquareTrack()}, "ros"));
  file.erase("frame");
  EXPECT_TRUE(FailsWith(ImportTrack(file.dump(), {}), reason::kBadFile, "no frame"));
}

TEST(Frames, ASessionWithSeparateFramesTurnsNoFile) {
  const std::string path = PathShownIn("blender", AlongX());
  const Workspace session = AfterImport(WithGltfMesh(kSeparateFrames), path, {.frame = "blender"});
  EXPECT_TRUE(Near(FirstMiddle(session), {100, 5, -200}));
  EXPECT_EQ(session.settings.placement.frame, kSeparateFrames);
  EXPECT_TRUE(Has(Must(ExportTrack(session, {.frame = "godot"})).notes.back(), "--frame gltf"));
}

TEST(Frames, AFileThatReplacesEverythingIsAFirstFileUnlessTheFrameWasChosen) {
  const std::string path = PathShownIn("gltf", AlongX());
  const Workspace mistaken = AfterImport({}, path, {.frame = "blender"});
  const Workspace corrected = AfterImport(mistaken, path, {.frame = "gltf"});
  EXPECT_TRUE(Near(FirstMiddle(corrected), {-100, 5, 200}));
  EXPECT_EQ(corrected.settings.placement.frame, "gltf");

  Workspace chosen = mistaken;
  chosen.settings.placement.is_chosen = true;
  EXPECT_TRUE(Near(FirstMiddle(AfterImport(chosen, path, {.frame = "gltf"})), {100, 5, -200}));
  ImportOptions options{.frame = "gltf"};
  options.Into(chosen);
  EXPECT_TRUE(Has(NotesOn(path, options), "turned by 180 degrees"));
}

TEST(Frames, ATableInItsDefaultFrameCanBeAFirstFileAgainAndSaysWhenItIsTurned) {
  const std::string table = "x_m,y_m,width_m\n100,200,8\n130,200,8\n160,200,8\n";
  const Workspace mistaken = AfterImport({}, table, {.frame = "unreal"});
  EXPECT_TRUE(Near(FirstMiddle(AfterImport(mistaken, table)), {100, 0, 200}));

  const Workspace with_mesh = WithGltfMesh("gltf");
  ImportOptions options;
  options.Into(with_mesh);
  EXPECT_TRUE(Has(NotesOn(table, options), "turned by 180 degrees"));
}

TEST(Frames, ATrackThatComesBackFromAnExportInAnotherFrameStaysWhereItIs) {
  const Workspace session = AfterImport({}, PathShownIn("gltf", AlongX()));
  const std::string table = Must(ExportTrack(session, {"centerline-csv"})).bytes;
  EXPECT_TRUE(Near(FirstMiddle(AfterImport(session, table)), FirstMiddle(session), 1e-6));
}

TEST(Frames, MapCoordinatesGetAnOriginThatExportsAddBack) {
  const std::string path = PathShownIn("blender", InUtm());
  EXPECT_TRUE(Has(NotesOn(path, {.frame = "blender"}),
                  "origin is (600000, 5400000, 0) m in frame blender"));
  const Workspace session = AfterImport({}, path, {.frame = "blender"});
  EXPECT_TRUE(Near(FirstMiddle(session), {123.456, 5, 234.567}, 1e-6));
  EXPECT_TRUE(Near(FirstInJson(session, "gltf").position, InUtm()[0], 1e-6));
  for (const char* format : {"obj", "gltf", "glb", "centerline-csv", "raceline-csv"}) {
    const Workspace other = AfterImport({}, Must(ExportTrack(session, {format})).bytes);
    const Vec3 off = FirstInJson(other, "gltf").position - InUtm()[0];
    EXPECT_LT(Length(Horizontal(off)), 1e-3) << format;
  }
  for (const char* format : {"stk", "assetto-corsa"}) {
    const ExportedTrack file = Must(ExportTrack(session, {format}));
    EXPECT_TRUE(Has(absl::StrJoin(file.notes, ""), "measured from the session's origin")) << format;
    EXPECT_NEAR(Length(At(Read(file), 1).position), Length(FirstMiddle(session)), 1e-3) << format;
  }
  // A track that replaces it, and leaves nothing behind, is free to lie elsewhere.
  EXPECT_EQ(AfterImport(session, PathShownIn("gltf", AlongX())).settings.placement,
            Placement{"gltf"});
}

TEST(Frames, AFileFarFromWhatTheSessionKeepsIsRefused) {
  const Workspace session = WithGltfMesh("gltf");
  ImportOptions options;
  options.Into(session);
  EXPECT_TRUE(FailsWith(ImportTrack(PathShownIn("gltf", InUtm()), options), reason::kBadFile,
                        "5433 km from the session's origin"));
}

TEST(Frames, SettingTheFrameKeepsTheOriginAtItsPointOfTheFiles) {
  TrackManager manager({.settings = {.placement = {"ros", {6e5, 5e6, 7}}}}, 0, {});
  Must(manager.Apply({UpdateSettings{.placement_frame = "Godot"}}, World()));
  EXPECT_EQ(manager.workspace().settings.placement, (Placement{"godot", {6e5, 7, -5e6}, true}));
  Must(manager.Apply({UpdateSettings{.placement_frame = ""}}, World()));
  EXPECT_EQ(manager.workspace().settings.placement, Placement());
  for (const auto& [edit, words] :
       {std::pair(UpdateSettings{.placement_origin = kUp}, "name one"),
        {UpdateSettings{.placement_frame = "maya"}, "unity, gltf"},
        {UpdateSettings{.placement_frame = "ros", .placement_origin = kUp * kInfinity}, "origin"}})
    EXPECT_TRUE(FailsWith(manager.Apply({edit}, World()), reason::kInvalidValue, words));
}

}  // namespace
}  // namespace trackd
