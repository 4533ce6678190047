// A railway as square tiles on a grid. docs/tile-maps.md shows the tiles.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"

namespace trackd {

// Counted from 0 at the top left, as in Tiled's status bar. An infinite map has negative ones too.
struct GridPlace {
  int row = 0;
  int column = 0;

  auto operator<=>(const GridPlace&) const = default;
};

std::string InWords(GridPlace place);  // "row 3, column 5"
std::string NameOf(GridPlace place);   // "r3c5"

// Where a rail ends in its tile. North is the top of the map.
enum class TileSide : std::uint8_t { kNorth, kEast, kSouth, kWest, kMiddle };
using TileSides = absl::InlinedVector<TileSide, 4>;

// `place` itself for the middle.
GridPlace Beside(GridPlace place, TileSide side);

// Neither takes the middle.
TileSide Opposite(TileSide side);
const char* InWords(TileSide side);

enum class TileKind : std::uint8_t {
  kStraight,
  kCurve,
  kSwitch,
  kCrossing,
  kStation,
  kSpawn,
  kSink,
  kTerminus,  // A spawn and a sink in one.
};

inline bool Spawns(TileKind kind) {
  return kind == TileKind::kSpawn || kind == TileKind::kTerminus;
}
inline bool Sinks(TileKind kind) { return kind == TileKind::kSink || kind == TileKind::kTerminus; }
inline bool TakesName(TileKind kind) {
  return Spawns(kind) || Sinks(kind) || kind == TileKind::kStation || kind == TileKind::kSwitch;
}

const char* InWords(TileKind kind);
std::optional<TileKind> FindTileKind(std::string_view word);
std::string AllTileKinds();  // For messages.

// The sides at which a kind's rails leave its picture. A switch has its toe first, then its
// straight arm, then its diverging one; a crossing has one rail's two and then the other's.
// `letters`, such as "NE", says how the picture is drawn. Empty means as in the shipped tileset.
absl::StatusOr<TileSides> SidesOf(TileKind kind, std::string_view letters);

struct TileFlips {
  bool diagonal = false;  // Swaps x and y, before the other two.
  bool horizontal = false;
  bool vertical = false;
};

TileSides Flipped(TileSides sides, TileFlips flips);

// Values for the attributes of core/track/model/rail_marks.h. Empty means not given.
struct RailSettings {
  std::string name;
  std::string cars;
  std::string every_s;
  std::string halt_s;

  // These, with `defaults` for whatever is not given.
  RailSettings Over(const RailSettings& defaults) const;

  bool operator==(const RailSettings&) const = default;
};

struct RailTile {
  TileKind kind{};
  TileSides sides;  // In the order of SidesOf().
  RailSettings settings;
};

using RailTiles = std::map<GridPlace, RailTile>;

// Gathers what is wrong at several places, so that one attempt shows the user many.
class PlaceFaults {
 public:
  void Add(GridPlace place, std::string_view fault);

  // OK if there are none. Else BAD_FILE, with the first few and a count of the rest.
  absl::Status status() const;

 private:
  std::vector<std::string> listed_;
  size_t count_ = 0;
};

}  // namespace trackd
