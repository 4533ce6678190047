#include "core/base/unicode.h"

#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <cstdint>
#include <utility>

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

}  // namespace trackd
