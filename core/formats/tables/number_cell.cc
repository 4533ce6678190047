#include "core/formats/tables/number_cell.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "core/base/text.h"

namespace trackd {
namespace {

size_t LeadingDigits(std::string_view text) {
  return std::ranges::find_if_not(text, [](char c) { return absl::ascii_isdigit(c); }) -
         text.begin();
}

// The thousands separator that `text` starts with, or nothing.
std::string_view LeadingGroupMark(std::string_view text, char decimal_mark) {
  // The last four are a no-break space, a narrow one, a thin space and a typeset apostrophe.
  constexpr std::array<std::string_view, 8> kMarks = {
      ",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xE2\x80\x99"};
  for (const std::string_view mark : kMarks) {
    if (mark[0] != decimal_mark && text.starts_with(mark)) return mark;
  }
  return {};
}

}  // namespace

std::optional<double> ParseCell(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> plain = ParseNumber(cell)) return plain;
  }
  std::string plain;
  for (const std::string_view sign : {"-", "+", "\xE2\x88\x92"}) {
    if (!plain.empty() || !cell.starts_with(sign)) continue;
    plain = sign == "+" ? "+" : "-";
    cell.remove_prefix(sign.size());
  }
  const size_t lead = LeadingDigits(cell);
  const bool may_group = lead >= 1 && lead <= 3 && cell[0] != '0';
  plain += cell.substr(0, lead);
  cell.remove_prefix(lead);
  const std::string_view group_mark = may_group ? LeadingGroupMark(cell, decimal_mark) : "";
  while (!group_mark.empty() && cell.starts_with(group_mark)) {
    cell.remove_prefix(group_mark.size());
    if (LeadingDigits(cell) != 3) return std::nullopt;
    plain += cell.substr(0, 3);
    cell.remove_prefix(3);
  }
  if (cell.find(decimal_mark == '.' ? ',' : '.') != std::string_view::npos) return std::nullopt;
  return ParseDecimal(plain.append(cell));
}

bool IsNumberCell(std::string_view cell) { return ParseCell(cell, '.') || ParseCell(cell, ','); }

char DecimalMarkOf(std::string_view cell) {
  const bool with_point = ParseCell(cell, '.').has_value();
  const bool with_comma = ParseCell(cell, ',').has_value();
  return with_point == with_comma ? '\0' : with_point ? '.' : ',';
}

size_t DecimalsOf(std::string_view cell) {
  const size_t mark = cell.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : LeadingDigits(cell.substr(mark + 1));
}

}  // namespace trackd
