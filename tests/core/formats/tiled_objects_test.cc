// Tile objects lie where Tiled shows them, and a map with no rails says why it has none.
#include "tests/core/formats/tile_drawing.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// Three stations in a row, on tiles of 10 pixels. The middle one is at x 20 to 30 and y 10 to 20.
absl::StatusOr<ImportedTrack> StationsWith(std::string_view tileset, std::string_view object) {
  return ImportMap(MapWith(fmt::format(
      R"(<tileset firstgid="50" {}</tileset>{}<objectgroup><object name="a" {}/></objectgroup>)",
      tileset, LayerOf(Drawn({". . . . .", "Oe Hwe Hwe Hwe Xw"})), object)));
}

bool NamesMiddleStation(std::string_view tileset, std::string_view object) {
  const Track track = Must(StationsWith(tileset, object)).edit.track;
  return !InterfacesNamed(track, "a").empty() && InterfacesNamed(track, "r1c2").empty();
}

TEST(TiledObjects, ATileObjectIsPlacedByItsTilesetsAlignment) {
  // A picture of 30 pixels, centred on the middle station, spans x 10 to 40 and y 0 to 30.
  for (const auto& [alignment, x, y] : {std::tuple("topleft", 10, 0),
                                        {"top", 25, 0},
                                        {"topright", 40, 0},
                                        {"left", 10, 15},
                                        {"center", 25, 15},
                                        {"right", 40, 15},
                                        {"bottomleft", 10, 30},
                                        {"bottom", 25, 30},
                                        {"bottomright", 40, 30},
                                        {"unspecified", 10, 30}}) {
    EXPECT_TRUE(
        NamesMiddleStation(fmt::format(R"(objectalignment="{}">)", alignment),
                           fmt::format(R"(gid="50" x="{}" y="{}" width="30" height="30")", x, y)))
        << alignment;
  }
  EXPECT_TRUE(
      FailsWith(StationsWith(R"(objectalignment="up">)", ""), reason::kBadFile, "objectalignment"));
}

TEST(TiledObjects, SoDoItsOffsetItsOwnSizeAndItsRotation) {
  const std::string set = R"(objectalignment="topleft" tilewidth="30" tileheight="30">)";
  EXPECT_TRUE(NamesMiddleStation(set, R"(gid="50" x="10" y="0")"));
  EXPECT_TRUE(NamesMiddleStation(set, R"(gid="2147483698" x="10" y="0")"));  // Flipped.
  EXPECT_TRUE(NamesMiddleStation(set, R"(gid="50" x="40" y="0" rotation="90")"));
  EXPECT_TRUE(NamesMiddleStation(set + R"(<tile id="1"><image width="10" height="10"/></tile>)",
                                 R"(gid="51" x="20" y="10")"));
  // At a third of its size, the picture is drawn 20 pixels right of its place and 10 below.
  EXPECT_TRUE(NamesMiddleStation(set + R"(<tileoffset x="60" y="30"/>)",
                                 R"(gid="50" x="0" y="0" width="10" height="10")"));
  EXPECT_TRUE(FailsWith(StationsWith(R"(source="icons.tsx">)", R"(gid="50")"), reason::kBadFile,
                        "\"icons.tsx\" was not sent"));
}

TEST(TiledObjects, ATilesetIsFoundInAnyLetterCase) {
  const std::string map = MapWith(R"(<tileset firstgid="50" source="art\Ends.tsx"/>
      <layer width="2" height="1"><data encoding="csv">50,7</data></layer>)");
  const std::string ends = fmt::format(R"(<tileset><tile id="0" type="spawn">{}</tile></tileset>)",
                                       PropertiesOf({{"sides", "E"}}));
  const Track track = Must(ImportMap(map, {.side_files = {{"ends.TSX", ends}}})).edit.track;
  EXPECT_FALSE(InterfacesNamed(track, "r0c0").empty());
  EXPECT_TRUE(FailsWith(ImportMap(map, {.side_files = {{"Ends.tsx", ""}}}), reason::kBadFile,
                        "the file is empty"));
}

TEST(TiledObjects, AMapWithNoRailsIsRefusedWithTheReason) {
  const TileDrawing line = Drawn({"Oe Xw"});
  for (const auto& [map, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {"<?xml version=\"1.0\"?>\n", "the file is empty"},
           {"<map/>", "the map is empty"},
           {MapWith(R"(<layer width="2" height="1"><data encoding="csv">0,0</data></layer>)"),
            "the map is empty"},
           {MapWith(R"(<layer><data encoding="csv"/></layer>)", R"(infinite="1")"),
            "the map is empty"},
           {MapWith(LayerOf(line, R"(visible="0")")), "hidden layers"},
           {MapWith(LayerOf(line, R"(class="scenery")")), "marked as scenery"},
           {MapWith(R"(<objectgroup><object gid="1"/></objectgroup>)"), "its tiles are objects"}})
    EXPECT_TRUE(FailsWith(ImportMap(map, {.name = "a.tmx"}), reason::kBadFile, words)) << map;
}

}  // namespace
}  // namespace trackd
