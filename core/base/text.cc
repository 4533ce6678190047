#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include <unicode/utf8.h>
#include "absl/strings/ascii.h"
#include "core/base/string_views.h"
#include "core/base/unicode.h"

namespace trackd {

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
  std::string text(std::min(2 * bytes.size(), max_bytes), '\0');
  size_t size = 0;
  for (size_t at = 0, next = 0; at < bytes.size(); at = next) {
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): that is inside ICU's macro.
    U8_NEXT(bytes, next, bytes.size(), character);
    if (character < 0) {  // A Latin-1 byte is its own code point.
      character = static_cast<std::uint8_t>(bytes[at]);
      next = at + 1;
    }
    if (size + U8_LENGTH(character) > text.size()) break;
    U8_APPEND_UNSAFE(text, size, character);
  }
  text.resize(size);
  return text;
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxBytes = 100;
  std::string shown = ToUtf8(text, kMaxBytes);
  std::replace_if(shown.begin(), shown.end(), [](char c) { return absl::ascii_iscntrl(c); }, '?');
  return '"' + shown + (text.size() > kMaxBytes ? "...\"" : "\"");
}

std::string DecodeTextFile(std::string_view bytes) {
  std::string decoded;
  if (const char* encoding = MarkedEncoding(bytes))
    bytes = decoded = TranscodeToUtf8(bytes, encoding);
  constexpr std::string_view kMark =
      "\uFEFF";  // A tool that took the first for text adds a second.
  while (bytes.starts_with(kMark)) bytes.remove_prefix(kMark.size());
  if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // The end-of-file mark of DOS.
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r') {
      text += bytes[i];
    } else if (i + 1 == bytes.size() || bytes[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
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
