#include "core/formats/tiled/tmx_map.h"

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/tiled/tmx_layer_data.h"
#include "core/formats/tiled/tmx_objects.h"
#include "core/formats/tiled/tmx_properties.h"
#include "core/formats/tiled/tmx_tilesets.h"

namespace trackd {
namespace {

constexpr int kMaxGroupDepth = 32;

// Past this the rest are not sought, as a layer of unmarked scenery may have millions.
constexpr size_t kMaxUnknownTiles = 1000;

// What an object gives that a tile of this kind has no use for. Null if nothing.
const char* Misplaced(const RailSettings& given, TileKind kind) {
  if (!given.cars.empty() && !Spawns(kind)) return "cars";
  if (!given.every_s.empty() && !Spawns(kind)) return "every_s";
  if (!given.halt_s.empty() && kind != TileKind::kStation) return "halt_s";
  return nullptr;
}

class MapReader {
 public:
  MapReader(const XmlFile& map, const TmxTilesets& tilesets, const ImportOptions& options)
      : map_(map),
        tilesets_(tilesets),
        options_(options),
        tile_size_(PixelsOf(map.root(), "tilewidth", "tileheight")) {}

  absl::StatusOr<RailTiles> Read(std::vector<std::string>& notes) {
    RETURN_IF_ERROR(ReadLayers(map_.root(), {}, 0));
    if (unknown_tiles_ > 0)
      return BadFile(
          "{}. A rail tile's type is one of {}; a layer or tileset of other things needs the "
          "property scenery",
          MessageOf(faults_.status()), AllTileKinds());
    RETURN_IF_ERROR(faults_.status());
    if (tiles_.empty()) return BadFile("it has no rail tiles: {}", WhyNoRails());
    ApplyObjects();
    RETURN_IF_ERROR(ApplyDefaults());
    RETURN_IF_ERROR(faults_.status());
    for (const auto& [count, what] :
         {std::pair(hidden_layers_, "hidden layers, which were left out"),
          std::pair(idle_names_, "named objects over no tile that takes a name"),
          std::pair(templates_, "objects made from templates, which are not read; detach them")}) {
      if (count > 0) notes.push_back(fmt::format("warning: the map has {} ({})", what, count));
    }
    return std::move(tiles_);
  }

 private:
  const char* WhyNoRails() const {
    if (hidden_layers_ > 0) return "its hidden layers were left out; show the one with the rails";
    if (has_scenery_) return "all that it has is marked as scenery";
    if (has_tile_objects_) return "its tiles are objects; draw the rails on a tile layer";
    return "the map is empty; draw the rails on a tile layer, and save it";
  }

  // NOLINTNEXTLINE(misc-no-recursion): kMaxGroupDepth bounds it.
  absl::Status ReadLayers(const pugi::xml_node& group, Pixels group_offset, int depth) {
    if (depth > kMaxGroupDepth)
      return map_.ErrorAt(group, fmt::format("groups nest over {} deep", kMaxGroupDepth));
    for (const pugi::xml_node& layer : group.children()) {
      const bool is_group = XmlFile::Is(layer, "group");
      const bool has_tiles = XmlFile::Is(layer, "layer");
      if (!(is_group || has_tiles || XmlFile::Is(layer, "objectgroup"))) continue;
      const Pixels own = PixelsOf(layer, "offsetx", "offsety");
      const Pixels offset{group_offset.x + own.x, group_offset.y + own.y};
      if (IsScenery(layer)) {
        has_scenery_ = true;
      } else if (XmlFile::Attribute(layer, "visible") == "0") {
        ++hidden_layers_;
      } else if (is_group) {
        RETURN_IF_ERROR(ReadLayers(layer, offset, depth + 1));
      } else {
        RETURN_IF_ERROR(Within("layer " + Quote(XmlFile::Attribute(layer, "name").value_or("")),
                               has_tiles ? ReadTiles(layer, offset) : ReadObjects(layer, offset)));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadTiles(const pugi::xml_node& layer, Pixels offset) {
    // Less than half a tile leaves each tile over its own place.
    const bool shifted =
        2 * std::abs(offset.x) > tile_size_.x || 2 * std::abs(offset.y) > tile_size_.y;
    return ForEachPlacedTile(map_, layer, places_, [&](const PlacedTile& placed) {
      if (unknown_tiles_ >= kMaxUnknownTiles) return absl::OkStatus();
      const absl::StatusOr<const RailTile*> found = tilesets_.Find(placed.gid);
      if (absl::IsNotFound(found.status())) return BadFile("{}", MessageOf(found.status()));
      if (!found.ok()) {
        ++unknown_tiles_;
        faults_.Add(placed.place, MessageOf(found.status()));
      }
      if (found.ok() && *found == nullptr) has_scenery_ = true;
      if (!found.ok() || *found == nullptr) return absl::OkStatus();
      if (shifted)
        return map_.ErrorAt(layer, "its offset moves its rails off their places; set it to 0");
      const auto [entry, is_new] = tiles_.try_emplace(placed.place, **found);
      if (is_new) entry->second.sides = Flipped(entry->second.sides, placed.flips);
      if (!is_new) faults_.Add(placed.place, "two layers have a rail tile here");
      return CheckCount(tiles_.size(), "rail tiles", options_);
    });
  }

  absl::Status ReadObjects(const pugi::xml_node& layer, Pixels offset) {
    for (const pugi::xml_node& element : layer.children()) {
      if (!XmlFile::Is(element, "object")) continue;
      if (XmlFile::Attribute(element, "template")) ++templates_;
      if (XmlFile::Attribute(element, "gid")) has_tile_objects_ = true;
      ASSIGN_OR_RETURN(std::optional<SettingsObject> object,
                       ReadSettingsObject(map_, tilesets_, element, offset, tile_size_));
      if (object) objects_.push_back(*std::move(object));
    }
    return absl::OkStatus();
  }

  void ApplyObjects() {
    std::map<GridPlace, RailSettings> given;
    for (const auto& [place, settings] : objects_) {
      const auto tile = tiles_.find(place);
      // An empty place takes as little as a straight does.
      const TileKind kind = tile != tiles_.end() ? tile->second.kind : TileKind::kStraight;
      RailSettings& so_far = given[place];
      if (const char* misplaced = Misplaced(settings, kind)) {
        faults_.Add(place, fmt::format("an object sets {}, but no tile here takes it", misplaced));
      } else if (!TakesName(kind)) {
        ++idle_names_;
      } else if (settings.Over(so_far) != so_far.Over(settings)) {
        faults_.Add(place, "two objects give different values for one setting");
      } else {
        so_far = settings.Over(so_far);
        tile->second.settings = settings.Over(tile->second.settings);
      }
    }
  }

  absl::Status ApplyDefaults() {
    const absl::StatusOr<RailSettings> of_map = ReadRailSettings(map_.root());
    RETURN_IF_ERROR(Within("the map", of_map.status()));
    RailSettings defaults = of_map->Over({.cars = "3", .every_s = "60", .halt_s = "10"});
    std::map<std::string_view, GridPlace> named;
    for (auto& [place, tile] : tiles_) {
      if (!TakesName(tile.kind)) continue;
      defaults.name = NameOf(place);
      tile.settings = tile.settings.Over(defaults);
      if (const auto [other, is_new] = named.try_emplace(tile.settings.name, place); !is_new)
        faults_.Add(place, fmt::format("the name {} is also that of {}", Quote(other->first),
                                       InWords(other->second)));
    }
    return absl::OkStatus();
  }

  const XmlFile& map_;
  const TmxTilesets& tilesets_;
  const ImportOptions& options_;
  Pixels tile_size_;
  RailTiles tiles_;
  std::vector<SettingsObject> objects_;
  PlaceFaults faults_;
  size_t places_ = 0;
  size_t unknown_tiles_ = 0;
  size_t hidden_layers_ = 0;
  size_t idle_names_ = 0;
  size_t templates_ = 0;
  bool has_scenery_ = false;
  bool has_tile_objects_ = false;
};

}  // namespace

absl::StatusOr<RailTiles> ReadRailTiles(const XmlFile& map, const ImportOptions& options,
                                        std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const TmxTilesets tilesets, TmxTilesets::Read(map, options.side_files));
  return MapReader(map, tilesets, options).Read(notes);
}

}  // namespace trackd
