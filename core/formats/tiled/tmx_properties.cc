#include "core/formats/tiled/tmx_properties.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/track/model/rail_marks.h"

namespace trackd {

double TmxNumber(const pugi::xml_node& element, std::string_view name) {
  return ParseNumber(XmlFile::Attribute(element, name).value_or("0")).value_or(std::nan(""));
}

Pixels PixelsOf(const pugi::xml_node& element, std::string_view x, std::string_view y) {
  return {TmxNumber(element, x), TmxNumber(element, y)};
}

std::string_view TmxProperty(const pugi::xml_node& owner, std::string_view name) {
  for (const pugi::xml_node& property : XmlFile::Child(owner, "properties").children()) {
    if (LowerCase(XmlFile::Attribute(property, "name").value_or("")) == name)
      return XmlFile::Attribute(property, "value")
          .value_or(ToStd(absl::StripAsciiWhitespace(property.text().get())));
  }
  return "";
}

std::string TmxType(const pugi::xml_node& owner) {
  return LowerCase(
      XmlFile::Attribute(owner, "class").value_or(XmlFile::Attribute(owner, "type").value_or("")));
}

bool IsScenery(const pugi::xml_node& owner) {
  return LowerCase(TmxProperty(owner, "scenery")) == "true" || TmxType(owner) == "scenery";
}

absl::StatusOr<RailSettings> ReadRailSettings(const pugi::xml_node& owner) {
  RailSettings settings;
  for (const auto& [name, key, value] : {std::tuple("name", kRailName, &settings.name),
                                         std::tuple("cars", kRailSpawn, &settings.cars),
                                         std::tuple("every_s", kRailEvery, &settings.every_s),
                                         std::tuple("halt_s", kRailStation, &settings.halt_s)}) {
    *value = ToUtf8(TmxProperty(owner, name));
    if (value->empty()) continue;
    if (value->size() > kMaxNameBytes)
      return BadFile("property {} is over {} bytes long", name, kMaxNameBytes);
    const absl::Status status = ReadRailMarks(Attributes({{key, *value}})).status();
    if (!status.ok()) return BadFile("property {}: {}", name, MessageOf(status));
  }
  return settings;
}

}  // namespace trackd
