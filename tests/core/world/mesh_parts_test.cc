#include "core/world/mesh_parts.h"

#include <set>

#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using Corners = std::array<std::array<float, 3>, 3>;

// Layer 1 has two objects and the most triangles; layers 0 and 3 tie; layer 2 has the fewest.
World Landscape() {
  Mesh mesh;
  AddGrid(mesh, "road", {}, 6);
  AddGrid(mesh, "sand", {0, 1, 0}, 7);
  AddGrid(mesh, "kerb", {0, 2, 0}, 1);
  AddGrid(mesh, "road", {0, 3, 0}, 6);
  AddGrid(mesh, "other", {0, 4, 0}, 7);
  return WorldOf({mesh}, {"road", "kerb", "sand"});
}

template <typename Geometry>
Corners CornersOf(const Geometry& geometry, size_t triangle) {
  const auto [a, b, c] = geometry.triangles.at(triangle);
  return {geometry.vertices.at(a), geometry.vertices.at(b), geometry.vertices.at(c)};
}

TEST(MeshParts, HoldEachTriangleOnceBySmallestLayerAndNoSpareVertex) {
  const World world = Landscape();
  const MeshScene& scene = *world.meshes()[0];
  std::vector<std::pair<int, Corners>> expected;
  for (const std::uint32_t index : {2, 4, 1, 0, 3}) {
    const MeshObject& object = scene.mesh().objects[index];
    for (size_t i = 0; i < object.triangle_count; ++i)
      expected.emplace_back(scene.LayerOf(index),
                            CornersOf(scene.mesh(), object.first_triangle + i));
  }
  for (const size_t max_bytes : {0, 48, 500, 1 << 20}) {
    std::vector<std::pair<int, Corners>> got;
    int parts = 0;
    Must(SplitIntoParts(scene, max_bytes, [&](const MeshPart& part) {
      ++parts;
      EXPECT_LE(part.bytes(), std::max<size_t>(max_bytes, 48));
      std::set<std::array<float, 3>> used;
      for (size_t i = 0; i < part.triangles.size(); ++i) {
        got.emplace_back(part.layer, CornersOf(part, i));
        used.insert(got.back().second.begin(), got.back().second.end());
      }
      EXPECT_EQ(used.size(), part.vertices.size());
      return absl::OkStatus();
    }));
    EXPECT_EQ(got, expected) << max_bytes;
    EXPECT_EQ(parts == 4, max_bytes == 1 << 20);
  }
}

TEST(MeshParts, StopAtTheFirstError) {
  int parts = 0;
  const auto take = [&](const MeshPart& /*part*/) {
    return ++parts < 2 ? absl::OkStatus() : Error(reason::kCancelled, "gone");
  };
  EXPECT_TRUE(FailsWith(SplitIntoParts(*Landscape().meshes()[0], 500, take), reason::kCancelled));
  EXPECT_EQ(parts, 2);
}

}  // namespace
}  // namespace trackd
