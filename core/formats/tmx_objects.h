// The objects of a Tiled map that give one place its settings.
#pragma once

#include <optional>

#include "core/formats/rail_tiles.h"
#include "core/formats/xml_file.h"

namespace trackd {

// Right and down.
struct Pixels {
  double x = 0;
  double y = 0;
};

// Two attributes, each 0 if it is absent and NaN if it is no number.
Pixels PixelsOf(const pugi::xml_node& element, std::string_view x, std::string_view y);

struct SettingsObject {
  GridPlace place;  // Under its middle.
  RailSettings settings;
};

// Unset if the <object> has neither a name nor a setting. `offset` is that of its layer.
absl::StatusOr<std::optional<SettingsObject>> ReadSettingsObject(const XmlFile& map,
                                                                 const pugi::xml_node& object,
                                                                 Pixels offset, Pixels tile_size);

}  // namespace trackd
