// What the tiles of a Tiled map's tilesets stand for.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "core/formats/base/file_options.h"
#include "core/formats/base/xml_file.h"
#include "core/formats/rail/rail_tiles.h"
#include "core/formats/tiled/tmx_properties.h"

namespace trackd {

// For a map or a tileset. A layer that is saved as XML has an element for each place.
inline constexpr size_t kMaxTmxElements = 500'000;

class TmxTilesets {
 public:
  // An external tileset is the side file that has the name in the map, or else that name less its
  // folders, in any letter case. One that is missing is an error only when a tile of it is asked
  // for.
  static absl::StatusOr<TmxTilesets> Read(const XmlFile& map, std::span<const SideFile> side_files);

  // The tile as its picture is drawn, or null for scenery. BAD_FILE if it is neither, and
  // NOT_FOUND if its tileset is missing.
  absl::StatusOr<const RailTile*> Find(std::uint32_t gid) const;

  // The way from a tile object's x and y to the middle of its picture, before it is rotated. `gid`
  // may have flips, and a `size` of zero means the picture's own.
  absl::StatusOr<Pixels> ToMiddleOfObject(std::uint32_t gid, Pixels size) const;

 private:
  struct Tileset {
    std::string quoted_name;
    bool missing = false;
    bool scenery = false;                                    // All but its rail tiles are.
    std::map<std::uint32_t, std::optional<RailTile>> tiles;  // By id. Unset for scenery.
    Pixels anchor;  // Where an object's x and y are in its picture, as shares of the size.
    Pixels offset;  // How far pictures are drawn from their places.
    Pixels tile_size;
    std::map<std::uint32_t, Pixels> own_sizes;  // Of tiles that have an image each.
  };
  using Shared = std::shared_ptr<const Tileset>;

  // A tile's tileset, and its id there.
  absl::StatusOr<std::pair<const Tileset*, std::uint32_t>> Lookup(std::uint32_t gid) const;

  static absl::StatusOr<Shared> ReadOne(const XmlFile& file, const pugi::xml_node& element);
  static absl::StatusOr<Shared> ReadExternal(const SideFile& side_file);

  std::map<std::uint32_t, Shared> by_first_gid_;
};

}  // namespace trackd
