// The sample railway, as it is shipped and as the real Tiled saves it.
#include <sys/wait.h>

#include <cstdlib>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/formats/rail/rail_network.h"
#include "core/formats/samples/sample_railway.h"
#include "core/formats/tiled/tmx_layer_data.h"
#include "core/formats/tiled/tmx_map.h"
#include "core/validate/findings.h"
#include "core/world/world.h"
#include "tests/core/formats/tile_drawing.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

XmlFile SampleMap() { return Must(XmlFile::Parse(MakeSampleRailway().map.bytes, 1000)); }

RailTiles SampleTiles() {
  std::vector<std::string> notes;
  return Must(ReadRailTiles(SampleMap(), {.side_files = {MakeSampleRailway().tileset}}, notes));
}

TEST(SampleRailway, IsBuiltInByteForByte) {
  const SampleRailway sample = MakeSampleRailway();
  for (const SideFile& file : {sample.map, sample.tileset, sample.picture})
    EXPECT_EQ(file.bytes, ReadFile("core/formats/samples/tiles/" + file.name)) << file.name;
}

TEST(SampleRailway, IsAOneWayLoopWithNothingAmiss) {
  const ImportedTrack imported = Must(ImportMap(MakeSampleRailway().map.bytes));
  EXPECT_EQ(absl::StrJoin(imported.notes, "\n"), "");
  EXPECT_TRUE(IsClosed(imported.edit.track));
  const Road road(imported.edit.track);
  for (const PathLayout& path : road.paths()) EXPECT_FALSE(path.path->two_way);
  for (const Finding& finding :
       Inspect({Must(RouteView::Along(road, {})), {}, Must(FindVehicle("train")), World()}))
    EXPECT_EQ(finding.kind, Finding::Kind::kDeadEnd);  // At the sinks.
}

TEST(SampleRailway, UsesEveryKindOfTileAndEveryFlip) {
  std::set<std::uint32_t> gids;
  std::set<std::tuple<bool, bool, bool>> flips;
  const XmlFile map = SampleMap();
  size_t places = 0;
  Must(ForEachPlacedTile(
      map, XmlFile::Child(map.root(), "layer"), places, [&](const PlacedTile& tile) {
        gids.insert(tile.gid);
        flips.emplace(tile.flips.diagonal, tile.flips.horizontal, tile.flips.vertical);
        return absl::OkStatus();
      }));
  EXPECT_EQ(gids.size(), 8);
  EXPECT_EQ(flips.size(), 8);
}

// A train that waits at one must not stand across the one before.
TEST(SampleRailway, HasTwoClearTilesAfterEachMergeAndCrossing) {
  const RailTiles tiles = SampleTiles();
  const std::vector<RailRun> runs = Must(ConnectRails(tiles));
  const auto is_shared = [](const RailRun& run) {
    return run.tile->kind == TileKind::kCrossing || (run.other_arm && !run.from_toe);
  };
  std::vector<const RailRun*> front;
  for (const RailRun& run : runs) {
    EXPECT_EQ(run.reached, run.laid) << InWords(run.place);
    if (run.laid && is_shared(run)) front.push_back(&run);
  }
  ASSERT_FALSE(front.empty());
  for (int ahead = 0; ahead < 2; ++ahead) {
    for (const RailRun* run : std::exchange(front, {})) {
      if (!run->next) continue;
      const RailRun& next = runs[*run->next];
      EXPECT_FALSE(is_shared(next) || next.tile->kind == TileKind::kStation) << InWords(next.place);
      front.push_back(&next);
      if (next.other_arm) front.push_back(&runs[*next.other_arm]);
    }
  }
}

// Gives the exit code. Tiled keeps its settings in the folder, and needs no display.
int RunTiled(const ScratchFolder& folder, std::string_view arguments) {
  const std::string command = fmt::format(
      "cd '{0}' && HOME='{0}' XDG_CONFIG_HOME='{0}' XDG_RUNTIME_DIR='{0}' "
      "QT_QPA_PLATFORM=offscreen tiled {1}",
      folder.path().string(), arguments);
  const int status = std::system(command.c_str());  // NOLINT: the command is the test's own.
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Tiled saves a map in the encoding that it read, so the sample is handed to it with an empty layer
// in the encoding that is wanted: the last layer's goes for all.
std::string AskingFor(std::string_view encoding, bool infinite) {
  const std::string empty =
      fmt::format(R"(<layer name="empty" width="0" height="0"><data {}/></layer></map>)", encoding);
  return absl::StrReplaceAll(
      MakeSampleRailway().map.bytes,
      {{"</map>", empty}, {R"(infinite="0")", infinite ? R"(infinite="1")" : R"(infinite="0")"}});
}

TEST(RealTiled, SavesMapsThatImportInEachEncoding) {
  constexpr int kNoSuchCommand = 127;
  const ScratchFolder folder;
  if (RunTiled(folder, "--version") == kNoSuchCommand) GTEST_SKIP() << "tiled is not installed";
  const SampleRailway sample = MakeSampleRailway();
  for (const SideFile& file : {sample.tileset, sample.picture}) folder.Put(file.name, file.bytes);
  const Track expected = Must(ImportMap(sample.map.bytes)).edit.track;
  for (const std::string encoding :
       {"", R"(encoding="csv")", R"(encoding="base64")", R"(encoding="base64" compression="gzip")",
        R"(encoding="base64" compression="zlib")", R"(encoding="base64" compression="zstd")"}) {
    for (const bool infinite : {false, true}) {
      for (const bool embedded : {false, true}) {
        SCOPED_TRACE(fmt::format("{}, infinite {}, embedded {}", encoding, infinite, embedded));
        folder.Put("in.tmx", AskingFor(encoding, infinite));
        ASSERT_EQ(RunTiled(folder, fmt::format("{} --export-map tmx in.tmx out.tmx",
                                               embedded ? "--embed-tilesets" : "")),
                  0);
        const std::string saved = ReadFile(folder / "out.tmx");
        const size_t first = saved.find("<data");
        EXPECT_EQ(saved.substr(first, saved.find('>', first) - first),
                  encoding.empty() ? "<data" : "<data " + encoding);
        EXPECT_EQ(saved.find("<chunk") != std::string::npos, infinite);
        EXPECT_EQ(Must(embedded ? ImportTrack(saved, {}) : ImportMap(saved)).edit.track, expected);
      }
    }
  }
}

}  // namespace
}  // namespace trackd
