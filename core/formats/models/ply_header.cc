#include "core/formats/models/ply_header.h"

#include <span>

#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/reading.h"

namespace trackd {
namespace {

template <typename Number>
PlyType PlyTypeOf(std::string_view name) {
  return {std::string(name), sizeof(Number),
          [](std::string_view bytes) { return static_cast<double>(NumberAt<Number>(bytes, 0)); }};
}

PlyType PlyTypeNamed(std::string_view name) {
  if (name == "char" || name == "int8") return PlyTypeOf<std::int8_t>(name);
  if (name == "uchar" || name == "uint8") return PlyTypeOf<std::uint8_t>(name);
  if (name == "short" || name == "int16") return PlyTypeOf<std::int16_t>(name);
  if (name == "ushort" || name == "uint16") return PlyTypeOf<std::uint16_t>(name);
  if (name == "int" || name == "int32") return PlyTypeOf<std::int32_t>(name);
  if (name == "uint" || name == "uint32") return PlyTypeOf<std::uint32_t>(name);
  if (name == "float" || name == "float32") return PlyTypeOf<float>(name);
  if (name == "double" || name == "float64") return PlyTypeOf<double>(name);
  return {std::string(name)};
}

// False if the line is faulty. One with another keyword, such as a comment, is passed over.
bool AddPlyHeaderLine(std::span<const std::string_view> words, PlyHeader& header) {
  if (words[0] == "format" && words.size() > 1) {
    header.format = words[1];
    return !header.is_binary() || header.is_big_endian() || words[1] == "binary_little_endian";
  }
  if (words[0] == "element") {
    const double count = words.size() >= 3 ? ParseNumber(words[2]).value_or(-1) : -1;
    if (!(count >= 0 && count < 1e12)) return false;
    header.elements.push_back({std::string(words[1]), static_cast<std::uint64_t>(count)});
  }
  if (words[0] != "property") return true;
  const bool list = words.size() > 1 && words[1] == "list";
  const size_t name_at = list ? 4 : 2;
  if (header.elements.empty() || words.size() <= name_at) return false;
  PlyProperty& property = header.elements.back().properties.emplace_back();
  property.name = words[name_at];
  property.value = PlyTypeNamed(words[name_at - 1]);
  if (list) property.count = PlyTypeNamed(words[2]);
  return !header.is_binary() || (property.value.bytes > 0 && (!list || property.count->bytes > 0));
}

}  // namespace

bool LooksLikePly(std::string_view content) {
  const std::vector<std::string_view> words = WordsOf(content.substr(0, 256));
  return !words.empty() && LowerCase(words[0]) == "ply";
}

absl::StatusOr<PlyHeader> ReadPlyHeader(std::string_view content) {
  constexpr size_t kMaxLines = 1 << 16;
  PlyHeader header;
  while (header.bytes < content.size() && header.lines++ < kMaxLines) {
    const std::string_view rest = content.substr(header.bytes);
    const std::string_view whole_line = rest.substr(0, rest.find('\n'));
    header.bytes += std::min(rest.size(), whole_line.size() + 1);
    const std::string line = LowerCase(whole_line.substr(0, 256));
    const std::vector<std::string_view> words = WordsOf(line);
    if (words.empty()) continue;
    if (words[0] == "end_header") return header;
    // The format decides which types are allowed, so it cannot follow them.
    const bool misplaced = words[0] == "format" && !header.elements.empty();
    if ((misplaced || !AddPlyHeaderLine(words, header)) && header.bytes < content.size())
      return BadFile("line {}: {} is not a line of a PLY header", header.lines, Quote(line));
  }
  return BadFile("its header has no end_header; it may be truncated");
}

bool IsBinaryPly(std::string_view content) {
  const absl::StatusOr<PlyHeader> header = ReadPlyHeader(content);
  return header.ok() && header->is_binary();
}

}  // namespace trackd
