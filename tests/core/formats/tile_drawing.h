// Tile maps written as text, and a train's walk over them that owes nothing to the importer.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/formats/track_file.h"

namespace trackd {

using RowColumn = std::pair<int, int>;

// A word is the sides that a tile's rails reach: "we" is a straight, "ws" a curve, "wens" a
// crossing, and "wes" a switch with its toe first and its straight arm next. A capital before them
// makes a station (H), a spawn (O), a sink (X) or a terminus (T).
using TileDrawing = std::map<RowColumn, std::string>;

// From rows of words, with "." for an empty place.
TileDrawing Drawn(const std::vector<std::string>& rows);

// Has no loose ends, and may have several networks or none.
TileDrawing RandomDrawing(std::mt19937& random);

// The shipped tileset's tile for a word, with flips. `pick` chooses among those that fit.
std::uint32_t GidOf(std::string_view word, size_t pick = 0);

// A CSV layer. `inside` goes before its data.
std::string LayerOf(const TileDrawing& drawing, std::string_view attributes = "",
                    std::string_view inside = "");

// A map of 10-pixel tiles that names the shipped tileset and then holds `body`.
std::string MapWith(std::string_view body, std::string_view attributes = "");

std::string PropertiesOf(const std::map<std::string, std::string>& properties);

// With the shipped tileset as one more side file.
absl::StatusOr<ImportedTrack> ImportMap(std::string_view map, ImportOptions options = {});

// The interfaces that have this rail.name.
std::vector<Interface> InterfacesNamed(const Track& track, std::string_view name);

// The places that a train passes which leaves `start` by side `heading`, up to a line's end or
// `most` places. It takes the diverging arm of the switches in `thrown`.
std::vector<RowColumn> WalkTiles(const TileDrawing& drawing, RowColumn start, char heading,
                                 const std::set<RowColumn>& thrown, size_t most);

}  // namespace trackd
