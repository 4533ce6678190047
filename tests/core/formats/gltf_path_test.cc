// A path in a glTF file is read as the specification says, or refused by the feature's name.
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "core/formats/base/bytes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// A line strip, whose accessor 0 is (0, 0, 0), (0, 0, 50) and (0, 0, 100). The buffer also has the
// same three as 16-bit numbers in view 1, the byte 2 in view 2, and (7, 0, 100) in view 3.
std::string GltfPathWith(std::string_view patch) {
  std::string buffer;
  AppendAs<float>(buffer, 0, 0, 0, 0, 0, 50, 0, 0, 100);
  AppendAs<std::int16_t>(buffer, 0, 0, 0, 0, 0, 0, -16384, 0, 0, 0, -32767, 0, 2, 0);
  AppendAs<float>(buffer, 7, 0, 100);
  auto document = nlohmann::json::parse(R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
      "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"mode": 3, "attributes": {"POSITION": 0}}]}],
      "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
      "bufferViews": [{"buffer": 0, "byteLength": 36},
                      {"buffer": 0, "byteOffset": 36, "byteLength": 24, "byteStride": 8},
                      {"buffer": 0, "byteOffset": 60, "byteLength": 1},
                      {"buffer": 0, "byteOffset": 64, "byteLength": 12}]})");
  document["buffers"][0]["uri"] =
      "data:application/octet-stream;base64," + absl::Base64Escape(buffer);
  document.merge_patch(nlohmann::json::parse(patch));
  return document.dump();
}

Vec3 EndOfGltfPath(std::string_view patch) {
  return At(Read(GltfPathWith(patch), {.frame = "unity"}), 3).position;
}

TEST(GltfPath, QuantisedSparseAndMorphedPositionsAreRead) {
  EXPECT_TRUE(Near(EndOfGltfPath(R"({"extensionsRequired": ["KHR_mesh_quantization"],
      "nodes": [{"mesh": 0, "scale": [80, 80, 80]}],
      "accessors": [{"bufferView": 1, "componentType": 5122, "normalized": true, "count": 3}]})"),
                   {0, 0, -80}));
  EXPECT_TRUE(
      Near(EndOfGltfPath(R"({"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3,
      "sparse": {"count": 1, "indices": {"bufferView": 2, "componentType": 5121},
                 "values": {"bufferView": 3}}}]})"),
           {7, 0, 100}));
  const std::string morphed = R"("meshes": [{"weights": [0.5],
      "primitives": [{"mode": 3, "attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}]}])";
  EXPECT_TRUE(Near(EndOfGltfPath("{" + morphed + "}"), {0, 0, 150}));
  EXPECT_TRUE(Near(EndOfGltfPath(R"({"nodes": [{"mesh": 0, "weights": [2]}],)" + morphed + "}"),
                   {0, 0, 300}));
}

TEST(GltfPath, ExtensionsForLooksAndACompressedPlaceholderDoNotMatter) {
  EXPECT_TRUE(Near(EndOfGltfPath(R"({
      "extensionsRequired": ["KHR_materials_unlit", "EXT_texture_webp", "KHR_draco_mesh_compression"],
      "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3}, {"componentType": 5126, "count": 24}],
      "meshes": [{"primitives": [{"attributes": {"POSITION": 1}, "extensions": {"KHR_draco_mesh_compression": {}}},
                                 {"mode": 3, "attributes": {"POSITION": 0}}]}]})"),
                   {0, 0, 100}));
}

TEST(GltfPath, AWholeNumberMayHaveAPointAndOtherFaultsOfTheJsonAreNamed) {
  EXPECT_TRUE(Near(EndOfGltfPath(R"({"nodes": [{"mesh": 0.0}]})"), {0, 0, 100}));
  EXPECT_TRUE(FailsWith(ImportTrack(GltfPathWith(R"({"nodes": [{"mesh": "0"}]})"), {}),
                        reason::kBadFile, "must be number"));
  EXPECT_TRUE(FailsWith(ImportTrack("// A path.\n" + GltfPathWith("{}"), {}), reason::kBadFile,
                        "not valid JSON"));
}

TEST(GltfPath, WhatCannotBeReadIsRefusedByName) {
  for (
      const auto& [patch, words] : std::vector<std::pair<std::string, std::string>>{
          {R"({"extensionsRequired": ["ACME_bent_space"]})", "ACME_bent_space"},
          {R"({"extensionsRequired": ["EXT_meshopt_compression"]})", "EXT_meshopt_compression"},
          {R"({"nodes": [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {}}}]})",
           "EXT_mesh_gpu_instancing"},
          {R"({"nodes": [{"mesh": 0, "skin": 0}]})", "skin"},
          {R"({"accessors": [{"componentType": 5126, "count": 3}], "meshes": [{"primitives": [{"mode": 0,
               "attributes": {"POSITION": 0}, "extensions": {"KHR_draco_mesh_compression": {}}}]}]})",
           "KHR_draco_mesh_compression"},
          {R"({"accessors": [{"bufferView": 0, "componentType": 5126, "count": 4}]})",
           "past its buffer"},
          {R"({"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2"}]})",
           "must be VEC3"}})
    EXPECT_TRUE(FailsWith(ImportTrack(GltfPathWith(patch), {}), reason::kBadFile, words)) << patch;
}

}  // namespace
}  // namespace trackd
