// The ways in which a table's cell may spell a number: with a decimal point or a decimal comma, and
// with points, commas, spaces or apostrophes between its thousands.
#pragma once

#include <optional>
#include <string_view>

namespace trackd {

// The number in `cell`, given that `decimal_mark` ('.' or ',') is the decimal mark. Thousands
// separators must stand between groups of three digits. "nan" and "inf" are numbers.
std::optional<double> ParseCell(std::string_view cell, char decimal_mark);

// Whether `cell` is a number with either decimal mark.
bool IsNumberCell(std::string_view cell);

// The decimal mark with which alone `cell` is a number. Zero for "12", which needs none, for
// "1,047", which may have either, and for what is no number.
char DecimalMarkOf(std::string_view cell);

// How many digits follow the last point or comma of `cell`.
size_t DecimalsOf(std::string_view cell);

}  // namespace trackd
