// The objects of a Tiled map that give one place its settings.
#pragma once

#include <optional>

#include "core/formats/base/xml_file.h"
#include "core/formats/rail/rail_tiles.h"
#include "core/formats/tiled/tmx_tilesets.h"

namespace trackd {

struct SettingsObject {
  GridPlace place;  // Under its middle.
  RailSettings settings;
};

// Unset if the <object> has neither a name nor a setting. `offset` is that of its layer.
absl::StatusOr<std::optional<SettingsObject>> ReadSettingsObject(const XmlFile& map,
                                                                 const TmxTilesets& tilesets,
                                                                 const pugi::xml_node& object,
                                                                 Pixels offset, Pixels tile_size);

}  // namespace trackd
