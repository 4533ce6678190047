#include "core/formats/rail/rail_tiles.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"

namespace trackd {
namespace {

using enum TileSide;

struct KindEntry {
  const char* word;
  const char* letters;
};

// In the order of TileKind.
constexpr std::array<KindEntry, 8> kKinds = {{{"straight", "WE"},
                                              {"curve", "WS"},
                                              {"switch", "WES"},
                                              {"crossing", "WENS"},
                                              {"station", "WE"},
                                              {"spawn", "W"},
                                              {"sink", "W"},
                                              {"terminus", "W"}}};

// Anything but the four letters gives the middle, which no kind has among its sides.
TileSides Spelled(std::string_view letters) {
  constexpr std::string_view kLetters = "nesw";
  TileSides sides;
  for (const char letter : LowerCase(letters))
    sides.push_back(static_cast<TileSide>(std::min(kLetters.find(letter), kLetters.size())));
  return sides;
}

}  // namespace

std::string InWords(GridPlace place) {
  return fmt::format("row {}, column {}", place.row, place.column);
}

std::string NameOf(GridPlace place) { return fmt::format("r{}c{}", place.row, place.column); }

TileSide Opposite(TileSide side) { return static_cast<TileSide>((static_cast<int>(side) + 2) % 4); }

GridPlace Beside(GridPlace place, TileSide side) {
  return {place.row + int{side == kSouth} - int{side == kNorth},
          place.column + int{side == kEast} - int{side == kWest}};
}

const char* InWords(TileSide side) {
  return std::array{"top", "right", "bottom", "left"}.at(static_cast<size_t>(side));
}

const char* InWords(TileKind kind) { return kKinds.at(static_cast<size_t>(kind)).word; }

std::optional<TileKind> FindTileKind(std::string_view word) {
  for (size_t i = 0; i < kKinds.size(); ++i) {
    if (kKinds[i].word == word) return static_cast<TileKind>(i);
  }
  return std::nullopt;
}

std::string AllTileKinds() {
  std::vector<std::string> words;
  words.reserve(kKinds.size());
  for (const KindEntry& entry : kKinds) words.emplace_back(entry.word);
  return absl::StrJoin(words, ", ");
}

absl::StatusOr<TileSides> SidesOf(TileKind kind, std::string_view letters) {
  const KindEntry& entry = kKinds.at(static_cast<size_t>(kind));
  TileSides usual = Spelled(entry.letters);
  if (letters.empty()) return usual;
  TileSides given = Spelled(letters);
  for (unsigned bits = 0; bits < 8; ++bits) {
    if (Flipped(usual, {(bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0}) == given)
      return given;
  }
  return BadFile("sides is {}; for a {} it must be {}, or that turned or mirrored", Quote(letters),
                 entry.word, entry.letters);
}

TileSides Flipped(TileSides sides, TileFlips flips) {
  for (TileSide& side : sides) {
    if (flips.diagonal)
      side = std::array{kWest, kSouth, kEast, kNorth}.at(static_cast<size_t>(side));
    if (side == kEast || side == kWest ? flips.horizontal : flips.vertical) side = Opposite(side);
  }
  return sides;
}

RailSettings RailSettings::Over(const RailSettings& defaults) const {
  RailSettings merged = *this;
  for (const auto field :
       {&RailSettings::name, &RailSettings::cars, &RailSettings::every_s, &RailSettings::halt_s}) {
    if ((merged.*field).empty()) merged.*field = defaults.*field;
  }
  return merged;
}

void PlaceFaults::Add(GridPlace place, std::string_view fault) {
  constexpr size_t kMaxListed = 10;
  if (++count_ <= kMaxListed) listed_.push_back(fmt::format("{}: {}", InWords(place), fault));
}

absl::Status PlaceFaults::status() const {
  if (count_ == 0) return absl::OkStatus();
  const size_t more = count_ - listed_.size();
  return BadFile("{}{} (counted from 0, as in Tiled's status bar, which has the column first)",
                 absl::StrJoin(listed_, "; "),
                 more > 0 ? fmt::format("; and at least {} more", more) : "");
}

}  // namespace trackd
