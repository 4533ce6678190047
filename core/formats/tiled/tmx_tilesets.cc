#include "core/formats/tiled/tmx_tilesets.h"

#include "absl/strings/str_join.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/tiled/tmx_properties.h"

namespace trackd {
namespace {

constexpr size_t kGidEnd = 0x1000'0000;
constexpr size_t kMaxTilesets = 1000;

const SideFile* FindSideFile(std::string_view source, std::span<const SideFile> side_files) {
  for (const std::string_view name : {source, source.substr(source.find_last_of("/\\") + 1)}) {
    const auto found = std::ranges::find(side_files, name, &SideFile::name);
    if (found != side_files.end()) return &*found;
  }
  // A map that was made on Windows or macOS need not have the name's letter case.
  const std::string name = LowerCase(source.substr(source.find_last_of("/\\") + 1));
  for (const SideFile& file : side_files) {
    if (LowerCase(file.name) == name) return &file;
  }
  return nullptr;
}

absl::StatusOr<RailTile> ReadRailTile(TileKind kind, const pugi::xml_node& element) {
  RailTile tile{.kind = kind};
  ASSIGN_OR_RETURN(tile.sides, SidesOf(kind, TmxProperty(element, "sides")));
  ASSIGN_OR_RETURN(tile.settings, ReadRailSettings(element));
  return tile;
}

absl::StatusOr<Pixels> ReadObjectAnchor(const XmlFile& file, const pugi::xml_node& tileset) {
  constexpr std::array<std::pair<std::string_view, Pixels>, 10> kAlignments = {{
      {"unspecified", {0, 1}},
      {"topleft", {0, 0}},
      {"top", {0.5, 0}},
      {"topright", {1, 0}},
      {"left", {0, 0.5}},
      {"center", {0.5, 0.5}},
      {"right", {1, 0.5}},
      {"bottomleft", {0, 1}},
      {"bottom", {0.5, 1}},
      {"bottomright", {1, 1}},
  }};
  const std::string given =
      LowerCase(XmlFile::Attribute(tileset, "objectalignment").value_or("unspecified"));
  std::vector<std::string> names;
  for (const auto& [name, anchor] : kAlignments) {
    if (name == given) return anchor;
    names.emplace_back(name);
  }
  return file.ErrorAt(tileset, fmt::format("objectalignment is {}; it must be one of {}",
                                           Quote(given), absl::StrJoin(names, ", ")));
}

}  // namespace

absl::StatusOr<TmxTilesets::Shared> TmxTilesets::ReadOne(const XmlFile& file,
                                                         const pugi::xml_node& element) {
  Tileset tileset{.quoted_name = Quote(XmlFile::Attribute(element, "name").value_or("")),
                  .scenery = IsScenery(element),
                  .offset = PixelsOf(XmlFile::Child(element, "tileoffset"), "x", "y"),
                  .tile_size = PixelsOf(element, "tilewidth", "tileheight")};
  ASSIGN_OR_RETURN(tileset.anchor, ReadObjectAnchor(file, element));
  for (const pugi::xml_node& child : element.children()) {
    if (!XmlFile::Is(child, "tile")) continue;
    ASSIGN_OR_RETURN(const std::uint32_t id, file.Index(child, "id", kGidEnd));
    if (const pugi::xml_node image = XmlFile::Child(child, "image"); !image.empty()) {
      // The tile has a size if it is only a part of its image.
      const bool cut = XmlFile::Attribute(child, "width").has_value();
      tileset.own_sizes[id] = PixelsOf(cut ? child : image, "width", "height");
    }
    const std::string rail = LowerCase(TmxProperty(child, "rail"));
    const std::optional<TileKind> kind = FindTileKind(rail.empty() ? TmxType(child) : rail);
    if (!rail.empty() && !kind)
      return file.ErrorAt(child, fmt::format("tile {}: property rail is {}; it must be one of {}",
                                             id, Quote(rail), AllTileKinds()));
    if (kind) {
      const absl::StatusOr<RailTile> tile = ReadRailTile(*kind, child);
      if (!tile.ok())
        return file.ErrorAt(child, fmt::format("tile {}: {}", id, MessageOf(tile.status())));
      tileset.tiles[id] = *tile;
    } else if (IsScenery(child)) {
      tileset.tiles[id] = std::nullopt;
    }
  }
  return std::make_shared<const Tileset>(std::move(tileset));
}

absl::StatusOr<TmxTilesets::Shared> TmxTilesets::ReadExternal(const SideFile& side_file) {
  if (FirstCharacter(side_file.bytes) == '{')
    return BadFile("it is JSON; save the tileset as .tsx");
  ASSIGN_OR_RETURN(const XmlFile file, XmlFile::Parse(side_file.bytes, kMaxTmxElements));
  if (!XmlFile::Is(file.root(), "tileset")) return BadFile("it is no <tileset>");
  return ReadOne(file, file.root());
}

absl::StatusOr<TmxTilesets> TmxTilesets::Read(const XmlFile& map,
                                              std::span<const SideFile> side_files) {
  TmxTilesets tilesets;
  std::map<const SideFile*, Shared> external;  // A file is read once, however often it is named.
  for (const pugi::xml_node& element : map.root().children()) {
    if (!XmlFile::Is(element, "tileset")) continue;
    if (tilesets.by_first_gid_.size() == kMaxTilesets)
      return Error(reason::kLimitExceeded, "it has over {} tilesets", kMaxTilesets);
    ASSIGN_OR_RETURN(const std::uint32_t first, map.Index(element, "firstgid", kGidEnd));
    Shared& tileset = tilesets.by_first_gid_[first];
    if (tileset != nullptr)
      return map.ErrorAt(element, fmt::format("two tilesets have firstgid {}", first));
    const std::optional<std::string_view> source = XmlFile::Attribute(element, "source");
    if (!source) {
      ASSIGN_OR_RETURN(tileset, ReadOne(map, element));
    } else if (const SideFile* side_file = FindSideFile(*source, side_files)) {
      if (!external.contains(side_file)) {
        const absl::StatusOr<Shared> read = ReadExternal(*side_file);
        RETURN_IF_ERROR(Within(Quote(side_file->name), read.status()));
        external[side_file] = *read;
      }
      tileset = external[side_file];
    } else {
      tileset = std::make_shared<const Tileset>(Tileset{Quote(*source), true});
    }
  }
  return tilesets;
}

absl::StatusOr<std::pair<const TmxTilesets::Tileset*, std::uint32_t>> TmxTilesets::Lookup(
    std::uint32_t gid) const {
  const auto after = by_first_gid_.upper_bound(gid);
  if (after == by_first_gid_.begin()) return BadFile("unknown tile {}, of no tileset", gid);
  const auto& [first, tileset] = *std::prev(after);
  if (tileset->missing) {
    return absl::NotFoundError(fmt::format(
        "its tileset {} was not sent with it; put that where the map names it, or send it along",
        tileset->quoted_name));
  }
  return std::pair(tileset.get(), gid - first);
}

absl::StatusOr<Pixels> TmxTilesets::ToMiddleOfObject(std::uint32_t gid, Pixels size) const {
  const auto found = Lookup(gid % kGidEnd);
  if (!found.ok()) return BadFile("a tile object: {}", MessageOf(found.status()));
  const auto [tileset, id] = *found;
  const Pixels own =
      tileset->own_sizes.contains(id) ? tileset->own_sizes.at(id) : tileset->tile_size;
  // The offset is stretched with the picture.
  const auto along = [&, set = tileset](double Pixels::* axis) {
    const double length = size.*axis != 0 ? size.*axis : own.*axis;
    const double stretch = own.*axis > 0 ? length / own.*axis : 1;
    return (0.5 - set->anchor.*axis) * length + set->offset.*axis * stretch;
  };
  return Pixels{along(&Pixels::x), along(&Pixels::y)};
}

absl::StatusOr<const RailTile*> TmxTilesets::Find(std::uint32_t gid) const {
  ASSIGN_OR_RETURN(const auto place, Lookup(gid));
  const auto [tileset, id] = place;
  if (const auto found = tileset->tiles.find(id); found != tileset->tiles.end()) {
    const std::optional<RailTile>& tile = found->second;
    return tile ? &*tile : nullptr;
  }
  if (tileset->scenery) return nullptr;
  return BadFile("unknown tile {} of tileset {}", id, tileset->quoted_name);
}

}  // namespace trackd
