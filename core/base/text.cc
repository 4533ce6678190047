#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "core/base/string_views.h"

namespace trackd {
namespace {

// The length of the character that `bytes` start with, or 0 if that is not UTF-8. It is written out
// here because libtrackd is built without ICU.
size_t Utf8Length(std::string_view bytes) {
  const auto first = static_cast<std::uint8_t>(bytes[0]);
  if (first < 0x80) return 1;
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  std::uint32_t point = first & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    point = (point << 6) | (byte & 0x3F);
  }
  constexpr std::array<std::uint32_t, 5> kLeastPoints = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  return point >= kLeastPoints[length] && point <= 0x10FFFF && !surrogate ? length : 0;
}

}  // namespace

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  absl::AsciiStrToLower(&lower);
  return lower;
}

std::optional<double> ParseNumber(std::string_view text) {
  text = ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && name.size() <= 64 && std::all_of(name.begin(), name.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  });
}

std::string ExtensionOf(std::string_view file_name) {
  const size_t dot = file_name.find_last_of("./\\");
  if (dot == std::string_view::npos || file_name[dot] != '.') return "";
  return LowerCase(file_name.substr(dot + 1));
}

std::string DecodeUri(std::string_view uri) {
  std::string text;
  for (size_t i = 0; i < uri.size(); ++i) {
    auto byte = static_cast<uint8_t>(uri[i]);
    if (byte == '%' && i + 2 < uri.size() && absl::ascii_isxdigit(uri[i + 1]) &&
        absl::ascii_isxdigit(uri[i + 2])) {
      std::from_chars(&uri[i + 1], &uri[i + 1] + 2, byte, 16);
      i += 2;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

bool GlobMatches(std::string_view glob, std::string_view text) {
  size_t g = 0;
  size_t t = 0;
  size_t after_star = 0;  // Zero until a star is passed.
  size_t star_reach = 0;
  while (t < text.size()) {
    if (g < glob.size() && glob[g] == '*') {
      after_star = ++g;
      star_reach = t;
    } else if (g < glob.size() &&
               (glob[g] == '?' || absl::ascii_tolower(glob[g]) == absl::ascii_tolower(text[t]))) {
      ++g;
      ++t;
    } else if (after_star > 0) {
      g = after_star;
      t = ++star_reach;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', g) == std::string_view::npos;
}

std::string ToUtf8(std::string_view bytes, size_t max_bytes) {
  std::string text;
  text.reserve(std::min(bytes.size(), max_bytes));
  while (!bytes.empty()) {
    const size_t length = Utf8Length(bytes);
    if (text.size() + (length > 0 ? length : 2) > max_bytes) break;
    if (length > 0) {
      text += bytes.substr(0, length);
    } else {  // A Latin-1 byte is its own code point.
      const auto byte = static_cast<std::uint8_t>(bytes[0]);
      text += {static_cast<char>(0xC0 | (byte >> 6)), static_cast<char>(0x80 | (byte & 0x3F))};
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxBytes = 100;
  std::string shown = ToUtf8(text, kMaxBytes);
  std::replace_if(shown.begin(), shown.end(), [](char c) { return absl::ascii_iscntrl(c); }, '?');
  return '"' + shown + (text.size() > kMaxBytes ? "...\"" : "\"");
}

std::optional<double> ParseDecimal(std::string_view text) {
  if (const std::optional<double> plain = ParseNumber(text)) return plain;
  constexpr std::string_view kMinusSign = "\xE2\x88\x92";
  std::string plainer(text);
  if (plainer.starts_with(kMinusSign)) plainer.replace(0, kMinusSign.size(), "-");
  std::replace(plainer.begin(), plainer.end(), ',', '.');
  return ParseNumber(plainer);
}

std::vector<std::string_view> WordsOf(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<std::string_view> words;
  for (size_t at = text.find_first_not_of(kSpace); at != std::string_view::npos;) {
    words.push_back(text.substr(at, text.find_first_of(kSpace, at) - at));
    at = text.find_first_not_of(kSpace, at + words.back().size());
  }
  return words;
}

std::string Printable(std::string_view text) {
  std::string safe = ToUtf8(text);
  std::replace_if(safe.begin(), safe.end(), [](unsigned char c) { return c < ' '; }, '?');
  for (const std::string_view other : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (size_t at = safe.find(other); at != std::string::npos; at = safe.find(other, at))
      safe.replace(at, other.size(), "?");
  }
  return safe;
}

}  // namespace trackd
