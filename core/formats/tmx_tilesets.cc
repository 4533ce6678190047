#include "core/formats/tmx_tilesets.h"

#include "core/formats/reading.h"
#include "core/formats/tmx_properties.h"
#include "core/text/text.h"

namespace trackd {
namespace {

constexpr size_t kGidEnd = 0x1000'0000;
constexpr size_t kMaxTilesets = 1000;

const SideFile* FindSideFile(std::string_view source, std::span<const SideFile> side_files) {
  for (const std::string_view name : {source, source.substr(source.find_last_of("/\\") + 1)}) {
    const auto found = std::ranges::find(side_files, name, &SideFile::name);
    if (found != side_files.end()) return &*found;
  }
  return nullptr;
}

absl::StatusOr<RailTile> ReadRailTile(TileKind kind, const pugi::xml_node& element) {
  RailTile tile{.kind = kind};
  ASSIGN_OR_RETURN(tile.sides, SidesOf(kind, TmxProperty(element, "sides")));
  ASSIGN_OR_RETURN(tile.settings, ReadRailSettings(element));
  return tile;
}

}  // namespace

absl::StatusOr<TmxTilesets::Shared> TmxTilesets::ReadOne(const XmlFile& file,
                                                         const pugi::xml_node& element) {
  Tileset tileset{.quoted_name = Quote(XmlFile::Attribute(element, "name").value_or("")),
                  .scenery = IsScenery(element)};
  for (const pugi::xml_node& child : element.children()) {
    if (!XmlFile::Is(child, "tile")) continue;
    ASSIGN_OR_RETURN(const std::uint32_t id, file.Index(child, "id", kGidEnd));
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
  const std::string text = DecodeTextFile(side_file.bytes);
  if (Trim(text).starts_with('{')) return BadFile("it is JSON; save the tileset as .tsx");
  ASSIGN_OR_RETURN(const XmlFile file, XmlFile::Parse(text, kMaxTmxElements));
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

absl::StatusOr<const RailTile*> TmxTilesets::Find(std::uint32_t gid) const {
  const auto after = by_first_gid_.upper_bound(gid);
  if (after == by_first_gid_.begin()) return BadFile("unknown tile {}, of no tileset", gid);
  const auto& [first, tileset] = *std::prev(after);
  if (tileset->missing) {
    return absl::NotFoundError(fmt::format(
        "its tileset {} was not sent with it; put that where the map names it, or send it along",
        tileset->quoted_name));
  }
  if (const auto found = tileset->tiles.find(gid - first); found != tileset->tiles.end()) {
    const std::optional<RailTile>& tile = found->second;
    return tile ? &*tile : nullptr;
  }
  if (tileset->scenery) return nullptr;
  return BadFile("unknown tile {} of tileset {}", gid - first, tileset->quoted_name);
}

}  // namespace trackd
