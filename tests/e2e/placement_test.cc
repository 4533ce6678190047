// A session's frame and origin, through the server: meshes, tables, history and racing imports.
#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

class Placing : public CommandLine {
 protected:
  // Writes what one Blender scene gives: a slab 3 m up round (east + 100, north + 200), as a model
  // with Y up, and a road on it, as a table.
  void SaveScene(double east = 0, double north = 0) {
    folder.Put("slab.obj",
               fmt::format("v {0} 3 {2}\nv {1} 3 {2}\nv {1} 3 {3}\nv {0} 3 {3}\nf 1 2 3 4\n",
                           east + 50, east + 150, -north - 150, -north - 250));
    folder.Put("road.csv",
               fmt::format("x_m,y_m,z_m,width_m\n{0},{3},3,8\n{1},{3},3,8\n{2},{3},3,8\n",
                           east + 70, east + 100, east + 130, north + 200));
  }

  // Of the first interface, in a JSON export.
  Vec3 StartIn(const std::string& frame, const std::string& session = "s") {
    const Json file =
        Json::parse(Run(fmt::format("trackctl export {} - --frame {}", session, frame)));
    const Json& p = file.at("paths").at(0).at("interfaces").at(0).at("position");
    return {p.at("x"), p.at("y"), p.at("z")};
  }

  bool RoadIsOnSlab(const std::string& session = "s") {
    return Start(fmt::format("trackctl validate {} --layers default --tolerance 0.01 --strict",
                             session))
               ->Wait() == 0;
  }

  std::string StoredFrame(const std::string& session = "s") {
    return Must(Call<v1::GetSessionRequest>("session: '" + session + "'"))
        .settings()
        .placement()
        .frame();
  }
};

TEST_F(Placing, ATableAndAModelFromOneSceneAgreeWhicheverComesFirst) {
  SaveScene();
  Ctl("mesh add s @slab.obj");
  Ctl("import s @road.csv");
  Ctl("import t @road.csv");
  Ctl("mesh add t @slab.obj");
  Restart();
  Ctl("session copy t copy");
  for (const char* session : {"s", "t", "copy"}) {
    EXPECT_TRUE(RoadIsOnSlab(session)) << session;
    EXPECT_TRUE(Near(StartIn("blender", session), {70, 200, 3}));
    EXPECT_TRUE(Near(StartIn("godot", session), {70, 3, -200}));
    EXPECT_TRUE(Near(StartIn("unity", session), {-70, 3, -200}));
    EXPECT_TRUE(Near(StartIn("unreal", session), {70, -200, 3}));
  }
  EXPECT_EQ(std::pair(StoredFrame("s"), StoredFrame("t")),
            std::pair(std::string("gltf"), std::string("ros")));
}

TEST_F(Placing, MapCoordinatesShareOneOriginWhicheverComesFirst) {
  SaveScene(600'000, 5'400'000);
  EXPECT_TRUE(Has(Run("trackctl mesh add s @slab.obj"), "origin is (600000, 0, -5400000) m"));
  Ctl("import s @road.csv");
  EXPECT_TRUE(Has(Run("trackctl import t @road.csv"), "origin is (600000, 5400000, 0) m"));
  Ctl("mesh add t @slab.obj");
  for (const char* session : {"s", "t"}) {
    EXPECT_TRUE(RoadIsOnSlab(session)) << session;
    EXPECT_TRUE(Near(StartIn("ros", session), {600'070, 5'400'200, 3}, 1e-6));
  }
  SaveScene();
  ExpectFailure("trackctl mesh add t @slab.obj", "km from the session's origin");
  EXPECT_TRUE(Has(Run("trackctl session get t"), "600000,5400000,0"));
  Ctl("session set t --origin 0,0,0");
  Ctl("mesh add t @slab.obj");
  EXPECT_TRUE(RoadIsOnSlab("t"));
}

TEST_F(Placing, FirstFilesThatRaceAgree) {
  SaveScene();
  for (const char* session : {"a", "b", "c", "d"}) {
    const auto mesh = Start(fmt::format("trackctl mesh add {} @slab.obj", session));
    Ctl(fmt::format("import {} @road.csv", session));
    // A mesh that loses at the very last moment is refused, and never misplaced.
    if (mesh->Wait() != 0) {
      EXPECT_TRUE(Has(mesh->Errors(), "add it again"));
      Ctl(fmt::format("mesh add {} @slab.obj", session));
    }
    EXPECT_TRUE(RoadIsOnSlab(session)) << session;
  }
}

TEST_F(Placing, AnUndoTakesThePlacementBackUnlessALaterFileFollowsIt) {
  SaveScene();
  Ctl("import s @road.csv --author ann");
  Ctl("undo s --author ann");
  EXPECT_EQ(StoredFrame(), "");
  Ctl("redo s --author ann");
  Ctl("mesh add s @slab.obj --author bob");
  Ctl("undo s --author ann");
  EXPECT_EQ(StoredFrame(), "ros");

  Ctl("mesh add t @slab.obj --author ann");
  Ctl("import t @road.csv --author bob");
  Ctl("undo t --author ann");
  EXPECT_TRUE(Near(StartIn("ros", "t"), {70, 200, 3}));
}

TEST_F(Placing, AMeshThatIsAloneDecidesAfreshUnlessTheFrameWasChosen) {
  SaveScene();
  Ctl("mesh add s @slab.obj --frame unreal");
  Ctl("mesh add s @slab.obj");
  EXPECT_TRUE(Snap({-100, 0, -200}).hit());
  Ctl("session set s --frame godot");
  Restart();
  EXPECT_TRUE(Has(Run("trackctl mesh add s @slab.obj"), "turned by 180 degrees"));
  EXPECT_TRUE(Snap({100, 0, 200}).hit());
}

TEST_F(Placing, AMeshDecidesBesideATrackThatWasDrawnByHand) {
  SaveScene();
  Ctl("session create s");
  Ctl("interface create s --at=-70,3,-200");
  Ctl("mesh add s @slab.obj");
  EXPECT_TRUE(Near(StartIn("godot"), {70, 3, -200}));
}

TEST_F(Placing, AMeshRecordsItsScale) {
  SaveScene();
  Ctl("mesh add s @slab.obj --scale 2");
  Restart();
  EXPECT_EQ(Must(Call<v1::ListMeshesRequest>()).meshes(0).scale(), 2);
}

}  // namespace
}  // namespace trackd
