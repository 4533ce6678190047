// Debian's torcs-data: whole circuits as AC3D meshes.
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr const char* kTorcsTracks = "/usr/share/games/torcs/tracks";

using Triangle = std::array<Vec3, 3>;

// The triangles of the objects whose own name starts with TKMN, in the wire frame. This shares
// nothing with Assimp, and knows just what these files use: polygons and strips, with no
// transforms.
std::vector<Triangle> RoadOf(const std::string& text) {
  std::vector<Triangle> road;
  std::vector<Vec3> vertices;
  bool is_road = false;
  bool is_strip = false;
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = lines[at];
    const std::string_view value =
        ToStd(absl::StripAsciiWhitespace(ToAbsl(line.substr(line.find(' ') + 1))));
    const auto next_line = [&] { return std::istringstream(lines[++at]); };
    if (line.starts_with("OBJECT")) is_road = false;
    if (line.starts_with("name")) is_road = LowerCase(value).starts_with("\"tkmn");
    if (!is_road) continue;
    if (line.starts_with("SURF")) is_strip = value.ends_with('4');
    if (line.starts_with("numvert")) {
      vertices.resize(std::stoul(std::string(value)));
      for (Vec3& v : vertices) next_line() >> v.x >> v.y >> v.z;
      for (Vec3& v : vertices) v.x = -v.x;
    }
    if (line.starts_with("refs")) {
      std::vector<size_t> refs(std::stoul(std::string(value)));
      for (size_t& ref : refs) next_line() >> ref;
      for (size_t i = 2; i < refs.size(); ++i)
        road.push_back({vertices.at(refs[is_strip ? i - 2 : 0]), vertices.at(refs[i - 1]),
                        vertices.at(refs[i])});
    }
  }
  return road;
}

std::optional<double> ScanEveryTriangle(const std::vector<Triangle>& road, const Vec3& point,
                                        bool top) {
  std::optional<double> best;
  for (const auto& [a, b, c] : road) {
    const std::optional<double> y = HeightOfTriangle(a, b, c, point.x, point.z);
    if (y && (!best || (top ? *y > *best : std::abs(*y - point.y) < std::abs(*best - point.y))))
      best = y;
  }
  return best;
}

using Torcs = Served;

TEST_F(Torcs, EveryCircuitUploadsAndItsRoadSnapsAsAScanOfItsTrianglesDoes) {
  if (!std::filesystem::exists(kTorcsTracks))
    GTEST_SKIP() << "the torcs-data package is not installed";
  int circuits = 0;
  int hits = 0;
  double worst_m = 0;
  for (const std::filesystem::path& file : FilesIn(kTorcsTracks, {".ac", ".acc"})) {
    if (file.stem() != file.parent_path().filename()) continue;  // Scenery of its own.
    SCOPED_TRACE(file.string());
    const std::string text = ReadFile(file);
    Must(AddMesh({{file.filename(), text}},
                 "name: 'circuit' layers { layer: 'road' glob: 'TKMN*' }"));
    const std::vector<Triangle> road = RoadOf(text);
    ASSERT_GT(road.size(), 100U);

    Random random(++circuits);
    for (const bool top : {false, true}) {
      auto request = Make<v1::SnapRequest>(top ? "options { layers: 'road' mode: SNAP_MODE_TOP }"
                                               : "options { layers: 'road' }");
      for (int i = 0; i < 250; ++i) {
        const auto& [a, b, c] = road[random.Below(road.size())];
        Encode(Lerp(Lerp(a, b, random.Between(0, 1)), c, random.Between(0, 1)) + random.Within(5),
               request.add_points());
      }
      const v1::SnapResponse response = Must(client->Call(request));
      for (int i = 0; i < request.points_size(); ++i) {
        const Vec3 point = Decode(request.points(i));
        const std::optional<double> expected = ScanEveryTriangle(road, point, top);
        ASSERT_EQ(response.results(i).hit(), expected.has_value()) << testing::PrintToString(point);
        ASSERT_NEAR(response.results(i).position().y(), expected.value_or(point.y), 1e-3)
            << testing::PrintToString(point);
        worst_m = std::max(
            worst_m, std::abs(response.results(i).position().y() - expected.value_or(point.y)));
        hits += expected ? 1 : 0;
      }
    }
  }
  EXPECT_GE(circuits, 38);
  EXPECT_GT(hits, circuits * 250);
  fmt::print("{} circuits, {} hits, at worst {:.3f} mm from the scan\n", circuits, hits,
             worst_m * 1000);
}

}  // namespace
}  // namespace trackd
