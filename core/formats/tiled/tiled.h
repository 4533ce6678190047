// Railways drawn in the Tiled map editor. docs/tile-maps.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/base/file_options.h"

namespace trackd {

// Each takes text from DecodeTextFile(). For the first two, the start of a file will do.
bool LooksLikeTiledMap(std::string_view text);
bool LooksLikeTileset(std::string_view text);

// The external tilesets that a map names, as it spells them. None if it is damaged.
std::vector<std::string> TilesetsOfTiledMap(std::string_view text);

absl::StatusOr<ImportedTrack> ReadTiledMap(std::string_view text, const ImportOptions& options);

}  // namespace trackd
