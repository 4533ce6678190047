#include "core/formats/tiled/tmx_objects.h"

#include <cmath>
#include <numbers>

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/tiled/tmx_layer_data.h"
#include "core/formats/tiled/tmx_properties.h"

namespace trackd {
namespace {

// From the object's own x and y, before it is rotated about those.
absl::StatusOr<Pixels> ToMiddle(const XmlFile& map, const TmxTilesets& tilesets,
                                const pugi::xml_node& object) {
  for (const char* shape : {"polygon", "polyline"}) {
    const std::vector<std::string_view> points =
        WordsOf(XmlFile::Attribute(XmlFile::Child(object, shape), "points").value_or(""));
    if (points.empty()) continue;
    Pixels sum;
    for (const std::string_view point : points) {
      const size_t comma = point.find(',');
      sum.x += ParseNumber(point.substr(0, comma)).value_or(std::nan(""));
      sum.y += ParseNumber(point.substr(comma + 1)).value_or(std::nan(""));
    }
    const auto count = static_cast<double>(points.size());
    return Pixels{sum.x / count, sum.y / count};
  }
  const Pixels size = PixelsOf(object, "width", "height");
  if (!XmlFile::Attribute(object, "gid")) return Pixels{size.x / 2, size.y / 2};
  ASSIGN_OR_RETURN(const std::uint32_t gid, map.Index(object, "gid", size_t{1} << 32));
  return tilesets.ToMiddleOfObject(gid, size);
}

}  // namespace

absl::StatusOr<std::optional<SettingsObject>> ReadSettingsObject(const XmlFile& map,
                                                                 const TmxTilesets& tilesets,
                                                                 const pugi::xml_node& object,
                                                                 Pixels offset, Pixels tile_size) {
  const absl::StatusOr<RailSettings> own = ReadRailSettings(object);
  const RailSettings named{ToUtf8(XmlFile::Attribute(object, "name").value_or(""), kMaxNameBytes)};
  if (own.ok() && own->Over(named) == RailSettings{}) return std::nullopt;

  const Pixels at = PixelsOf(object, "x", "y");
  ASSIGN_OR_RETURN(const Pixels arm, ToMiddle(map, tilesets, object));
  const double angle = TmxNumber(object, "rotation") * std::numbers::pi / 180;
  const double column =
      (offset.x + at.x + arm.x * std::cos(angle) - arm.y * std::sin(angle)) / tile_size.x;
  const double row =
      (offset.y + at.y + arm.x * std::sin(angle) + arm.y * std::cos(angle)) / tile_size.y;
  if (!(std::abs(column) <= kMaxGridIndex && std::abs(row) <= kMaxGridIndex))
    return map.ErrorAt(object, "the object is at no place on the map; check its x, y and size");
  const GridPlace place{static_cast<int>(std::floor(row)), static_cast<int>(std::floor(column))};
  RETURN_IF_ERROR(Within("the object at " + InWords(place), own.status()));
  return SettingsObject{place, own->Over(named)};
}

}  // namespace trackd
