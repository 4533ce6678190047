// The tiles of a Tiled map's layer, from any of its encodings.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "core/formats/base/xml_file.h"
#include "core/formats/rail/rail_tiles.h"

namespace trackd {

// No row or column is further than this from 0.
inline constexpr int kMaxGridIndex = 1'000'000;

// Compressed layers unpack to any size, so these bound memory and time. Empty places count.
inline constexpr size_t kMaxLayerPlaces = size_t{2048} * 2048;
inline constexpr size_t kMaxMapPlaces = 8 * kMaxLayerPlaces;

struct PlacedTile {
  GridPlace place;
  std::uint32_t gid = 0;  // Its number among all the map's tilesets. Never 0.
  TileFlips flips;
};

// Calls `visit` for each tile of a <layer>, until that fails. Adds the layer's places, empty ones
// too, to `places`, which counts towards kMaxMapPlaces.
absl::Status ForEachPlacedTile(const XmlFile& file, const pugi::xml_node& layer, size_t& places,
                               absl::FunctionRef<absl::Status(const PlacedTile&)> visit);

}  // namespace trackd
