#include "server/import/worker/completeness.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/errors/errors.h"
#include "core/text/text.h"

namespace trackd {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

absl::Status Truncated(std::string_view sign) {
  return Error(reason::kBadFile, "it is truncated: {}; export or copy it again", sign);
}

absl::Status WrongType(std::string_view format) {
  return Error(reason::kBadFile,
               "its name says {}, but its content is something else; give it the right extension",
               format);
}

// An unsigned integer of up to 8 bytes, all of which must be there.
std::uint64_t IntegerAt(std::string_view bytes, size_t offset, size_t size,
                        bool big_endian = false) {
  std::uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value =
        (value << 8) | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return value;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return Trim(line);
}

std::string_view TakeWord(std::string_view& text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  const std::string_view word = text.substr(0, text.find_first_of(kSpace));
  text.remove_prefix(word.size());
  return word;
}

// Zero for anything that is not a count.
std::uint64_t CountOf(std::string_view word) {
  const double value = ParseNumber(word).value_or(0);
  return value >= 0 && value < 1e18 ? static_cast<std::uint64_t>(value) : 0;
}

absl::Status CheckObj(std::string_view content, std::vector<std::string>& notes) {
  if (content.substr(0, 4096).find('\0') != kNotFound) return WrongType("OBJ");
  // The format has no end mark, so only a cut within a line can show.
  std::string_view last = content.substr(content.find_last_of("\r\n") + 1);
  const std::string_view keyword = TakeWord(last);
  if (keyword.empty() || keyword.starts_with('#')) return absl::OkStatus();
  int values = 0;
  while (!TakeWord(last).empty()) ++values;
  if ((keyword == "f" || keyword == "v") && values < 3)
    return Truncated("its last line stops short");
  notes.emplace_back("warning: its last line has no line end, so it may be truncated");
  return absl::OkStatus();
}

absl::Status CheckGlb(std::string_view content) {
  constexpr size_t kHeaderBytes = 12;
  if (!content.starts_with("glTF")) return WrongType("GLB");
  if (content.size() < kHeaderBytes || IntegerAt(content, 8, 4) > content.size()) {
    return Truncated("it is shorter than its header says");
  }
  return absl::OkStatus();
}

absl::Status CheckFbx(std::string_view content) {
  if (!content.starts_with("Kaydara FBX Binary")) {
    if (content.find("FBXHeaderExtension") == kNotFound) return WrongType("FBX");
    // Connections place the objects, and come after them.
    const size_t connections = content.rfind("\nConnections:");
    const bool whole = connections != kNotFound && content.find("\n}", connections) != kNotFound;
    return whole ? absl::OkStatus() : Truncated("its Connections section is missing or unfinished");
  }
  // Each top-level record starts with the offset of its end, and a record of zeros ends the list.
  constexpr size_t kFirstRecord = 27;
  constexpr std::uint64_t kWideVersion = 7500;
  if (content.size() < kFirstRecord) return Truncated("it ends in its header");
  const size_t size = IntegerAt(content, kFirstRecord - 4, 4) >= kWideVersion ? 8 : 4;
  for (std::uint64_t at = kFirstRecord; at < content.size() - size;) {
    const std::uint64_t end = IntegerAt(content, at, size);
    if (end == 0) return absl::OkStatus();
    if (end <= at) break;
    at = end;
  }
  return Truncated("it ends before its last record");
}

absl::Status CheckStl(std::string_view content) {
  constexpr size_t kHeaderBytes = 84;
  constexpr size_t kTriangleBytes = 50;
  const std::uint64_t declared =
      content.size() >= kHeaderBytes ? IntegerAt(content, kHeaderBytes - 4, 4) : 0;
  if (content.size() == kHeaderBytes + kTriangleBytes * declared) return absl::OkStatus();
  if (!Trim(content).starts_with("solid") || content.find('\0') != kNotFound) {
    return Error(
        reason::kBadFile,
        "its size does not fit a binary STL of {} triangles; it is truncated or of another type",
        declared);
  }
  const size_t end = content.rfind("endsolid");
  const bool whole = end != kNotFound && content.find("endfacet", end) == kNotFound;
  return whole ? absl::OkStatus() : Truncated("it has no endsolid");
}

// TORCS writes .acc files that promise more children than they have, so `counts_hold` is not for
// them.
absl::Status CheckAc3d(std::string_view content, bool counts_hold) {
  if (!content.starts_with("AC3D")) return WrongType("AC3D");
  // Each object ends with the number of its children, which follow it.
  if (!counts_hold)
    return Trim(content).ends_with("kids 0") ? absl::OkStatus()
                                             : Truncated("it ends within an object");
  std::uint64_t awaited = 1;
  while (!content.empty() && awaited > 0) {
    std::string_view line = TakeLine(content);
    if (TakeWord(line) == "kids" && !line.empty()) awaited += CountOf(TakeWord(line)) - 1;
  }
  return awaited == 0 ? absl::OkStatus() : Truncated("it ends before its last object");
}

struct PlyElement {
  struct Property {
    size_t count_bytes;  // Zero unless it is a list.
    size_t value_bytes;
  };

  std::uint64_t count;
  std::vector<Property> properties;
};

size_t PlyTypeBytes(std::string_view type) {
  static const std::map<std::string_view, size_t> kBytes = {
      {"char", 1},   {"uchar", 1}, {"int8", 1},   {"uint8", 1},  {"short", 2},
      {"ushort", 2}, {"int16", 2}, {"uint16", 2}, {"double", 8}, {"float64", 8}};
  const auto found = kBytes.find(type);
  return found != kBytes.end() ? found->second : 4;
}

// Takes one property's values off the front of `body`. False if they are not all there.
bool TakePlyProperty(const PlyElement::Property& property, std::string_view format,
                     std::string_view& body) {
  std::uint64_t values = 1;
  if (format == "ascii") {
    if (property.count_bytes > 0) {
      const std::string_view word = TakeWord(body);
      if (word.empty()) return false;
      values = CountOf(word);
    }
    while (values > 0 && !TakeWord(body).empty()) --values;
    return values == 0;
  }
  if (body.size() < property.count_bytes) return false;
  if (property.count_bytes > 0)
    values = IntegerAt(body, 0, property.count_bytes, format == "binary_big_endian");
  body.remove_prefix(property.count_bytes);
  if (values > body.size() / property.value_bytes) return false;
  body.remove_prefix(values * property.value_bytes);
  return true;
}

absl::Status CheckPly(std::string_view content) {
  if (LowerCase(TakeLine(content)) != "ply") return WrongType("PLY");
  std::string_view format;
  std::vector<PlyElement> elements;
  for (std::string_view keyword; keyword != "end_header";) {
    if (content.empty()) return Truncated("it ends in its header");
    std::string_view line = TakeLine(content);
    keyword = TakeWord(line);
    const std::string_view first = TakeWord(line);
    const std::string_view second = TakeWord(line);
    if (keyword == "format") format = first;
    if (keyword == "element") elements.push_back({CountOf(second), {}});
    if (keyword == "property" && !elements.empty()) {
      const bool list = first == "list";
      elements.back().properties.push_back(
          {list ? PlyTypeBytes(second) : 0, PlyTypeBytes(list ? TakeWord(line) : first)});
    }
  }
  for (const PlyElement& element : elements) {
    for (std::uint64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
      for (const PlyElement::Property& property : element.properties) {
        if (!TakePlyProperty(property, format, content))
          return Truncated("it has less data than its header says");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckComplete(std::string_view extension, std::string_view content,
                           std::vector<std::string>& notes) {
  if (content.empty()) return Error(reason::kBadFile, "the file is empty");
  if (extension == "obj") return CheckObj(content, notes);
  if (extension == "glb") return CheckGlb(content);
  if (extension == "fbx") return CheckFbx(content);
  if (extension == "stl") return CheckStl(content);
  if (extension == "ply") return CheckPly(content);
  if (extension == "ac" || extension == "acc" || extension == "ac3d")
    return CheckAc3d(content, extension != "acc");
  // A cut JSON or XML document does not parse, and Assimp checks a buffer's length.
  if (extension == "gltf")
    return Trim(content).starts_with('{') ? absl::OkStatus() : WrongType("glTF");
  if (extension == "dae")
    return content.find("<COLLADA") != kNotFound ? absl::OkStatus() : WrongType("COLLADA");
  return Error(
      reason::kBadFile,
      "its extension is {}; a mesh must be .obj, .gltf, .glb, .fbx, .dae, .ply, .stl, .ac or .acc",
      Quote(extension));
}

}  // namespace trackd
