#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include "absl/strings/str_join.h"
#include "tests/server/import/model_checks.h"

namespace trackd {
namespace {

// A file is built up from accessors, and then read with a given primitive and nodes.
class Gltf : public ModelTest {
 protected:
  struct Parts {
    std::string primitive = R"("attributes":{"POSITION":0})";
    std::string nodes = R"({"name":"road","mesh":0})";  // The scene shows the first.
    std::string mesh;                                   // More members, each after a comma.
    std::string document;                               // Likewise.
  };

  // Each returns its index. `more` is further members, each after a comma.
  size_t AddView(const std::string& bytes, const std::string& more = "") {
    views.push_back(fmt::format(R"({{"buffer":0,"byteOffset":{},"byteLength":{}{}}})",
                                buffer.size(), bytes.size(), more));
    buffer += bytes;
    buffer.resize((buffer.size() + 3) / 4 * 4);
    return views.size() - 1;
  }
  size_t AddAccessor(int component_type, const char* type, size_t count, const std::string& more) {
    accessors.push_back(fmt::format(R"({{"componentType":{},"type":"{}","count":{}{}}})",
                                    component_type, type, count, more));
    return accessors.size() - 1;
  }
  static std::string In(size_t view) { return fmt::format(R"(,"bufferView":{})", view); }
  size_t AddFloats(const char* type, size_t count, const std::vector<float>& numbers) {
    return AddAccessor(5126, type, count, In(AddView(BytesOf(numbers))));
  }
  size_t AddIndices(const std::vector<std::uint16_t>& indices) {
    return AddAccessor(5123, "SCALAR", indices.size(), In(AddView(BytesOf(indices))));
  }
  void AddTriangle() { AddFloats("VEC3", 3, {0, 0, 0, 10, 0, 0, 0, 0, 20}); }
  void AddQuad() { AddFloats("VEC3", 4, {0, 0, 0, 10, 0, 0, 10, 0, 20, 0, 0, 20}); }

  // The view's own buffer has no data, as gltfpack writes it.
  size_t AddMeshoptView(const std::vector<unsigned char>& packed, const char* mode, size_t count,
                        size_t stride, const char* filter = "NONE") {
    const size_t offset = buffer.size();
    AddView(BytesOf(packed));
    views.back() = fmt::format(
        R"({{"buffer":1,"byteLength":{},"extensions":{{"EXT_meshopt_compression":{{"buffer":0,)"
        R"("byteOffset":{},"byteLength":{},"mode":"{}","count":{},"byteStride":{},"filter":"{}"}}}}}})",
        count * stride, offset, packed.size(), mode, count, stride, filter);
    return views.size() - 1;
  }

  std::string Json(const Parts& parts, const char* uri = R"(,"uri":"a.bin")") const {
    return fmt::format(
        R"({{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":[{}],)"
        R"("meshes":[{{"primitives":[{{{}}}]{}}}],"accessors":[{}],"bufferViews":[{}],)"
        R"("buffers":[{{"byteLength":{}{}}},{{"byteLength":999}}]{}}})",
        parts.nodes, parts.primitive, parts.mesh, absl::StrJoin(accessors, ","),
        absl::StrJoin(views, ","), buffer.size(), uri, parts.document);
  }
  absl::StatusOr<Model> Load(const Parts& parts) {
    return Read("a.gltf", Json(parts), {{"a.bin", buffer}});
  }

  static std::string Requiring(const char* extension) {
    return fmt::format(R"(,"extensionsRequired":["{}"])", extension);
  }
  static std::string Instanced(const char* attributes, const char* more = "") {
    return fmt::format(
        R"({{"mesh":0,"extensions":{{"EXT_mesh_gpu_instancing":{{"attributes":{{{}}}}}}}{}}})",
        attributes, more);
  }

  const std::vector<Vec3> triangle = {{0, 0, 0}, {10, 0, 0}, {0, 0, 20}};
  const std::string indexed = R"("attributes":{"POSITION":0},"indices":1)";
  std::string buffer;
  std::vector<std::string> views;
  std::vector<std::string> accessors;
};

TEST_F(Gltf, QuantisedPositionsAreScaledByTheirNode) {
  const std::vector<std::uint16_t> padded = {0, 0, 0, 7, 5000, 0, 0, 7, 0, 0, 10000, 7};
  AddAccessor(5123, "VEC3", 3, In(AddView(BytesOf(padded), R"(,"byteStride":8)")));
  EXPECT_TRUE(HasCorners(Load({.nodes = R"({"mesh":0,"scale":[0.002,0.002,0.002]})",
                               .document = Requiring("KHR_mesh_quantization")}),
                         triangle));
}

TEST_F(Gltf, NormalisedIntegersRunFromMinusOneToOne) {
  const std::string normalized = R"(,"normalized":true)";
  AddAccessor(5120, "VEC3", 3,
              In(AddView(BytesOf<std::int8_t>({-128, 0, 0, 127, 0, 0, 0, 0, -127}))) + normalized);
  EXPECT_TRUE(HasCorners(Load({}), {{-1, 0, 0}, {1, 0, 0}, {0, 0, -1}}));
  accessors.clear();
  AddAccessor(
      5123, "VEC3", 3,
      In(AddView(BytesOf<std::uint16_t>({0, 0, 0, 65535, 0, 0, 0, 0, 13107}))) + normalized);
  EXPECT_TRUE(HasCorners(Load({}), {{0, 0, 0}, {1, 0, 0}, {0, 0, 0.2}}));
}

TEST_F(Gltf, EachInstanceIsScaledTurnedAndMovedWithinItsNode) {
  AddTriangle();
  AddFloats("VEC3", 2, {0, 0, 100, 0, 0, 120});
  // The second is a quarter turn about +Y, which takes +X to -Z and +Z to +X.
  AddFloats("VEC4", 2, {0, 0, 0, 1, 0, std::sqrt(0.5F), 0, std::sqrt(0.5F)});
  AddFloats("VEC3", 2, {1, 1, 1, 2, 1, 1});
  const absl::StatusOr<Model> model = Load(
      {.nodes = Instanced(R"("TRANSLATION":1,"ROTATION":2,"SCALE":3)", R"(,"translation":[0,5,0])"),
       .document = Requiring("EXT_mesh_gpu_instancing")});
  ASSERT_TRUE(HasCorners(
      model, {{0, 5, 100}, {10, 5, 100}, {0, 5, 120}, {0, 5, 120}, {0, 5, 100}, {20, 5, 120}}));
  EXPECT_EQ(model->mesh.objects.size(), 1);
  AddFloats("VEC3", 1, {0, 0, 0});
  EXPECT_TRUE(FailsWith(Load({.nodes = Instanced(R"("SCALE":3,"TRANSLATION":4)")}),
                        reason::kBadFile, "accessor 4 has 1 elements"));
}

TEST_F(Gltf, TheTriangleLimitCountsInstancesBeforeTheyAreMade) {
  AddTriangle();
  AddAccessor(5126, "VEC3", 900'000'000'000, "");
  EXPECT_TRUE(FailsWith(Load({.nodes = Instanced(R"("TRANSLATION":1)")}), reason::kLimitExceeded,
                        "900000000000 triangles"));
}

TEST_F(Gltf, NodesThatRepeatWithoutEndAreRefused) {
  AddTriangle();
  EXPECT_TRUE(FailsWith(Load({.nodes = R"({"children":[1]},{"mesh":0,"children":[0]})"}),
                        reason::kBadFile, "node 0 is its own ancestor"));
  std::string doubling;
  for (int i = 1; i < 60; ++i) doubling += fmt::format(R"({{"children":[{0},{0}]}},)", i);
  EXPECT_TRUE(
      FailsWith(Load({.nodes = doubling + R"({"mesh":0})"}), reason::kLimitExceeded, "objects"));
}

TEST_F(Gltf, MorphTargetsCountAtTheNodesWeightsOrElseTheMeshs) {
  AddTriangle();
  AddFloats("VEC3", 3, {0, 3, 0, 0, 3, 0, 0, 3, 0});
  AddFloats("VEC3", 3, {2, 0, 0, 0, 0, 0, 0, 0, 0});
  Parts parts{.primitive =
                  R"("attributes":{"POSITION":0},"targets":[{"POSITION":1},{"POSITION":2}])"};
  EXPECT_TRUE(HasCorners(Load(parts), triangle));
  parts.mesh = R"(,"weights":[1,0.5])";
  parts.nodes = R"({"mesh":0,"children":[1]},{"mesh":0,"weights":[-1,0]})";
  EXPECT_TRUE(HasCorners(
      Load(parts), {{1, 3, 0}, {10, 3, 0}, {0, 3, 20}, {0, -3, 0}, {10, -3, 0}, {0, -3, 20}}));
}

TEST_F(Gltf, SparseValuesReplaceStoredOnesOrZeros) {
  const auto sparse = [&](std::uint8_t index) {
    const size_t indices = AddView(BytesOf<std::uint8_t>({index}));
    return fmt::format(R"(,"sparse":{{"count":1,"indices":{{"componentType":5121{}}},)"
                       R"("values":{{"byteOffset":0{}}}}})",
                       In(indices), In(AddView(BytesOf<float>({7, 8, 9}))));
  };
  AddTriangle();
  for (const auto& [base, last] :
       {std::pair(In(0), Vec3{0, 0, 20}), std::pair(std::string(), Vec3{})}) {
    accessors.clear();
    AddAccessor(5126, "VEC3", 3, base + sparse(1));
    EXPECT_TRUE(HasCorners(Load({}), {{0, 0, 0}, {7, 8, 9}, last}));
  }
  accessors.clear();
  AddAccessor(5126, "VEC3", 3, sparse(3));
  EXPECT_TRUE(FailsWith(Load({}), reason::kBadFile, "sparse index 3"));
}

TEST_F(Gltf, ASkinnedMeshFollowsItsJointsAndNotItsNode) {
  AddTriangle();
  AddAccessor(5121, "VEC4", 3,
              In(AddView(BytesOf<std::uint8_t>({0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0}))));
  AddFloats("VEC4", 3, {1, 0, 0, 0, 0.5, 0.5, 0, 0, 1, 0, 0, 0});
  // Both joints were bound at a height of 1 m. They stand at 1 m and 5 m.
  const std::vector<float> bind = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 1};
  AddAccessor(5126, "MAT4", 2, In(AddView(BytesOf(bind) + BytesOf(bind))));
  Parts parts{.primitive = R"("attributes":{"POSITION":0,"JOINTS_0":1,"WEIGHTS_0":2})",
              .nodes = R"({"mesh":0,"skin":0,"scale":[9,9,9]},)"
                       R"({"translation":[0,1,0],"children":[2]},{"translation":[0,4,0]})",
              .document = R"(,"skins":[{"joints":[1,2],"inverseBindMatrices":3}])"};
  EXPECT_TRUE(HasCorners(Load(parts), {{0, 0, 0}, {10, 2, 0}, {0, 4, 20}}));
  parts.document = R"(,"skins":[{"joints":[1]}])";
  EXPECT_TRUE(FailsWith(Load(parts), reason::kBadFile, "joint index 1"));
}

TEST_F(Gltf, StripsAndFansBecomeTrianglesAndLinesANote) {
  AddQuad();
  AddIndices({0, 1, 3, 2});
  const Vec3 a{0, 0, 0}, b{10, 0, 0}, c{10, 0, 20}, d{0, 0, 20};
  EXPECT_TRUE(HasCorners(Load({indexed + R"(,"mode":5)"}), {a, b, d, d, b, c}));
  EXPECT_TRUE(HasCorners(Load({R"("attributes":{"POSITION":0},"mode":6},{"mode":3,)" + indexed}),
                         {a, b, c, a, c, d}));
  EXPECT_EQ(notes, std::vector<std::string>{"3 points and lines were left out"});
}

TEST_F(Gltf, OnlyARequiredExtensionThatMayMoveTrianglesIsRefused) {
  AddTriangle();
  for (const char* name : {"KHR_materials_unlit", "KHR_texture_basisu", "EXT_texture_webp",
                           "KHR_texture_transform", "KHR_lights_punctual"})
    EXPECT_TRUE(HasCorners(Load({.document = Requiring(name)}), triangle)) << name;
  EXPECT_TRUE(HasCorners(Load({.document = R"(,"extensionsUsed":["ACME_unknown"])"}), triangle));
  for (const char* name : {"ACME_unknown", "CESIUM_RTC"})
    EXPECT_TRUE(FailsWith(Load({.document = Requiring(name)}), reason::kBadFile, name));
}

TEST_F(Gltf, ABadIndexOrValueIsNamed) {
  AddQuad();
  AddIndices({0, 2, 1, 0, 9, 2});
  EXPECT_TRUE(FailsWith(Load({indexed}), reason::kBadFile, "index 9, but there are 4 vertices"));
  EXPECT_TRUE(FailsWith(Load({.nodes = R"({"mesh":4})"}), reason::kBadFile, "nodes[0].mesh is 4"));
  EXPECT_TRUE(FailsWith(Load({.nodes = R"({"mesh":0,"translation":[0,null,0]})"}), reason::kBadFile,
                        "nodes[0].translation[1] is null"));
  accessors.clear();
  AddAccessor(5126, "VEC3", 6, In(0));
  EXPECT_TRUE(FailsWith(Load({}), reason::kBadFile, "accessor 0: its 6 elements reach past"));
}

TEST_F(Gltf, ObjectsWithoutNamesAreCalledByTheirPlaces) {
  AddTriangle();
  const Model model = Must(Load(
      {.primitive = R"("attributes":{"POSITION":0},"material":0},{"attributes":{"POSITION":0})",
       .nodes = R"({"children":[1]},{"mesh":0})",
       .document = ",\"materials\":[{\"name\":\"Stra\xDF\\u0000\"}]"}));
  ASSERT_EQ(model.mesh.objects.size(), 2);
  EXPECT_EQ(model.mesh.objects[1].node_name, "nodes[1]");
  EXPECT_EQ(model.mesh.objects[1].mesh_name, "meshes[0]");
  EXPECT_EQ(model.mesh.objects[0].material_name, "Straß");
  EXPECT_EQ(model.mesh.objects[1].material_name, "");
}

TEST_F(Gltf, AFarNodeKeepsItsMillimetres) {
  AddTriangle();
  EXPECT_TRUE(HasCorners(Load({.nodes = R"({"mesh":0,"translation":[600000.52,0,0]})"}),
                         {{600000.52, 0, 0}, {600010.52, 0, 0}, {600000.52, 0, 20}}));
}

TEST_F(Gltf, ABufferThatIsAGitLfsPointerIsNamed) {
  AddTriangle();
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 36\n";
  EXPECT_TRUE(FailsWith(Read("a.gltf", Json({}), {{"a.bin", pointer}}), reason::kBadFile,
                        R"("a.bin": it is a Git LFS pointer)"));
}

class CompressedGltf : public Gltf {
 protected:
  Parts AddDracoTriangle() {
    draco::TriangleSoupMeshBuilder builder;
    builder.Start(1);
    const int other = builder.AddAttribute(draco::GeometryAttribute::GENERIC, 3, draco::DT_FLOAT32);
    const int position =
        builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
    const std::array<float, 9> xyz = {0, 0, 0, 10, 0, 0, 0, 0, 20};
    builder.SetAttributeValuesForFace(other, draco::FaceIndex(0), &xyz[1], &xyz[2], &xyz[4]);
    builder.SetAttributeValuesForFace(position, draco::FaceIndex(0), xyz.data(), &xyz[3], &xyz[6]);
    draco::Encoder encoder;
    encoder.SetEncodingMethod(draco::MESH_SEQUENTIAL_ENCODING);  // It keeps the corners' order.
    encoder.SetAttributeQuantization(draco::GeometryAttribute::POSITION, 16);
    draco::EncoderBuffer encoded;
    EXPECT_TRUE(encoder.EncodeMeshToBuffer(*builder.Finalize(), &encoded).ok());
    AddView({encoded.data(), encoded.size()});
    AddAccessor(5126, "VEC3", 3, "");
    AddAccessor(5123, "SCALAR", 3, "");
    return {.primitive = indexed + R"(,"extensions":{"KHR_draco_mesh_compression":)"
                                   R"({"bufferView":0,"attributes":{"POSITION":1}}})",
            .document = Requiring("KHR_draco_mesh_compression")};
  }

  // Each number is a 24-bit mantissa under an 8-bit exponent of two: here 5 * 2^1 and 5 * 2^2.
  Parts AddMeshoptTriangle(const char* index_mode) {
    const std::array<std::uint32_t, 9> xyz = {0, 0, 0, 0x01000005, 0, 0, 0, 0, 0x02000005};
    std::vector<unsigned char> packed(meshopt_encodeVertexBufferBound(3, 12));
    packed.resize(meshopt_encodeVertexBuffer(packed.data(), packed.size(), xyz.data(), 3, 12));
    AddAccessor(5126, "VEC3", 3, In(AddMeshoptView(packed, "ATTRIBUTES", 3, 12, "EXPONENTIAL")));
    const std::array<unsigned, 3> indices = {0, 1, 2};
    packed.resize(1024);
    packed.resize(std::string_view(index_mode) == "TRIANGLES"
                      ? meshopt_encodeIndexBuffer(packed.data(), 1024, indices.data(), 3)
                      : meshopt_encodeIndexSequence(packed.data(), 1024, indices.data(), 3));
    AddAccessor(5123, "SCALAR", 3, In(AddMeshoptView(packed, index_mode, 3, 2)));
    return {.primitive = indexed, .document = Requiring("EXT_meshopt_compression")};
  }
};

TEST_F(CompressedGltf, DracoIsRead) {
  const Parts parts = AddDracoTriangle();
  EXPECT_TRUE(HasCorners(Load(parts), triangle, 1e-3));
  buffer[0] = 'X';
  EXPECT_TRUE(FailsWith(Load(parts), reason::kBadFile, "Draco data is truncated or damaged"));
}

TEST_F(CompressedGltf, TheTriangleLimitHoldsWhenDracoDataHasMoreThanIsDeclared) {
  const Parts parts = AddDracoTriangle();
  accessors.pop_back();
  AddAccessor(5123, "SCALAR", 0, "");
  options.max_triangles = 0;
  EXPECT_TRUE(FailsWith(Load(parts), reason::kLimitExceeded, "it has 1 triangles"));
}

TEST_F(CompressedGltf, MeshoptIsReadInEachMode) {
  for (const char* mode : {"TRIANGLES", "INDICES"}) {
    accessors.clear();
    EXPECT_TRUE(HasCorners(Load(AddMeshoptTriangle(mode)), triangle)) << mode;
  }
}

TEST_F(CompressedGltf, MeshoptThatBreaksItsRulesIsRefused) {
  const Parts parts = AddMeshoptTriangle("TRIANGLES");
  buffer[0] = 'X';
  EXPECT_TRUE(FailsWith(Load(parts), reason::kBadFile, "meshopt data is damaged"));
  accessors.clear();
  AddAccessor(5126, "VEC3", 3, In(AddMeshoptView({1, 2, 3}, "ATTRIBUTES", 3, 13)));
  EXPECT_TRUE(FailsWith(Load({}), reason::kBadFile, "of 13 bytes"));
}

// The reader is the project's own, so it must not rely on the worker to contain a crash.
TEST_F(CompressedGltf, AnyChangedDigitGivesAMeshOrARefusal) {
  const std::string json = Json(AddMeshoptTriangle("TRIANGLES"));
  int refused = 0;
  for (size_t at = 0; at < json.size(); ++at) {
    for (char digit = '0'; digit <= '9' && std::isdigit(json[at]) != 0; ++digit) {
      std::string changed = json;
      changed[at] = digit;
      const absl::StatusOr<Model> model = Read("a.gltf", changed, {{"a.bin", buffer}});
      refused += model.ok() ? 0 : 1;
      EXPECT_TRUE(model.ok() ? CheckMesh(model->mesh).ok() : ReasonOf(model.status()) == "BAD_FILE")
          << changed;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace trackd
