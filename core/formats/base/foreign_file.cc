#include "core/formats/base/foreign_file.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/xml_file.h"

namespace trackd {
namespace {

constexpr const char* kSaveAsTable = "save its centre line as CSV, with x_m, y_m and width_m";
constexpr const char* kProjectToMetres =
    "project its latitudes and longitudes to metres, and save them as CSV with x_m and y_m";

struct ForeignKind {
  std::string_view mark;  // What the file starts with, or the name of its root element.
  const char* name;
  const char* remedy;
};

constexpr std::array<ForeignKind, 8> kForeignStarts = {
    {{"PK\3\4", "not text but a ZIP archive, such as an .xlsx workbook or a .kmz",
      "unpack it, or save the sheet as CSV"},
     {"\xD0\xCF\x11\xE0", "not text but an Office file, such as an .xls workbook",
      "save the sheet as CSV"},
     {"\x1F\x8B", "not text but compressed with gzip", "unpack it"},
     {"\x89PNG", "a PNG picture", kSaveAsTable},
     {"\xFF\xD8\xFF", "a JPEG picture", kSaveAsTable},
     {"P5\n", "a PGM picture", kSaveAsTable},
     {"P2\n", "a PGM picture", kSaveAsTable},
     {"%PDF-", "a PDF document", kSaveAsTable}}};

constexpr std::array<ForeignKind, 5> kForeignRoots = {
    {{"kml", "KML", kProjectToMetres},
     {"gpx", "GPX", kProjectToMetres},
     {"osm", "an OpenStreetMap extract", kProjectToMetres},
     {"opendrive", "OpenDRIVE", kSaveAsTable},
     {"html", "a web page", "download the file itself, and not the page that shows it"}}};

absl::Status NotRead(const char* name, const char* remedy) {
  return Error(reason::kBadFile, "it is {}, which trackd does not read; {}", name, remedy);
}

// In lower case and without its namespace. Empty if the file is neither XML nor HTML.
std::string RootElementName(std::string_view head, std::string_view bytes) {
  // HTML need not be XML, and an XML parser stops at its lower-case <!doctype>.
  if (FirstCharacter(head) == '<' && LowerCase(head).find("<!doctype html") != std::string::npos)
    return "html";
  const std::string name = XmlFile::RootNameOf(bytes);
  return name.substr(name.find(':') + 1);
}

bool HasYamlKey(std::string_view text, std::string_view key) {
  for (const absl::string_view whole : absl::StrSplit(ToAbsl(text), '\n')) {
    std::string_view line = ToStd(whole);
    line.remove_prefix(std::min(line.find_first_not_of(" \t-"), line.size()));
    if (line.starts_with(key) && FirstCharacter(line.substr(key.size())) == ':') return true;
  }
  return false;
}

// Whether `text` has a "type" that only GeoJSON gives.
bool HasGeoJsonType(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  constexpr std::array<std::string_view, 7> kTypes = {
      "Feature",         "FeatureCollection", "GeometryCollection", "LineString",
      "MultiLineString", "Polygon",           "MultiPolygon"};
  const auto has = [&](const std::string& part) { return text.find(part) != std::string::npos; };
  // A track or a model may have such an attribute.
  return text.starts_with('{') && has("\"coordinates\":[") && !has("\"interfaces\":[") &&
         !has("\"asset\":{") && std::ranges::any_of(kTypes, [&](std::string_view type) {
           return has(fmt::format(R"("type":"{}")", type));
         });
}

absl::Status RefuseLfsPointer(std::string_view head) {
  if (head.starts_with("version https://git-lfs.")) {
    return Error(reason::kBadFile,
                 "it is a Git LFS pointer, and not the file that it stands for; fetch that with "
                 "`git lfs pull`");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RefuseForeignFile(std::string_view bytes) {
  for (const ForeignKind& kind : kForeignStarts) {
    if (bytes.starts_with(kind.mark)) return NotRead(kind.name, kind.remedy);
  }
  const std::string head = DecodeTextFile(bytes.substr(0, 1 << 16));
  RETURN_IF_ERROR(RefuseLfsPointer(head));
  const std::string root = RootElementName(head, bytes);
  for (const ForeignKind& kind : kForeignRoots) {
    if (root == kind.mark) return NotRead(kind.name, kind.remedy);
  }
  if (!root.empty()) return absl::OkStatus();
  if (HasGeoJsonType(head)) return NotRead("GeoJSON", kProjectToMetres);
  const auto has = [&](std::string_view key) { return HasYamlKey(head, key); };
  if (has("image") && has("resolution"))
    return NotRead("the YAML of a ROS occupancy map", kSaveAsTable);
  if ((has("track") && has("position") && (has("left") || has("right"))) || has("cones_left") ||
      has("cones_right"))
    return NotRead("a cone map in YAML", kSaveAsTable);
  return absl::OkStatus();
}

absl::StatusOr<std::string> TextOfTable(std::string_view bytes) {
  for (const ForeignKind& kind : kForeignStarts) {
    if (bytes.starts_with(kind.mark)) return NotRead(kind.name, "give the table as CSV");
  }
  std::string text = DecodeTextFile(bytes);
  RETURN_IF_ERROR(RefuseLfsPointer(text));
  if (text.find('\0') == std::string::npos) return text;
  return Error(
      reason::kBadFile,
      "the file is not text; give the table as CSV, with a byte-order mark if it is UTF-16");
}

}  // namespace trackd
