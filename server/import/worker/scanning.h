// Steps through a model file's lines, words and numbers, and tells the binary form of a format from
// its text form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"

namespace trackd {

// An unsigned integer of up to 8 bytes, all of which must be there.
inline std::uint64_t IntegerAt(std::string_view bytes, size_t offset, size_t size,
                               bool big_endian = false) {
  std::uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value =
        (value << 8) | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return value;
}

// Takes the next line off `text`, and returns it without the space around it.
inline std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return ToStd(absl::StripAsciiWhitespace(ToAbsl(line)));
}

// Empty at the end of `text`.
inline std::string_view TakeWord(std::string_view& text) {
  while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
  size_t length = 0;
  while (length < text.size() && !absl::ascii_isspace(text[length])) ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

// Zero for anything that is not a count.
inline std::uint64_t CountOf(std::string_view word) {
  const double value = ParseNumber(word).value_or(0);
  return value >= 0 && value < 1e18 ? static_cast<std::uint64_t>(value) : 0;
}

inline constexpr size_t kStlHeaderBytes = 84;
inline constexpr size_t kStlTriangleBytes = 50;

inline std::uint64_t DeclaredStlTriangles(std::string_view content) {
  return content.size() >= kStlHeaderBytes ? IntegerAt(content, kStlHeaderBytes - 4, 4) : 0;
}

inline bool IsBinaryStl(std::string_view content) {
  return content.size() == kStlHeaderBytes + kStlTriangleBytes * DeclaredStlTriangles(content);
}

inline constexpr size_t kFbxFirstRecord = 27;

inline bool IsBinaryFbx(std::string_view content) {
  return content.starts_with("Kaydara FBX Binary");
}

// The size of a binary FBX's offsets and counts. `content` must reach its first record.
inline size_t FbxWordBytes(std::string_view content) {
  constexpr std::uint64_t kWideVersion = 7500;
  return IntegerAt(content, kFbxFirstRecord - 4, 4) >= kWideVersion ? 8 : 4;
}

inline absl::Status Truncated(std::string_view sign) {
  return Error(reason::kBadFile, "it is truncated: {}; export or copy it again", sign);
}

inline absl::Status WrongType(std::string_view format) {
  return Error(reason::kBadFile,
               "its name says {}, but its content is something else; give it the right extension, "
               "or if it is UTF-16 text with no byte-order mark, save it as UTF-8",
               format);
}

}  // namespace trackd
