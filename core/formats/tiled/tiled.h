// Railways drawn in the Tiled map editor. docs/tile-maps.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/base/file_options.h"

namespace trackd {

// Each takes a file's bytes. For the first two, the start of a file will do.
bool LooksLikeTiledMap(std::string_view bytes);
bool LooksLikeTileset(std::string_view bytes);

// The external tilesets that a map names, as it spells them. None if it is damaged.
std::vector<std::string> TilesetsOfTiledMap(std::string_view bytes);

absl::StatusOr<ImportedTrack> ReadTiledMap(std::string_view bytes, const ImportOptions& options);

}  // namespace trackd
