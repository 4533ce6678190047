#include "tests/e2e/model_files.h"
#include "tests/e2e/support/served.h"

namespace trackd {
namespace {

class Meshes : public Served {
 protected:
  static std::vector<Files> EveryFormat() {
    return {{{"a.obj", TriangleObj()}},
            {{"a.AC", TriangleAc3d()}},
            {{"a.acc", TriangleAc3d()}},
            {{"a.ply", TrianglePly(false)}},
            {{"b.ply", TrianglePly(true)}},
            {{"a.stl", TriangleStl(false)}},
            {{"b.stl", TriangleStl(true)}},
            {{"a.glb", TriangleGlb()}},
            {{"a.dae", TriangleDae()}},
            {{"a.fbx", TriangleFbx()}},
            {{"a.gltf", TriangleGltf("data/my%20road.bin")},
             {"data/My Road.bin", TriangleGltfBuffer()}}};
  }

  static testing::AssertionResult Spans(const v1::AddMeshResponse& added, const Vec3& low,
                                        const Vec3& high) {
    const testing::AssertionResult first = Near(Decode(added.mesh().bounds().min()), low, 1e-5);
    return first ? Near(Decode(added.mesh().bounds().max()), high, 1e-5) : first;
  }
};

TEST_F(Meshes, EveryFormatArrivesInMetresInTheWireFrame) {
  for (const Files& files : EveryFormat()) {
    SCOPED_TRACE(files[0].first);
    EXPECT_TRUE(Spans(Must(AddMesh(files, "name: 'm' layers { layer: 'road' glob: 'r?AD' }")),
                      {-8, 1, 0}, {0, 1, 4}));
    const v1::SnapResult hit = Snap({-6, 9, 0.5});
    EXPECT_NEAR(hit.position().y(), 1, 1e-5);
    const bool nameless = files[0].first.ends_with("ply") || files[0].first == "b.stl";
    EXPECT_EQ(hit.layer(), nameless ? "default" : "road");
    EXPECT_FALSE(Snap({-6, 9, 3}).hit());
  }
  EXPECT_EQ(Must(Call<v1::ListMeshesRequest>()).meshes_size(), 1);
}

TEST_F(Meshes, AFrameIsAppliedOnceEvenToAFileThatDeclaresItsOwn) {
  EXPECT_TRUE(Spans(Must(AddMesh({{"a.obj", TriangleObj()}}, "frame: 'unreal'")), {0.01, 0, 0},
                    {0.01, 0.04, 0.08}));
  for (const Files& files : {Files{{"a.dae", TriangleDae()}}, Files{{"a.fbx", TriangleFbx()}}}) {
    EXPECT_TRUE(
        Spans(Must(AddMesh(files, "session: 'blender' frame: 'blender'")), {0, 1, -4}, {8, 1, 0}));
    EXPECT_TRUE(
        Spans(Must(AddMesh(files, "session: 'godot' frame: 'godot'")), {0, 1, -4}, {8, 1, 0}));
    EXPECT_TRUE(
        Spans(Must(AddMesh(files, "session: 'unreal' frame: 'unreal'")), {0, 1, 0}, {4, 1, 8}));
  }
}

TEST_F(Meshes, FileUnitsAreHonoured) {
  SKIP_WITHOUT_REAL_DATA();
  for (const char* name : {"collision-track-straight.fbx", "track-straight.glb"}) {
    const v1::Box bounds =
        Must(AddMesh({{name, ReadFile(RealData("meshes/kenney/") + name)}})).mesh().bounds();
    EXPECT_NEAR(bounds.min().x(), -5, 1e-3) << name;
    EXPECT_NEAR(bounds.max().x(), 5, 1e-3) << name;
  }
}

TEST_F(Meshes, AWebGamesDracoTrackIsRead) {
  SKIP_WITHOUT_REAL_DATA();
  const v1::Mesh mesh =
      Must(AddMesh({{"d.glb", ReadFile(RealData("meshes/pmndrs/track-draco.glb"))}})).mesh();
  EXPECT_EQ(mesh.triangle_count(), 120720);  // The sum of its index accessors' counts, over three.
}

TEST_F(Meshes, AScaleMultipliesTheModelsSize) {
  EXPECT_TRUE(
      Spans(Must(AddMesh({{"a.obj", TriangleObj()}}, "scale: 0.5")), {-4, 0.5, 0}, {0, 0.5, 2}));
  EXPECT_TRUE(
      Spans(Must(AddMesh({{"a.fbx", TriangleFbx()}}, "scale: 3")), {-24, 3, 0}, {0, 3, 12}));
  for (const std::string scale : {"0", "-1", "nan", "inf"}) {
    EXPECT_TRUE(FailsWith(AddMesh({{"a.obj", TriangleObj()}}, "scale: " + scale),
                          reason::kInvalidValue, "scale"));
  }
}

TEST_F(Meshes, RealFilesThatCannotBeReadSayWhy) {
  SKIP_WITHOUT_REAL_DATA();
  const std::string fbx = ReadFile(RealData("meshes/kenney/collision-track-corner.fbx"));
  EXPECT_TRUE(FailsWith(AddMesh({{"a.fbx", fbx.substr(0, fbx.size() / 2)}}), reason::kBadFile,
                        "truncated"));
}

TEST_F(Meshes, ObjectsGoOnLayersByTheirOwnNames) {
  const auto layer_for = [&](const std::string& rules) {
    Must(AddMesh({{"a.glb", TriangleGlb()}}, rules));
    return Must(Call<v1::ListMeshObjectsRequest>("mesh: 'a.glb'")).objects(0).layer();
  };
  EXPECT_EQ(layer_for("layers { layer: 'by_mesh' glob: 'STRIP' }"), "by_mesh");
  EXPECT_EQ(
      layer_for(
          "layers { layer: 'by_material' glob: 'tar*' } layers { layer: 'second' glob: '*' }"),
      "by_material");
  EXPECT_EQ(layer_for("layers { layer: 'by_parent' glob: 'Group' }"), "default");
  EXPECT_TRUE(
      Has(Must(AddMesh({{"a.glb", TriangleGlb()}}, "layers { layer: 'x' glob: 'kerb*' }")).notes(0),
          "matches no object"));
  EXPECT_TRUE(FailsWith(AddMesh({{"a.glb", TriangleGlb()}}, "layers { layer: 'a,b' glob: '*' }"),
                        reason::kInvalidValue, "layer"));
}

TEST_F(Meshes, SeveralShareASessionAndTheirObjectsComeInPages) {
  Must(AddMesh({{"low.obj", PlaneObj(0)}}));
  Must(AddMesh({{"high.obj", PlaneObj(10, "deck") + PlaneObj(20, "roof")}},
               "layers { layer: 'bridge' glob: 'deck' }"));
  EXPECT_EQ(Snap({0, 0.5, 0}).mesh(), "low.obj");
  EXPECT_EQ(Snap({0, 0.5, 0}, "options { mode: SNAP_MODE_TOP }").object(), "roof");
  EXPECT_NEAR(Snap({0, 0.5, 0}, "options { layers: 'bridge' }").position().y(), 10, 1e-5);
  const v1::SnapResult miss = Snap({500, 0.5, 0});
  EXPECT_FALSE(miss.hit());
  EXPECT_EQ(Decode(miss.position()), (Vec3{500, 0.5, 0}));

  const auto first = Must(Call<v1::ListMeshObjectsRequest>("mesh: 'high.obj' page_size: 1"));
  const std::string next = "mesh: 'high.obj' page_token: '" + first.next_page_token() + "'";
  EXPECT_EQ(Must(Call<v1::ListMeshObjectsRequest>(next)).objects(0).node_name(), "roof");
  EXPECT_EQ(Must(Call<v1::ListMeshesRequest>("page_size: 1")).next_page_token(), "high.obj");
  Must(AddMesh({{"high.obj", PlaneObj(5)}}));
  EXPECT_TRUE(FailsWith(Call<v1::ListMeshObjectsRequest>(next), reason::kConflict, "replaced"));
  EXPECT_NEAR(Snap({0, 50, 0}).position().y(), 5, 1e-5);
}

TEST_F(Meshes, ATruncatedOrWrongTypeFileIsRefusedAndTheSessionIsUnchanged) {
  Must(AddMesh({{"ground.obj", PlaneObj(0)}}));
  const std::string before = Export();
  const std::string png = std::string("\x89PNG\r\n\x1A\n\0\0\0\rIHDR", 16) + std::string(200, '\7');
  for (const Files& files : EveryFormat()) {
    const auto& [name, content] = files[0];
    for (const size_t size : {size_t{0}, size_t{5}, content.size() / 2, content.size() * 7 / 8}) {
      Files cut = files;
      cut[0].second.resize(size);
      EXPECT_TRUE(FailsWith(AddMesh(cut), reason::kBadFile, name)) << name << " cut to " << size;
    }
    EXPECT_TRUE(FailsWith(AddMesh({{name, png}}), reason::kBadFile, name));
    EXPECT_TRUE(FailsWith(AddMesh({{name, name == "a.obj" ? TriangleAc3d() : TriangleObj()}}),
                          reason::kBadFile, name));
  }
  EXPECT_TRUE(FailsWith(AddMesh({{"a.gltf", TriangleGltf("a.bin")}, {"a.bin", "short"}}),
                        reason::kBadFile));
  EXPECT_TRUE(
      FailsWith(AddMesh({{"a.blend", "BLENDER"}}), reason::kBadFile, "a mesh must be .obj"));
  EXPECT_TRUE(FailsWith(AddMesh({{"a.obj", "v 0 0 0\nv 1 nan 0\nv 0 0 1\nf 1 2 3\n"}}),
                        reason::kBadFile, "must be finite"));
  EXPECT_TRUE(FailsWith(AddMesh({{"a.obj", "v 0 0 0\nf 1 2 3\n"}}), reason::kBadFile));
  EXPECT_EQ(Export(), before);
}

TEST_F(Meshes, AModelCannotReadAFileOnTheServer) {
  const std::string buffer = folder.Put("server.bin", TriangleGltfBuffer());
  EXPECT_TRUE(
      FailsWith(AddMesh({{"a.gltf", TriangleGltf(buffer)}}), reason::kBadFile, "was not uploaded"));
  EXPECT_TRUE(FailsWith(AddMesh({{folder / "a.gltf", TriangleGltf("server.bin")}}),
                        reason::kBadFile, "was not uploaded"));

  const std::string obj =
      "mtllib " + folder.Put("server.mtl", "newmtl on_the_server\n") + "\n" + TriangleObj();
  EXPECT_TRUE(Has(Must(AddMesh({{"a.obj", obj}})).notes(0), "was not uploaded"));
  EXPECT_NE(Must(Call<v1::ListMeshObjectsRequest>("mesh: 'a.obj'")).objects(0).material_name(),
            "on_the_server");
}

TEST_F(Meshes, AnImportKeepsToTheServersLimits) {
  Restart({"--max-triangles", "1", "--max-upload-mb", "1", "--import-memory-mb", "512"});
  EXPECT_TRUE(
      FailsWith(AddMesh({{"a.obj", PlaneObj(0)}}), reason::kLimitExceeded, "--max-triangles is 1"));
  EXPECT_TRUE(FailsWith(AddMesh({{"a.obj", std::string(2 << 20, '#')}}), reason::kLimitExceeded,
                        "--max-upload-mb"));
#ifndef __SANITIZE_ADDRESS__  // It leaves no room for a limit on address space.
  std::string greedy = TriangleAc3d();
  greedy.replace(greedy.find("numsurf 1"), 9, "numsurf 60000000");
  EXPECT_TRUE(
      FailsWith(AddMesh({{"a.ac", greedy}}), reason::kLimitExceeded, "over 512 MB of memory"));
  // A few bytes of meshopt data that promise 12 GB.
  std::string packed = TriangleGltf("a.bin");
  const std::string view = R"({"buffer":0,"byteLength":36)";
  packed.insert(packed.find(view) + view.size(),
                R"(,"extensions":{"EXT_meshopt_compression":{"buffer":0,"byteLength":36,)"
                R"("mode":"ATTRIBUTES","byteStride":12,"count":1000000000}})");
  EXPECT_TRUE(FailsWith(AddMesh({{"a.gltf", packed}, {"a.bin", TriangleGltfBuffer()}}),
                        reason::kLimitExceeded, "over 512 MB of memory"));
#endif
  Must(AddMesh({{"a.obj", TriangleObj()}}));
  Restart({"--import-timeout-s", "0"});
  EXPECT_TRUE(FailsWith(AddMesh({{"a.obj", TriangleObj()}}), reason::kLimitExceeded, "took over"));
}

}  // namespace
}  // namespace trackd
