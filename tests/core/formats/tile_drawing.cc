#include "tests/core/formats/tile_drawing.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/formats/samples/sample_railway.h"
#include "core/track/model/rail_marks.h"

namespace trackd {
namespace {

constexpr std::string_view kSides = "nesw";

char Across(char side) { return kSides[(kSides.find(side) + 2) % 4]; }

RowColumn Towards(RowColumn place, char side) {
  return {place.first + int{side == 's'} - int{side == 'n'},
          place.second + int{side == 'e'} - int{side == 'w'}};
}

std::string SidesIn(std::string_view word) {
  return std::string(word.substr(word[0] < 'a' ? 1 : 0));
}

// Moves the side's middle as Tiled moves a pixel. `flips` is a tile number's top three bits.
char FlippedSide(char side, std::uint32_t flips) {
  auto [y, x] = Towards({}, side);
  if ((flips & 1U) != 0) std::swap(x, y);
  if ((flips & 4U) != 0) x = -x;
  if ((flips & 2U) != 0) y = -y;
  return *std::ranges::find(kSides, RowColumn(y, x), [](char one) { return Towards({}, one); });
}

// A tile's number, and the sides of its picture.
std::pair<std::uint32_t, std::string> PictureOf(std::string_view word) {
  if (word[0] == 'H') return {5, "we"};
  if (word[0] < 'a') return {6 + std::string_view("OXT").find(word[0]), "w"};
  if (word.size() == 4) return {4, "wens"};
  if (word.size() == 3) return {3, "wes"};
  if (word[1] == Across(word[0])) return {1, "we"};
  return {2, "ws"};
}

std::string RandomWord(std::string sides, std::mt19937& random) {
  if (sides.size() == 1) return "OXT"[random() % 3] + sides;
  if (sides.size() == 2 && sides[1] == Across(sides[0]) && random() % 3 == 0) return "H" + sides;
  if (sides.size() != 3) return sides;
  while (sides[1] != Across(sides[0])) std::ranges::next_permutation(sides);
  if (random() % 2 == 0) std::swap(sides[0], sides[1]);
  return sides;
}

}  // namespace

TileDrawing Drawn(const std::vector<std::string>& rows) {
  TileDrawing drawing;
  for (int row = 0; row < std::ssize(rows); ++row) {
    int column = 0;
    for (const std::string_view word : WordsOf(rows[row])) {
      if (word != ".") drawing[{row, column}] = word;
      ++column;
    }
  }
  return drawing;
}

TileDrawing RandomDrawing(std::mt19937& random) {
  const int size = 2 + static_cast<int>(random() % 6);
  const auto percent = 40 + random() % 55;
  TileDrawing drawing;
  for (int index = 0; index < size * size; ++index) {
    const RowColumn place(index / size, index % size);
    for (const char side : {'e', 's'}) {
      const RowColumn other = Towards(place, side);
      if (std::max(other.first, other.second) == size || random() % 100 >= percent) continue;
      drawing[place] += side;
      drawing[other] += Across(side);
    }
  }
  for (auto& [place, word] : drawing) word = RandomWord(word, random);
  return drawing;
}

std::uint32_t GidOf(std::string_view word, size_t pick) {
  const auto [number, drawn] = PictureOf(word);
  const std::string wanted = SidesIn(word);
  std::vector<std::uint32_t> fitting;
  for (std::uint32_t flips = 0; flips < 8; ++flips) {
    std::string sides = drawn;
    for (char& side : sides) side = FlippedSide(side, flips);
    if (sides.size() == 3 ? sides == wanted : std::ranges::is_permutation(sides, wanted))
      fitting.push_back(number | flips << 29U);
  }
  if (fitting.empty()) throw std::invalid_argument(std::string(word));
  return fitting[pick % fitting.size()];
}

std::string LayerOf(const TileDrawing& drawing, std::string_view attributes,
                    std::string_view inside) {
  int height = 0;
  int width = 0;
  for (const auto& [place, word] : drawing) {
    height = std::max(height, place.first + 1);
    width = std::max(width, place.second + 1);
  }
  std::vector<std::string> numbers(static_cast<size_t>(width) * height, "0");
  for (const auto& [place, word] : drawing) {
    const int index = place.first * width + place.second;
    numbers[index] = std::to_string(GidOf(word, index));
  }
  return fmt::format(
      R"(<layer name="rails" width="{}" height="{}" {}>{}<data encoding="csv">{}</data></layer>)",
      width, height, attributes, inside, absl::StrJoin(numbers, ","));
}

std::string MapWith(std::string_view body, std::string_view attributes) {
  return fmt::format(R"(<map tilewidth="10" tileheight="10" {}>
<tileset firstgid="1" source="rails.tsx"/>
{}</map>)",
                     attributes, body);
}

std::string PropertiesOf(const std::map<std::string, std::string>& properties) {
  std::string text = "<properties>";
  for (const auto& [name, value] : properties)
    text += fmt::format(R"(<property name="{}" value="{}"/>)", name, value);
  return text + "</properties>";
}

absl::StatusOr<ImportedTrack> ImportMap(std::string_view map, ImportOptions options) {
  options.side_files.push_back(MakeSampleRailway().tileset);
  return ImportTrack(map, options);
}

std::vector<Interface> InterfacesNamed(const Track& track, std::string_view name) {
  std::vector<Interface> found;
  for (const auto& [id, chain] : track.paths()) {
    track.ForEachIn(chain, [&](const Link& link) {
      if (RailNameOf(link.iface) == name) found.push_back(link.iface);
    });
  }
  return found;
}

std::vector<RowColumn> WalkTiles(const TileDrawing& drawing, RowColumn start, char heading,
                                 const std::set<RowColumn>& thrown, size_t most) {
  std::vector<RowColumn> places = {start};
  while (places.size() < most) {
    places.push_back(Towards(places.back(), heading));
    const std::string sides = SidesIn(drawing.at(places.back()));
    const char entry = Across(heading);
    if (sides.size() == 1) break;
    if (sides.size() == 4) continue;
    const bool diverges = sides.size() == 3 && thrown.contains(places.back());
    heading = entry != sides[0] ? sides[0] : sides[diverges ? 2 : 1];
  }
  return places;
}

}  // namespace trackd
