#include "core/base/unicode.h"

#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <cstdint>
#include <utility>

#include "core/base/text.h"

namespace trackd {
namespace {

// ICU counts in 32 bits.
std::int32_t IcuLength(std::string_view text) {
  return std::in_range<std::int32_t>(text.size()) ? static_cast<std::int32_t>(text.size()) : 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): each call is given its length.
const char* MarkedEncoding(std::string_view bytes) {
  UErrorCode error = U_ZERO_ERROR;
  return ucnv_detectUnicodeSignature(bytes.data(), IcuLength(bytes.substr(0, 8)), nullptr, &error);
}

std::string TranscodeToUtf8(std::string_view bytes, const char* encoding) {
  std::string text;
  icu::UnicodeString(bytes.data(), IcuLength(bytes), encoding).toUTF8String(text);
  return text;
}

std::string ComposeAccents(std::string_view utf8) {
  std::string text;
  icu::StringByteSink<std::string> sink(&text);
  UErrorCode error = U_ZERO_ERROR;
  // The data of this form is compiled into the library, so it is always there.
  icu::Normalizer2::getNFCInstance(error)->normalizeUTF8(
      0, icu::StringPiece(utf8.data(), IcuLength(utf8)), sink, nullptr, error);
  return text;
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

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

}  // namespace trackd
