// What the heading of a table's column says: which quantity, and in which unit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trackd {

struct Heading {
  // "w_tr_right_m" and "Width right (m)" both mean "right" in "m", and "PositionX" means "x".
  static Heading Parse(std::string_view text);

  bool HasWord(std::string_view word) const;

  std::string text;     // As the file has it.
  std::string meaning;  // Its words in lower case, without the unit and filler such as "position".
  std::string unit;     // In lower case, without punctuation: "km/h" is "kmh". Empty if none.
};

// The unit that a cell such as "[km/h]" consists of. Empty for a dash, and unset for other words.
std::optional<std::string> UnitOfCell(std::string_view cell);

// Each takes a Heading::unit, and is unset if that is no unit of the quantity.
std::optional<double> MetresPer(std::string_view unit);
std::optional<double> MetresASecondPer(std::string_view unit);
std::optional<double> MetresASecondSquaredPer(std::string_view unit);
std::optional<double> SecondsPer(std::string_view unit);
std::optional<double> RadiansPer(std::string_view unit);
std::optional<double> RadiansASecondPer(std::string_view unit);

}  // namespace trackd
