// What a Tiled map may hold, and what is said when it is wrong.
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/formats/samples/sample_railway.h"
#include "core/formats/tiled/tiled.h"
#include "core/track/model/rail_marks.h"
#include "tests/core/formats/tile_drawing.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

TileDrawing Line() { return Drawn({"Oe Hwe Xw"}); }

Track TrackWith(std::string_view body, const ImportOptions& options = {}) {
  return Must(ImportMap(MapWith(body), options)).edit.track;
}

std::string NotesWith(std::string_view body) {
  return absl::StrJoin(Must(ImportMap(MapWith(body))).notes, "\n");
}

testing::AssertionResult Refused(std::string_view body, std::string_view words,
                                 const Reason& reason = reason::kBadFile) {
  return FailsWith(ImportMap(MapWith(body)), reason, words);
}

// One row of three places.
std::string Layer(std::string_view data, std::string_view attributes = R"(encoding="csv")") {
  return fmt::format(R"(<layer name="L" width="3" height="1"><data {}>{}</data></layer>)",
                     attributes, data);
}

std::string Object(std::string_view attributes, std::string_view inside = "") {
  return fmt::format("<objectgroup><object {}>{}</object></objectgroup>", attributes, inside);
}

Attributes::Map MarksNamed(const Track& track, std::string_view name) {
  return InterfacesNamed(track, name).at(0).attributes.map();
}

TEST(TiledFile, IsToldFromItsContent) {
  const std::string map = MapWith(LayerOf(Line()));
  for (const std::string& text :
       {map, AsUtf16(map), "<?xml version=\"1.0\"?>\n<!-- <quads> --><!DOCTYPE map>" + map,
        MapWith(LayerOf(Line()) + std::string(100'000, ' '))})
    EXPECT_EQ(Must(ImportMap(text)).format, "tiled");
  EXPECT_EQ(Must(FormatOf("<!-- <map> --><quads/>", {})), "stk");
  EXPECT_TRUE(FailsWith(ImportMap(MakeSampleRailway().tileset.bytes), reason::kBadFile, ".tmx"));
  EXPECT_TRUE(FailsWith(ImportMap("<quads/>", {.format = "tiled"}), reason::kBadFile, "<map>"));
}

TEST(TiledFile, RefusesWhatAGridOfSquaresCannotHonour) {
  const std::string map = MapWith(LayerOf(Line()));
  EXPECT_TRUE(ImportMap(map, {.frame = "unity"}).ok());
  EXPECT_TRUE(FailsWith(ImportMap(map, {.frame = "ros"}), reason::kInvalidValue, "frame is ros"));
  EXPECT_TRUE(FailsWith(ImportMap(map, {.closed = true}), reason::kInvalidValue, "--closed"));
  EXPECT_TRUE(FailsWith(ImportMap(MapWith(LayerOf(Line()), R"(orientation="hexagonal")")),
                        reason::kBadFile, "orthogonal"));
  EXPECT_TRUE(Refused(LayerOf(Line(), R"(offsetx="10")"), "offset"));
  EXPECT_EQ(TrackWith(LayerOf(Line(), R"(offsetx="2")")), TrackWith(LayerOf(Line())));
}

TEST(TiledFile, TakesItsScaleFromTheMapAndItsWidthFromTheOptions) {
  const auto sized = [](const char* metres) {
    return PropertiesOf({{"tile_m", metres}}) + LayerOf(Line());
  };
  const Interface sink = InterfacesNamed(TrackWith(sized("2"), {.width_m = 0.5}), "r0c2").at(0);
  EXPECT_TRUE(Near(sink.position, {5, 0, -1}));
  EXPECT_EQ(sink.width_m, 0.5);
  EXPECT_TRUE(Refused(sized("2"), "--width under 1.84", reason::kInvalidValue));
  for (const char* bad : {"0", "-30", "nan", "wide", "1e9"})
    EXPECT_TRUE(Refused(sized(bad), "tile_m"));
}

TEST(TiledFile, MergesLayersAndGroups) {
  const std::string ends = LayerOf(Drawn({"Oe . Xw"}));
  const std::string middle = LayerOf(Drawn({". Hwe"}));
  EXPECT_EQ(TrackWith(ends + "<imagelayer/><group><group>" + middle + "</group></group>"),
            TrackWith(LayerOf(Line())));
  EXPECT_TRUE(Refused(LayerOf(Line()) + middle, "row 0, column 1: two layers"));
}

TEST(TiledFile, LeavesOutSceneryAndHiddenLayers) {
  const std::string rails = LayerOf(Line());
  const std::string mark = PropertiesOf({{"scenery", "true"}});
  const std::string trees = Layer("20,0,0");
  for (const std::string& extra :
       {LayerOf(Line(), "", mark), LayerOf(Line(), R"(class="Scenery")"),
        LayerOf(Line(), R"(visible="0")"), fmt::format("<group>{}{}</group>", mark, trees),
        fmt::format(R"(<tileset firstgid="20">{}</tileset>{})", mark, trees),
        R"(<tileset firstgid="20"><tile id="0" type="scenery"/></tileset>)" + trees,
        std::string(R"(<tileset firstgid="20" source="unused.tsx"/>)")})
    EXPECT_EQ(TrackWith(rails + extra), TrackWith(rails)) << extra;
  EXPECT_TRUE(Has(NotesWith(rails + LayerOf(Line(), R"(visible="0")")), "hidden layers"));
  EXPECT_TRUE(Refused(LayerOf(Line(), "", mark), "no rail tiles"));
}

TEST(TiledFile, UnknownTilesAreListedByRowAndColumn) {
  const std::string body = R"(<tileset firstgid="20" name="trees"/>)" + Layer("1,23,9");
  EXPECT_TRUE(Refused(body, R"(row 0, column 1: unknown tile 3 of tileset "trees")"));
  EXPECT_TRUE(Refused(body, R"(row 0, column 2: unknown tile 8 of tileset "rails")"));
  EXPECT_TRUE(Refused(body, "property scenery"));
  EXPECT_TRUE(FailsWith(ImportTrack(MapWith(LayerOf(Line())), {}), reason::kBadFile,
                        R"("rails.tsx" was not sent)"));
}

TEST(TiledFile, KnowsOwnArtByTypeClassOrProperty) {
  const std::string tiles = fmt::format(
      R"(<tile id="0" type="Spawn">{}</tile><tile id="1" class="station"/><tile id="7" type="shed">{}</tile>)",
      PropertiesOf({{"sides", "E"}}), PropertiesOf({{"rail", "sink"}}));
  const std::string layer = Layer("20,21,27");
  const Track expected = TrackWith(LayerOf(Line()));
  EXPECT_EQ(TrackWith(R"(<tileset firstgid="20">)" + tiles + "</tileset>" + layer), expected);
  const std::string external = R"(<tileset firstgid="20" source="../art/own.tsx"/>)" + layer;
  for (const char* name : {"../art/own.tsx", "own.tsx"})
    EXPECT_EQ(TrackWith(external, {.side_files = {{name, "<tileset>" + tiles + "</tileset>"}}}),
              expected);
  EXPECT_EQ(TilesetsOfTiledMap(MapWith(external)),
            std::vector<std::string>({"rails.tsx", "../art/own.tsx"}));
  for (const auto& [bytes, words] : {std::pair("{}", "JSON"), std::pair("<map/>", "no <tileset>"),
                                     std::pair("<tileset", "\"own.tsx\": line 1")})
    EXPECT_TRUE(FailsWith(ImportMap(MapWith(external), {.side_files = {{"own.tsx", bytes}}}),
                          reason::kBadFile, words));
}

TEST(TiledFile, RefusesATileThatIsDescribedWrongly) {
  const auto tileset = [](const char* name, const char* value) {
    return fmt::format(R"(<tileset firstgid="20"><tile id="4" type="switch">{}</tile></tileset>)",
                       PropertiesOf({{name, value}}));
  };
  EXPECT_TRUE(Refused(tileset("sides", "WSE"), "tile 4: sides"));
  EXPECT_TRUE(Refused(tileset("sides", "WEX"), "tile 4: sides"));
  EXPECT_TRUE(Refused(tileset("rail", "bend"), "one of straight, curve"));
  EXPECT_TRUE(Refused(tileset("cars", "0"), "tile 4: property cars"));
  EXPECT_TRUE(Refused(R"(<tileset firstgid="1"/>)", "two tilesets"));
}

TEST(TiledFile, AnObjectOverridesItsTileWhichOverridesTheMap) {
  const Track plain = TrackWith(LayerOf(Line()));
  EXPECT_EQ(MarksNamed(plain, "r0c0"),
            Attributes::Map({{kRailName, "r0c0"}, {kRailSpawn, "3"}, {kRailEvery, "60"}}));
  EXPECT_EQ(MarksNamed(plain, "r0c1").at(kRailStation), "10");
  const Track track = TrackWith(
      PropertiesOf({{"cars", "1"}, {"every_s", "1"}, {"halt_s", "1"}, {"name", "The map"}}) +
      fmt::format(R"(<tileset firstgid="20"><tile id="0" type="spawn">{}</tile></tileset>)",
                  PropertiesOf({{"cars", "2"}, {"every_s", "2"}, {"sides", "E"}})) +
      Layer("20,5,7") + Object(R"(name="shed" x="5" y="5")", PropertiesOf({{"cars", "3-5"}})));
  EXPECT_EQ(MarksNamed(track, "shed"),
            Attributes::Map({{kRailName, "shed"}, {kRailSpawn, "3-5"}, {kRailEvery, "2"}}));
  EXPECT_EQ(MarksNamed(track, "r0c1").at(kRailStation), "1");
}

TEST(TiledFile, AnObjectBelongsToTheTileUnderItsMiddle) {
  for (const std::string& object : std::vector<std::string>{
           Object(R"(name="a" x="19" y="1")", "<point/>"),
           Object(R"(name="a" x="8" y="-2" width="14" height="14")"),
           Object(R"(name="a" gid="1" x="10" y="10" width="10" height="10")"),
           Object(R"(name="a" x="20" y="10" width="10" height="10" rotation="180")"),
           Object(R"(name="a" x="0" y="0")", R"(<polygon points="10,0 20,0 15,9"/>)"),
           Object(R"(x="15" y="5")", PropertiesOf({{"name", "a"}})),
           R"(<group offsetx="10">)" + Object(R"(name="a" x="5" y="5")") + "</group>"})
    EXPECT_TRUE(MarksNamed(TrackWith(LayerOf(Line()) + object), "a").contains(kRailStation))
        << object;
}

TEST(TiledFile, SaysWhenASettingWouldBeLost) {
  const std::string rails = LayerOf(Line());
  const auto over = [](int column, const char* name, const char* value) {
    return Object(fmt::format(R"(x="{}" y="5")", column * 10 + 5), PropertiesOf({{name, value}}));
  };
  EXPECT_TRUE(Refused(rails + over(1, "cars", "2"), "row 0, column 1: an object sets cars"));
  EXPECT_TRUE(Refused(rails + over(7, "halt_s", "2"), "row 0, column 7: an object sets halt_s"));
  EXPECT_TRUE(Refused(rails + over(1, "halt_s", "-1"), "row 0, column 1: property halt_s"));
  EXPECT_TRUE(Refused(rails + over(0, "cars", "2") + over(0, "cars", "3"), "two objects"));
  EXPECT_TRUE(Refused(rails + over(2, "name", "r0c0"), "also that of row 0, column 0"));
  EXPECT_TRUE(Refused(rails + PropertiesOf({{"every_s", "soon"}}), "the map: property every_s"));
  EXPECT_TRUE(Refused(rails + Object(R"(name="a" x="nan")"), "at no place"));
  EXPECT_TRUE(Has(NotesWith(rails + over(7, "name", "lake")), "named objects"));
  EXPECT_TRUE(Has(NotesWith(rails + Object(R"(template="a.tx")")), "templates"));
}

TEST(TiledFile, ChunksMayLieAboveAndLeftOfTheOrigin) {
  const std::string chunks = fmt::format(
      R"(<chunk x="-2" y="-3" width="2" height="1">0,{}</chunk><chunk x="0" y="-3" width="1" height="1">7</chunk>)",
      GidOf("Oe"));
  const Track track =
      Must(ImportMap(MapWith(Layer(chunks) + Layer(""), R"(infinite="1")"))).edit.track;
  EXPECT_TRUE(Near(InterfacesNamed(track, "r-3c-1").at(0).position, {-15, 0, 75}));
  EXPECT_TRUE(Refused(Layer(absl::StrReplaceAll(chunks, {{"-3", "900000"}})), "from the origin"));
  EXPECT_TRUE(Refused(Layer(absl::StrReplaceAll(chunks, {{"-3", "1e10"}})), "y is"));
}

TEST(TiledFile, RefusesDamagedData) {
  EXPECT_TRUE(Refused(Layer("1,1"), "layer \"L\": line 3: its data ends before row 0, column 2"));
  EXPECT_TRUE(Refused(Layer("1,1,1,1"), "more than the 3 tiles"));
  for (const char* bad : {"1,x,1", "1,-1,1", "1,4294967296,1"})
    EXPECT_TRUE(Refused(Layer(bad), "row 0, column 1 is"));
  EXPECT_TRUE(Refused(Layer("<tile/>", ""), "ends before row 0, column 1"));
  EXPECT_TRUE(Refused(Layer("0", R"(encoding="hex")"), "encoding is"));
  EXPECT_TRUE(Refused(Layer("A?", R"(encoding="base64")"), "not valid base64"));
  EXPECT_TRUE(Refused(Layer("AAAA", R"(encoding="base64")"), "has 3 bytes"));
  for (const char* compression : {"gzip", "zlib", "zstd", "lzma"})
    EXPECT_TRUE(
        Refused(Layer("AAAA", fmt::format(R"(encoding="base64" compression="{}")", compression)),
                compression));
  EXPECT_TRUE(Refused("<layer/>", "no data"));
}

TEST(TiledFile, RefusesWhatIsHuge) {
  // A Zstandard frame of blocks that each repeat a zero byte 128 Ki times.
  const auto zeros = [](int blocks) {
    std::string frame("\x28\xB5\x2F\xFD\x00\x58", 6);
    for (int i = 1; i <= blocks; ++i) frame += {i < blocks ? '\x02' : '\x03', '\0', '\x10', '\0'};
    return absl::Base64Escape(frame);
  };
  const auto square = [&](int side, int blocks) {
    return fmt::format(
        R"(<layer width="{0}" height="{0}"><data encoding="base64" compression="zstd">{1}</data></layer>)",
        side, zeros(blocks));
  };
  EXPECT_EQ(TrackWith(LayerOf(Line()) + square(256, 2)), TrackWith(LayerOf(Line())));
  EXPECT_TRUE(Refused(square(256, 100'000), "holds over 65536 tiles"));
  EXPECT_TRUE(Refused(square(999'999, 1), "999999 by 999999", reason::kLimitExceeded));
  std::string layers;
  for (int i = 0; i < 9; ++i) layers += square(2048, 128);
  EXPECT_TRUE(Refused(layers, "together", reason::kLimitExceeded));
  std::string opened;
  std::string closed;
  for (int i = 0; i < 100'000; ++i) {
    opened += "<group>";
    closed += "</group>";
  }
  EXPECT_TRUE(Refused(opened + closed, "nest"));
}

TEST(TiledFile, RefusesTheSampleCutAnywhere) {
  const std::string map = MakeSampleRailway().map.bytes;
  for (size_t size = 0; size < map.rfind('>'); ++size)
    ASSERT_TRUE(FailsWith(ImportMap(map.substr(0, size), {.format = "tiled"}), reason::kBadFile))
        << size;
}

}  // namespace
}  // namespace trackd
