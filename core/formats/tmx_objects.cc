#include "core/formats/tmx_objects.h"

#include <cmath>
#include <numbers>

#include "core/formats/reading.h"
#include "core/formats/tmx_layer_data.h"
#include "core/formats/tmx_properties.h"
#include "core/text/text.h"

namespace trackd {
namespace {

double NumberOf(const pugi::xml_node& element, std::string_view name) {
  return ParseNumber(XmlFile::Attribute(element, name).value_or("0")).value_or(std::nan(""));
}

// From the object's own x and y, before it is rotated about those.
Pixels ToMiddle(const pugi::xml_node& object) {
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
    return {sum.x / count, sum.y / count};
  }
  // A picture stands on its x and y, where a shape hangs from them.
  const Pixels size = PixelsOf(object, "width", "height");
  return {size.x / 2, XmlFile::Attribute(object, "gid") ? -size.y / 2 : size.y / 2};
}

}  // namespace

Pixels PixelsOf(const pugi::xml_node& element, std::string_view x, std::string_view y) {
  return {NumberOf(element, x), NumberOf(element, y)};
}

absl::StatusOr<std::optional<SettingsObject>> ReadSettingsObject(const XmlFile& map,
                                                                 const pugi::xml_node& object,
                                                                 Pixels offset, Pixels tile_size) {
  const absl::StatusOr<RailSettings> own = ReadRailSettings(object);
  const RailSettings named{ToUtf8(XmlFile::Attribute(object, "name").value_or(""), kMaxNameBytes)};
  if (own.ok() && own->Over(named) == RailSettings{}) return std::nullopt;

  const Pixels at = PixelsOf(object, "x", "y");
  const Pixels arm = ToMiddle(object);
  const double angle = NumberOf(object, "rotation") * std::numbers::pi / 180;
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
