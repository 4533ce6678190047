// Tiled's custom properties. docs/tile-maps.md lists those that mean something here.
#pragma once

#include "core/formats/base/xml_file.h"
#include "core/formats/rail/rail_tiles.h"

namespace trackd {

// Right and down.
struct Pixels {
  double x = 0;
  double y = 0;
};

// An attribute, which is 0 if it is absent and NaN if it is no number.
double TmxNumber(const pugi::xml_node& element, std::string_view name);
Pixels PixelsOf(const pugi::xml_node& element, std::string_view x, std::string_view y);

// The property of a map, tileset, tile, layer or object. Empty if it has none.
std::string_view TmxProperty(const pugi::xml_node& owner, std::string_view name);

// In lower case. Tiled 1.9 calls it the class, and other versions the type.
std::string TmxType(const pugi::xml_node& owner);

// Whether a layer, a tileset or a tile is marked as holding no rails.
bool IsScenery(const pugi::xml_node& owner);

// BAD_FILE for a value that its attribute would not take.
absl::StatusOr<RailSettings> ReadRailSettings(const pugi::xml_node& owner);

}  // namespace trackd
