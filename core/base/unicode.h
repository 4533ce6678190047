// What ICU does for trackd: it turns text of other encodings into UTF-8, and composes accents.
// To read a user's text file, call DecodeTextFile() in text.h.
#pragma once

#include <string>
#include <string_view>

namespace trackd {

// ICU's name for the encoding whose byte-order mark starts `bytes`, such as "UTF-16LE". Null if
// there is no mark.
const char* MarkedEncoding(std::string_view bytes);

// `bytes` as UTF-8, from an encoding that ICU knows by that name. A byte-order mark stays, as
// U+FEFF, and damaged characters become U+FFFD. The input must be under 2 GiB, or the result is
// empty.
std::string TranscodeToUtf8(std::string_view bytes, const char* encoding);

// `utf8` in Unicode's normal form C, where an accented letter is one character and not a letter
// followed by an accent. Two spellings of a name that look alike then compare equal.
std::string ComposeAccents(std::string_view utf8);

}  // namespace trackd
