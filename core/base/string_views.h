// Passes text to and from Abseil's string functions. In Debian 12's Abseil, absl::string_view is a
// type of its own that does not convert to or from std::string_view.
#pragma once

#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"

namespace trackd {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

// The first character that is not white space, or '\0' if there is none. It tells JSON from XML.
inline char FirstCharacter(std::string_view text) {
  const absl::string_view rest = absl::StripLeadingAsciiWhitespace(ToAbsl(text));
  return rest.empty() ? '\0' : rest.front();
}

}  // namespace trackd
