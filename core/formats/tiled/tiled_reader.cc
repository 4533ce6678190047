#include <algorithm>

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/rail/rail_paths.h"
#include "core/formats/tiled/tiled.h"
#include "core/formats/tiled/tmx_map.h"
#include "core/formats/tiled/tmx_properties.h"
#include "core/formats/tiled/tmx_tilesets.h"
#include "core/geometry/checks.h"
#include "core/geometry/frame.h"

namespace trackd {
namespace {

constexpr double kLeastTileM = 0.1;
constexpr double kMostTileM = 10'000;

absl::Status CheckOptions(const ImportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "unity"));
  if (frame.name != "unity")
    return Invalid("frame is {}, but a tile map has no axes to choose: its top is +Z; leave it out",
                   frame.name);
  if (options.closed)
    return Invalid("a tile map's rails say what is closed; leave out --closed and --open");
  return absl::OkStatus();
}

absl::Status CheckMap(const XmlFile& file) {
  if (XmlFile::Is(file.root(), "tileset"))
    return BadFile("it is a tileset; import the .tmx map that uses it");
  if (!XmlFile::Is(file.root(), "map"))
    return file.ErrorAt(file.root(), fmt::format("it is XML with {} at its top; Tiled's has <map>",
                                                 Quote(file.root().name())));
  const std::string_view orientation =
      XmlFile::Attribute(file.root(), "orientation").value_or("orthogonal");
  if (LowerCase(orientation) == "orthogonal") return absl::OkStatus();
  return file.ErrorAt(file.root(),
                      fmt::format("orientation is {}; it must be orthogonal", Quote(orientation)));
}

absl::StatusOr<RailScale> ReadScale(const XmlFile& file, const ImportOptions& options,
                                    std::vector<std::string>& notes) {
  RailScale scale;
  if (const std::string_view text = TmxProperty(file.root(), "tile_m"); !text.empty()) {
    scale.tile_m = ParseDecimal(text).value_or(0);
    if (!(scale.tile_m >= kLeastTileM && scale.tile_m <= kMostTileM))
      return BadFile("the map: property tile_m is {}; it must be from {} to {} metres", Quote(text),
                     kLeastTileM, kMostTileM);
  } else {
    notes.push_back(fmt::format("a tile was taken to be {} m; the map's property tile_m sets it",
                                scale.tile_m));
  }
  scale.width_m = options.width_m.value_or(scale.width_m);
  if (scale.width_m < 2 * scale.CurveRadiusM()) return scale;
  return Invalid(
      "a road {} m wide does not fit the curves of {} m tiles; give a --width under {:g}",
      scale.width_m, scale.tile_m, 2 * scale.CurveRadiusM());
}

absl::Status CheckInBounds(const RailTiles& tiles, const RailScale& scale) {
  PlaceFaults faults;
  for (const auto& [place, tile] : tiles) {
    const Vec3 middle = MiddleOf(place, scale);
    if (std::max(std::abs(middle.x), std::abs(middle.z)) + scale.tile_m > kMaxCoordinateM)
      faults.Add(place, fmt::format("it is over {} km from the origin", kMaxCoordinateM / 1000));
  }
  return faults.status();
}

void NoteTraffic(std::span<const RailRun> runs, std::vector<std::string>& notes) {
  const auto note = [&](std::string_view what, const auto& holds) {
    const auto first = std::ranges::find_if(runs, holds);
    if (first != runs.end())
      notes.push_back(fmt::format("{}, first at {}", what, InWords(first->place)));
  };
  if (std::ranges::none_of(runs, &RailRun::reached))
    notes.emplace_back("warning: the map has no spawn, so no train will appear");
  note("trains can turn round, so some rails were laid once for each direction",
       [&](const RailRun& run) { return run.laid && runs[run.back].laid; });
  note("trains run both ways on some rails, where signals make them take turns",
       [&](const RailRun& run) { return run.reached && runs[run.back].reached; });
  note("warning: trains can run into a spawn, which takes none back as a terminus would",
       [](const RailRun& run) { return run.reached && !run.next && !Sinks(run.tile->kind); });
}

}  // namespace

bool LooksLikeTiledMap(std::string_view bytes) { return XmlFile::RootNameOf(bytes) == "map"; }

bool LooksLikeTileset(std::string_view bytes) { return XmlFile::RootNameOf(bytes) == "tileset"; }

std::vector<std::string> TilesetsOfTiledMap(std::string_view bytes) {
  const absl::StatusOr<XmlFile> file = XmlFile::Parse(bytes, kMaxTmxElements);
  std::vector<std::string> sources;
  if (!file.ok()) return sources;
  for (const pugi::xml_node& element : file->root().children()) {
    const std::optional<std::string_view> source = XmlFile::Attribute(element, "source");
    if (source && XmlFile::Is(element, "tileset")) sources.emplace_back(*source);
  }
  return sources;
}

absl::StatusOr<ImportedTrack> ReadTiledMap(std::string_view bytes, const ImportOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  ASSIGN_OR_RETURN(const XmlFile file, XmlFile::Parse(bytes, kMaxTmxElements));
  RETURN_IF_ERROR(CheckMap(file));
  ImportedTrack imported;
  // A map is no view of a model, so it always lies in the wire's own axes.
  if (options.placement.frame.empty()) imported.placement = Placement{"unity"};
  ASSIGN_OR_RETURN(const RailScale scale, ReadScale(file, options, imported.notes));
  ASSIGN_OR_RETURN(const RailTiles tiles, ReadRailTiles(file, options, imported.notes));
  RETURN_IF_ERROR(CheckInBounds(tiles, scale));
  ASSIGN_OR_RETURN(const std::vector<RailRun> runs, ConnectRails(tiles));
  NoteTraffic(runs, imported.notes);
  ASSIGN_OR_RETURN(imported.edit.track,
                   LayRails(runs, scale, options.max_interfaces, imported.notes));
  return imported;
}

}  // namespace trackd
