#include "core/formats/tables/column_heading.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace trackd {
namespace {

struct UnitSize {
  std::string_view spellings;  // With a space before and after each.
  double size;
};

constexpr std::array<UnitSize, 9> kLengthUnits = {
    {{" m meter meters metre metres ", 1},
     {" cm centimeter centimeters centimetre centimetres ", 0.01},
     {" mm millimeter millimeters millimetre millimetres ", 0.001},
     {" km kilometer kilometers kilometre kilometres ", 1000},
     {" ft foot feet ", 0.3048},
     {" ftus usft ", 1200.0 / 3937},
     {" in inch inches ", 0.0254},
     {" yd yds yard yards ", 0.9144},
     {" mi mile miles ", 1609.344}}};
constexpr std::array<UnitSize, 3> kSpeedUnits = {
    {{" mps ms msec mpers meterspersecond metrespersecond ", 1},
     {" kmh kph kmph kmhr kmperh kilometersperhour kilometresperhour ", 1 / 3.6},
     {" mph mih milesperhour ", 0.44704}}};
constexpr std::array<UnitSize, 3> kAccelerationUnits = {
    {{" mps2 ms2 msec2 mpers2 mss mpss ", 1}, {" g ", 9.81}, {" fts2 ftps2 fps2 ", 0.3048}}};
constexpr std::array<UnitSize, 6> kTimeUnits = {{{" s sec secs second seconds ", 1},
                                                 {" ms msec millis milliseconds ", 1e-3},
                                                 {" us usec microseconds ", 1e-6},
                                                 {" ns nsec nanoseconds ", 1e-9},
                                                 {" min minutes ", 60},
                                                 {" h hr hour hours ", 3600}}};
constexpr std::array<UnitSize, 2> kAngleUnits = {
    {{" rad radian radians ", 1}, {" deg degree degrees ", std::numbers::pi / 180}}};
constexpr std::array<UnitSize, 2> kTurnRateUnits = {
    {{" rps radps rads radsec radpers ", 1},
     {" dps degps degs degsec degpers ", std::numbers::pi / 180}}};

// Known as units so that a column in one is refused, and not taken to have none.
constexpr std::string_view kOtherUnitWords =
    " per percent pct px pixel pixels kn kt kts knot knots fps ftps fts cmps cms mmps mms kmps "
    "s2 sec2 ";

constexpr std::string_view kFillerWords =
    " w width tr track road total ref pos position worldposition location loc point world utm "
    "center centre centerline centreline coord coordinate ";

bool IsListed(std::string_view list, std::string_view word) {
  return !word.empty() && list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

std::optional<double> SizeOfUnit(std::span<const UnitSize> units, std::string_view unit) {
  for (const UnitSize& known : units) {
    if (IsListed(known.spellings, unit)) return known.size;
  }
  return std::nullopt;
}

bool IsUnitWord(std::string_view word) {
  return MetresPer(word) || MetresASecondPer(word) || SecondsPer(word) || RadiansPer(word) ||
         MetresASecondSquaredPer(word) || RadiansASecondPer(word) ||
         IsListed(kOtherUnitWords, word);
}

// Adds `word` in lower case; as two if it is run together, like "posx" or "speedkmh".
void AddHeadingWord(std::string_view spelt, std::vector<std::string>& words) {
  const std::string word = LowerCase(spelt);
  // The square in "m/s^2" belongs to the seconds.
  if (word == "2" && !words.empty() && (words.back() == "s" || words.back() == "sec")) {
    words.back() += word;
    return;
  }
  size_t cut = 0;
  if (word.find_last_of("xyz") + 1 == word.size() &&
      IsListed(kFillerWords, word.substr(0, word.size() - 1)))
    cut = word.size() - 1;
  for (const std::string_view start : {"speed", "velocity", "vel", "v"}) {
    if (word.starts_with(start) && word.size() > start.size() + 1 &&
        IsUnitWord(word.substr(start.size())))
      cut = start.size();
  }
  if (cut > 0) words.push_back(word.substr(0, cut));
  if (!word.empty()) words.push_back(word.substr(cut));
}

std::vector<std::string> HeadingWords(std::string_view text) {
  constexpr size_t kMaxBytes = 256;
  text = text.substr(0, kMaxBytes);
  std::vector<std::string> words;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    const bool is_degree_sign = rest.starts_with("\xC2\xB0");
    const bool is_square = rest.starts_with("\xC2\xB2");
    const bool is_wide_mark = is_degree_sign || is_square || rest.starts_with("\xC2\xA0");
    const bool is_mark =
        is_wide_mark || (absl::ascii_isascii(text[i]) && !absl::ascii_isalnum(text[i]));
    const bool is_new_word =
        i > start && absl::ascii_isupper(text[i]) && absl::ascii_islower(text[i - 1]);
    if (!is_mark && !is_new_word) continue;
    AddHeadingWord(text.substr(start, i - start), words);
    if (is_degree_sign) words.emplace_back("deg");
    if (is_square) AddHeadingWord("2", words);
    if (text[i] == '%') words.emplace_back("percent");
    i += is_wide_mark ? 1 : 0;
    start = is_mark ? i + 1 : i;
  }
  AddHeadingWord(text.substr(start), words);
  return words;
}

}  // namespace

Heading Heading::Parse(std::string_view text) {
  const std::vector<std::string> words = HeadingWords(text);
  // In "s_m", the first word is the quantity although it could be a unit.
  const bool all_units = std::ranges::all_of(words, IsUnitWord);
  Heading heading{.text = std::string(text)};
  std::vector<std::string> meaning;
  bool is_width = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    is_width = is_width || word == "w" || word == "width";
    if (word == "in" && i + 1 < words.size() && IsUnitWord(words[i + 1])) continue;
    if (IsUnitWord(word) && (i > 0 || !all_units)) {
      heading.unit += word;
    } else if (!IsListed(kFillerWords, word)) {
      meaning.push_back(word);
    }
  }
  heading.meaning = absl::StrJoin(meaning, " ");
  if (is_width && meaning.empty()) heading.meaning = "width";
  if (is_width && heading.meaning == "l") heading.meaning = "left";
  if (is_width && heading.meaning == "r") heading.meaning = "right";
  return heading;
}

bool Heading::HasWord(std::string_view word) const { return IsListed(" " + meaning + " ", word); }

std::optional<std::string> UnitOfCell(std::string_view cell) {
  const std::vector<std::string> words = HeadingWords(cell);
  return std::ranges::all_of(words, IsUnitWord) ? std::optional(absl::StrJoin(words, ""))
                                                : std::nullopt;
}

std::optional<double> MetresPer(std::string_view unit) { return SizeOfUnit(kLengthUnits, unit); }
std::optional<double> MetresASecondPer(std::string_view unit) {
  return SizeOfUnit(kSpeedUnits, unit);
}
std::optional<double> MetresASecondSquaredPer(std::string_view unit) {
  return SizeOfUnit(kAccelerationUnits, unit);
}
std::optional<double> RadiansASecondPer(std::string_view unit) {
  return SizeOfUnit(kTurnRateUnits, unit);
}
std::optional<double> SecondsPer(std::string_view unit) { return SizeOfUnit(kTimeUnits, unit); }
std::optional<double> RadiansPer(std::string_view unit) { return SizeOfUnit(kAngleUnits, unit); }

}  // namespace trackd
