#include "absl/strings/escaping.h"
#include "core/formats/base/bytes.h"
#include "core/track/model/layout.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

using Points = std::vector<Vec3>;

Points PathOf(std::string_view bytes, ImportOptions options = {}) {
  options.frame = "unity";
  const Layout layout(Read(bytes, options));
  return {layout.middles().begin(), layout.middles().end()};
}

Points Bend() { return {{0, 0, 0}, {0, 1, 50}, {50, 2, 100}}; }

constexpr const char* kBendObj = "v 0 0 0\nv 0 1 50\nv 50 2 100\n";
constexpr const char* kSolidObj =
    "o Cube\nv 7 0 0\nv 8 0 0\nv 7 1 0\nvn 0 0 1\nf -3//1 -2//1 -1//1\n";

TEST(VertexPath, LooseVerticesAreThePathInTheFilesOrderBesideAPlaceholder) {
  for (const std::string& text :
       {std::string(kBendObj), kSolidObj + std::string(kBendObj), kBendObj + std::string(kSolidObj),
        AsUtf16(kBendObj),
        std::string("# note\r\nV\t0 0 0 1\r\n\r\nv 0,0 1 5e1 # a\rv 50 \\\n 2 100")})
    EXPECT_EQ(PathOf(text), Bend()) << text;
  const std::string notes = NotesOn(kSolidObj + std::string(kBendObj));
  EXPECT_TRUE(Has(notes, "3 vertices of its faces were ignored"));
  EXPECT_TRUE(Has(notes, "10 m wide"));
  EXPECT_TRUE(Has(NotesOn("v 0 0 0\nv 90 0 0\nv 90 60 1\n"), "give --frame blender"));
  EXPECT_EQ(PathOf(std::string(kBendObj) + "v 90 2 100\nv 120 2 90\nl 1 2\n").size(), 5U);
  EXPECT_TRUE(Near(At(Read(kBendObj), 3).position, {-50, 2, 100}));
}

TEST(VertexPath, EdgesGiveTheOrderAndWhetherItIsALoop) {
  constexpr const char* kShuffled = "v 0 1 50\nv 50 2 100\nv 0 0 0\n";
  EXPECT_EQ(PathOf(kShuffled + std::string("l 3 1 2\n")), Bend());
  EXPECT_EQ(PathOf(kShuffled + std::string("l 1 2\nl 3 1\nv 9 9 9\nv 9 9 8\nl 4 5\n")), Bend());
  EXPECT_EQ(PathOf("v 0 0 0\nv 0 1 50\nl 1 2\nv 0 1 50\nv 50 2 100\nl 3 4\n"), Bend());
  EXPECT_TRUE(IsClosed(Read(kBendObj + std::string("l 1 2 3 1\n"))));
  EXPECT_FALSE(IsClosed(Read("v 0 0 0\nv 9 0 0\nv 9 0 9\nv 0 0 9\nl 1 2 3 4\n")));
}

TEST(VertexPath, PlyIsReadAsTextAndInBothByteOrders) {
  const auto header = [](const std::string& format) {
    return "ply\r\nformat " + format +
           " 1.0\r\ncomment a\r\nelement vertex 4\r\nproperty uchar red\r\nproperty float z\r\n"
           "property float y\r\nproperty float x\r\nelement face 1\r\nproperty list uchar uchar "
           "vertex_indices\r\nend_header\r\n";
  };
  EXPECT_EQ(PathOf(header("ascii") + "1 0 0 0\n1 50 1 0\n1 100 2 50\n1 9 9 9\n3 3 3 3\n"), Bend());
  for (const bool big : {false, true}) {
    std::string bytes = header(big ? "binary_big_endian" : "binary_little_endian");
    for (const Vec3& point : {Bend()[0], Bend()[1], Bend()[2], kUp}) {
      bytes += '\r';
      for (const double value : {point.z, point.y, point.x}) {
        AppendAs<float>(bytes, value);
        if (big) std::reverse(bytes.end() - 4, bytes.end());
      }
    }
    EXPECT_EQ(PathOf(bytes + "\3\3\3\3"), Bend());
    EXPECT_TRUE(FailsWith(ImportTrack(bytes.substr(0, bytes.size() - 1), {}), reason::kBadFile,
                          "truncated"));
  }
}

std::string Gltf(int mode, const std::string& uri, int count = 3) {
  return fmt::format(R"({{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}],
      "nodes": [{{"children": [1], "translation": [0, 0, 50]}}, {{"mesh": 0, "scale": [2, 2, 2], "rotation": [0, 1, 0, 0]}}],
      "meshes": [{{"primitives": [{{"mode": {}, "attributes": {{"POSITION": 0}}}}]}}], "buffers": [{{"uri": "{}"}}],
      "accessors": [{{"bufferView": 0, "componentType": 5126, "count": {}}}],
      "bufferViews": [{{"buffer": 0, "byteOffset": 4, "byteStride": 16}}]}})",
                     mode, uri, count);
}

TEST(VertexPath, GltfPointsAndLinesArePlacedByTheirNodes) {
  std::string buffer;
  for (const Vec3& point : Bend())
    AppendAs<float>(buffer, 9, -point.x / 2, point.y / 2, (50 - point.z) / 2);
  const std::string inside = "data:application/octet-stream;base64," + absl::Base64Escape(buffer);
  for (const int mode : {0, 2, 3}) EXPECT_EQ(PathOf(Gltf(mode, inside)), Bend());
  EXPECT_TRUE(IsClosed(Read(Gltf(2, inside))));
  EXPECT_EQ(PathOf(Gltf(0, "my%20path.bin"), {.side_files = {{"my path.bin", buffer}}}), Bend());
  EXPECT_TRUE(
      FailsWith(ImportTrack(Gltf(0, "/etc/hostname"), {}), reason::kBadFile, "was not sent"));
  EXPECT_TRUE(FailsWith(ImportTrack(Gltf(0, inside, 4), {}), reason::kBadFile, "past its buffer"));
  EXPECT_TRUE(FailsWith(ImportTrack(Gltf(4, inside), {}), reason::kBadFile, "added as a mesh"));
}

TEST(VertexPath, ABadFileIsRefusedWithItsPlaceAndCause) {
  const auto refused = [](const std::string& text, std::string_view words) {
    EXPECT_TRUE(FailsWith(ImportTrack(text, {}), reason::kBadFile, words)) << text;
  };
  refused(kBendObj + std::string("v 1 2\n"), "line 4: a vertex must be three numbers");
  refused(kBendObj + std::string("l 1 4\n"), "line 4: \"4\" is not one of the 3 vertices");
  refused(kBendObj + std::string("v 1 1 1\nl 1 2 3\nl 2 4\n"), "vertex 2 has three edges");
  refused(kBendObj + std::string("v 1 inf 1\n"), "vertex 4 is");
  refused(R"({"asset": {}, "scenes": [{"nodes": [0]}], "nodes": [{"children": [0]}]})", "twice");
  EXPECT_TRUE(FailsWith(ImportTrack("ply\nelement vertex 99999999999\nproperty float x\nproperty "
                                    "float y\nproperty float z\nend_header\n",
                                    {}),
                        reason::kLimitExceeded));
}

TEST(VertexPath, AnExportedModelGivesItsLineBackInEachFrame) {
  Random random(1);
  const Track track = ClosedTrack(WindingLoop(random, 200, 1000));
  for (const char* format : {"obj", "gltf", "glb"}) {
    for (const char* frame : kFrames) {
      const Track back = Read(Must(ExportTrack({track}, {format, frame})), {.frame = frame});
      ASSERT_EQ(back.interfaces().size(), 200U);
      ASSERT_TRUE(IsClosed(back));
      for (std::uint64_t id = 1; id <= 200; ++id)
        ASSERT_TRUE(Near(At(back, id).position, At(track, id).position, 1e-4));
    }
  }
}

}  // namespace
}  // namespace trackd
