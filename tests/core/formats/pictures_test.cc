#include <pugixml.hpp>

#include <set>

#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/samples/sample_circuit.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

constexpr const char* kAwkwardName = "</text><script>&\n\x02 v 1 2 3";

TEST(SvgMap, HasWallsColouredLinesALegendAndAPlotAndNamesStayText) {
  Track track = MakeSampleCircuit().track;
  track.PutPath({.id = PathId{1}, .name = kAwkwardName, .closed = true});
  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_string(Must(ExportTrack({track}, {"svg"})).bytes.c_str()));
  EXPECT_EQ(svg.select_nodes("//g[@id='walls']/polyline").size(), 4U);
  std::set<std::string> colours;
  for (const pugi::xpath_node& stroke : svg.select_nodes("//g[@id='line-0']/polyline/@stroke"))
    colours.insert(stroke.attribute().value());
  EXPECT_GT(colours.size(), 5U);
  for (const std::string& colour : colours)
    EXPECT_TRUE(svg.select_node(("//g[@id='legend']/polygon[@fill='" + colour + "']").c_str()))
        << colour;
  EXPECT_TRUE(svg.select_node("//g[@id='plot']/text[starts-with(., 'line 0: 3')]"));
  EXPECT_TRUE(svg.select_nodes("//script").empty());
  EXPECT_STREQ(svg.select_node("//g[@id='labels']/text").node().child_value(),
               "</text><script>&?? v 1 2 3");
}

// Its second interface has a kerb on each side, and run-off on the right.
Track SquareWithEdges() {
  Track track = SquareTrack();
  Alter(track, 2, [](Interface& iface) { iface.SetEdges({Edge{1}, Edge{2, 0.9, 5}}); });
  return track;
}

TEST(SvgMap, ShowsKerbsZonesAndWeatherOnlyIfThereAreAny) {
  Track track = SquareWithEdges();
  std::vector<Zone> zones;
  for (const Zone::Kind kind : {Zone::Kind::kSurface, Zone::Kind::kJump, Zone::Kind::kHole}) {
    zones.push_back({track.NewZoneId(), zones.empty() ? kAwkwardName : "", kind, InterfaceId{4},
                     InterfaceId{zones.size() + 1}, 0, 0.5, 0.6});
  }
  track.WriteZones(zones);
  track.SetWeatherGrip(0.8);
  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_string(Must(ExportTrack({track}, {"svg"})).bytes.c_str()));
  EXPECT_EQ(svg.select_nodes("//g[@id='kerb']/polygon").size(), 2U);
  EXPECT_EQ(svg.select_nodes("//g[@id='run-off']/polygon").size(), 1U);
  std::set<std::string> colours;
  for (const pugi::xpath_node& fill : svg.select_nodes("//g[@id='zones']/polygon/@fill")) {
    const std::string colour = *colours.insert(fill.attribute().value()).first;
    EXPECT_TRUE(svg.select_node(("//g[@id='legend']/polygon[@fill='" + colour + "']").c_str()));
  }
  EXPECT_EQ(colours.size(), 3U);
  EXPECT_TRUE(svg.select_nodes("//script").empty());
  EXPECT_STREQ(svg.select_node("//g[@id='zone-labels']/text").node().child_value(),
               "</text><script>&?? v 1 2 3, grip 0.6");
  EXPECT_TRUE(svg.select_node("//g[@id='legend']/text[.='Weather: all grip times 0.8']"));

  const std::string plain = Must(ExportTrack({SquareTrack()}, {"svg"})).bytes;
  for (const char* word : {"kerb", "run-off", "zone", "Weather"}) EXPECT_FALSE(Has(plain, word));
}

TEST(ObjModel, FacesUpInEachFrameAndANameStaysOneWord) {
  Track track = SquareTrack();
  track.PutPath({.id = PathId{1}, .name = kAwkwardName, .closed = true});
  for (const std::string frame : kFrames) {
    const std::string text = Must(ExportTrack({track}, {"obj", frame})).bytes;
    std::vector<Vec3> vertices;
    int faces = 0;
    for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      const std::vector<std::string_view> words = WordsOf(ToStd(line));
      const Vec3 numbers = ParsePoint(std::span(words).subspan(1)).value_or(Vec3{});
      ASSERT_TRUE(words[0] != "o" || words.size() == 2) << line;
      if (words[0] == "v") vertices.push_back(numbers);
      if (words[0] != "f") continue;
      const auto at = [&](double number) { return vertices.at(static_cast<size_t>(number) - 1); };
      const Vec3 normal = Cross(at(numbers.y) - at(numbers.x), at(numbers.z) - at(numbers.x));
      faces += normal.y + normal.z > 0 ? 1 : 0;
    }
    EXPECT_EQ(faces, 8) << frame;
  }
}

TEST(ObjModel, HasTheKerbsAndTheRunOff) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}});
  for (const std::uint64_t id : {1, 2})
    Alter(track, id, [](Interface& iface) { iface.SetEdges({Edge{}, Edge{2, 0.9, 5}}); });
  const std::string text = Must(ExportTrack({track}, {"obj", "unity"})).bytes;
  EXPECT_TRUE(Has(text, "o kerb_1\nv 5.00000 0.00000 0.00000\nv 7.00000 0.00000 0.00000\n"));
  EXPECT_TRUE(Has(text, "o runoff_1\nv 7.00000 0.00000 0.00000\nv 12.00000 0.00000 0.00000\n"));
  EXPECT_TRUE(Has(Must(ExportTrack({track}, {"gltf"})).bytes, R"({"name":"runoff","pbr)"));
}

TEST(Export, EveryFormatTakesTheLeastOfTracksOrSaysWhyNot) {
  Track stopped = SquareTrack();
  for (std::uint64_t id = 1; id <= 4; ++id)
    Alter(stopped, id, [](Interface& iface) { iface.nodes[0].max_speed_mps = 0; });
  AddPath(stopped, {}, {});
  for (const char* format :
       {"centerline-csv", "raceline-csv", "stk", "assetto-corsa", "obj", "gltf", "svg"}) {
    EXPECT_TRUE(FailsWith(ExportTrack({}, {format}), reason::kEmptyTrack));
    for (const Track& track :
         {OpenTrack({{}, {}}), ClosedTrack({{}, {}, {}}), OpenTrack({{}, kUp}), stopped}) {
      const std::string bytes = Must(ExportTrack({track}, {format})).bytes;
      EXPECT_EQ(bytes.find("nan"), std::string::npos) << format;
      EXPECT_EQ(bytes.find("null"), std::string::npos) << format;
    }
  }
}

}  // namespace
}  // namespace trackd
