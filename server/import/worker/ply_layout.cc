#include "server/import/worker/ply_layout.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>
#include "core/base/text.h"
#include "server/import/worker/scanning.h"

namespace trackd {
namespace {

size_t PlyTypeBytes(std::string_view type) {
  static const std::map<std::string_view, size_t> kBytes = {
      {"char", 1},   {"uchar", 1}, {"int8", 1},   {"uint8", 1},  {"short", 2},
      {"ushort", 2}, {"int16", 2}, {"uint16", 2}, {"double", 8}, {"float64", 8}};
  const auto found = kBytes.find(type);
  return found != kBytes.end() ? found->second : 4;
}

bool IsUsedPlyElement(std::string_view name) {
  return name == "vertex" || name == "face" || name == "tristrips" || name == "material";
}

// Takes one property's values off the front of `body`. False if they are not all there.
bool TakePlyProperty(const PlyProperty& property, PlyLayout::Encoding encoding,
                     std::string_view& body) {
  std::uint64_t values = 1;
  if (encoding == PlyLayout::Encoding::kText) {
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
    values = IntegerAt(body, 0, property.count_bytes, encoding == PlyLayout::Encoding::kBigEndian);
  body.remove_prefix(property.count_bytes);
  if (values > body.size() / property.value_bytes) return false;
  body.remove_prefix(values * property.value_bytes);
  return true;
}

// Takes all of one element's data off `body`, which is the end of `content`. As WalkPly().
bool TakePlyElement(const PlyLayout::Element& element, PlyLayout::Encoding encoding,
                    std::string_view content, std::string_view& body,
                    absl::FunctionRef<void(const PlyProperty&, size_t)> visit) {
  for (std::uint64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
    for (const PlyProperty& property : element.properties) {
      const size_t offset = content.size() - body.size();
      if (!TakePlyProperty(property, encoding, body)) return false;
      visit(property, offset);
    }
  }
  return true;
}

// Assimp takes a comment or an empty line for the end of an element's properties, and does not step
// over the data of an element that it does not know. So those are left out.
std::string PlainPlyHeader(std::string_view header, bool binary) {
  std::string plain = "ply\n";
  for (bool used = false; !header.empty();) {
    const std::vector<std::string_view> words = WordsOf(TakeLine(header));
    if (words.size() < 2) continue;
    if (words[0] == "element") used = IsUsedPlyElement(words[1]);
    if (words[0] == "format" || (used && (words[0] == "element" || words[0] == "property")))
      plain += fmt::format("{}\n", fmt::join(words, " "));
    // It takes a first byte of 0x0A for part of the header, so a harmless byte comes first.
    if (binary && words[0] == "format") plain += "element edge 1\nproperty uchar unused\n";
  }
  return plain + (binary ? "end_header\nx" : "end_header\n");
}

}  // namespace

absl::StatusOr<PlyLayout> ReadPlyLayout(std::string_view content) {
  std::string_view rest = content;
  if (LowerCase(TakeLine(rest)) != "ply") return WrongType("PLY");
  PlyLayout layout;
  for (std::string_view keyword; keyword != "end_header";) {
    if (rest.empty()) return Truncated("it ends in its header");
    std::string_view line = TakeLine(rest);
    keyword = TakeWord(line);
    const std::string_view first = TakeWord(line);
    const std::string_view second = TakeWord(line);
    if (keyword == "format" && first != "ascii") {
      layout.encoding = first == "binary_big_endian" ? PlyLayout::Encoding::kBigEndian
                                                     : PlyLayout::Encoding::kLittleEndian;
    }
    if (keyword == "element")
      layout.elements.push_back({IsUsedPlyElement(first), CountOf(second), {}});
    if (keyword == "property" && !layout.elements.empty()) {
      const bool list = first == "list";
      layout.elements.back().properties.push_back(
          {list ? PlyTypeBytes(second) : 0, PlyTypeBytes(list ? TakeWord(line) : first)});
    }
  }
  layout.body_offset = content.size() - rest.size();
  return layout;
}

bool WalkPly(const PlyLayout& layout, std::string_view content,
             absl::FunctionRef<void(const PlyProperty&, size_t)> visit) {
  std::string_view body = content.substr(layout.body_offset);
  return std::ranges::all_of(layout.elements, [&](const PlyLayout::Element& element) {
    return TakePlyElement(element, layout.encoding, content, body, visit);
  });
}

std::string PlainPly(const PlyLayout& layout, std::string_view content) {
  const bool binary = layout.encoding != PlyLayout::Encoding::kText;
  std::string plain = PlainPlyHeader(content.substr(0, layout.body_offset), binary);
  std::string_view body = content.substr(layout.body_offset);
  plain.reserve(plain.size() + body.size() + 1);
  const auto append = [&](std::string_view data) {
    if (binary) plain += data;
    while (!binary && !data.empty()) {
      if (const std::string_view line = TakeLine(data); !line.empty()) plain.append(line) += '\n';
    }
  };
  if (std::ranges::all_of(layout.elements, &PlyLayout::Element::used)) {
    append(body);
    return plain;
  }
  for (const PlyLayout::Element& element : layout.elements) {
    const std::string_view start = body;
    TakePlyElement(element, layout.encoding, content, body, [](const PlyProperty&, size_t) {});
    if (element.used) append(start.substr(0, start.size() - body.size()));
  }
  return plain;
}

}  // namespace trackd
