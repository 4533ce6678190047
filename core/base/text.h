// Reads the text of users' files and requests: its encoding, numbers and names. It also makes that
// text safe to show in a message. To trim, split or join, use Abseil: see string_views.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trackd {

std::string LowerCase(std::string_view text);                  // Of ASCII letters only.
std::vector<std::string_view> WordsOf(std::string_view text);  // Between any white space.

// A decimal number that fills `text` but for white space round it, whatever the locale. "nan" and
// "inf" are numbers.
std::optional<double> ParseNumber(std::string_view text);

// The same, or with a decimal comma or a typeset minus sign.
std::optional<double> ParseDecimal(std::string_view text);

// Whether `name` is safe in a header, a path or a list.
bool IsPlainName(std::string_view name);
inline constexpr const char* kPlainNameRule = "1 to 64 letters, digits, '_', '-' or '.'";

// What follows the last dot of a file's name, in lower case.
std::string ExtensionOf(std::string_view file_name);

// `uri` with each %XX replaced by its byte.
std::string DecodeUri(std::string_view uri);

// Whether `glob` covers all of `text`, ignoring ASCII case. `*` is any run and `?` any one byte.
bool GlobMatches(std::string_view glob, std::string_view text);

// `bytes` with whatever is not UTF-8 read as Latin-1, cut on a character boundary to `max_bytes`.
std::string ToUtf8(std::string_view bytes, size_t max_bytes = std::string::npos);

// `text` as UTF-8 with a question mark for each character that XML does not allow, and each line
// end.
std::string Printable(std::string_view text);

// `text` in quotes, short and printable enough for an error message.
std::string Quote(std::string_view text);

// A text file as 8-bit text with "\n" line ends. A file that starts with a byte-order mark becomes
// UTF-8 without the mark. Any other keeps its bytes, so pass its names through ToUtf8().
std::string DecodeTextFile(std::string_view bytes);

}  // namespace trackd
