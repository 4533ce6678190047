// The rail tiles of a Tiled map: its layers merged, its scenery left out and its settings applied.
#pragma once

#include <string>
#include <vector>

#include "core/formats/base/file_options.h"
#include "core/formats/base/xml_file.h"
#include "core/formats/rail/rail_tiles.h"

namespace trackd {

// There is at least one tile. Each that takes a name has its own, and all its other settings.
absl::StatusOr<RailTiles> ReadRailTiles(const XmlFile& map, const ImportOptions& options,
                                        std::vector<std::string>& notes);

}  // namespace trackd
