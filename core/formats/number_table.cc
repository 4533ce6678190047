#include "core/formats/number_table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "core/errors/errors.h"
#include "core/text/text.h"

namespace trackd {
namespace {

constexpr size_t kMaxColumns = 64;
constexpr size_t kMaxHeadings = 64;
constexpr std::string_view kSeparators = "\t;|, ";

std::string_view Unquoted(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  while (true) {
    cell = Trim(cell);
    if (cell.starts_with(kNoBreakSpace)) {
      cell.remove_prefix(kNoBreakSpace.size());
    } else if (cell.ends_with(kNoBreakSpace)) {
      cell.remove_suffix(kNoBreakSpace.size());
    } else if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = cell.substr(1, cell.size() - 2);
    } else {
      return cell;
    }
  }
}

// A spreadsheet's error values start with '#' too, but they are bad cells.
bool IsComment(std::string_view text) {
  constexpr std::array<std::string_view, 7> kErrors = {"#REF!",  "#DIV/0!", "#N/A",  "#VALUE!",
                                                       "#NAME?", "#NUM!",   "#NULL!"};
  return text.starts_with('#') &&
         std::none_of(kErrors.begin(), kErrors.end(),
                      [&](std::string_view error) { return text.starts_with(error); });
}

// The first kMaxColumns cells of a line, less the empty ones at its end.
std::vector<std::string_view> SplitCells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  size_t start = 0;
  for (size_t i = 0; i <= line.size() && cells.size() < kMaxColumns; ++i) {
    if (i < line.size() && line[i] == '"') quoted = !quoted;
    if (i < line.size() && (quoted || line[i] != separator)) continue;
    const std::string_view cell = Unquoted(line.substr(start, i - start));
    if (separator != ' ' || !cell.empty()) cells.push_back(cell);
    start = i + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// The separator that makes `line` a row of numbers: at least two, and at least half of its cells.
std::optional<char> SeparatorOfRow(std::string_view line) {
  for (const char separator : kSeparators) {
    const std::vector<std::string_view> cells = SplitCells(line, separator);
    size_t numbers = 0;
    size_t words = 0;
    for (const std::string_view cell : cells) {
      if (!cell.empty()) ++(ParseDecimal(cell) ? numbers : words);
    }
    // A title is words with spaces between them too, and may hold a year or two.
    if (numbers >= 2 && words <= (separator == ' ' ? 0 : numbers)) return separator;
  }
  return std::nullopt;
}

// Whether a line above the first row of numbers is shaped like that row and has a number too. It is
// then a damaged row, which must not pass for a title.
bool IsDamagedRow(std::string_view line, char separator, size_t columns) {
  const std::vector<std::string_view> cells = SplitCells(line, separator);
  return separator != ' ' && cells.size() == columns && !IsComment(cells[0]) &&
         std::any_of(cells.begin(), cells.end(),
                     [](std::string_view cell) { return ParseDecimal(cell).has_value(); });
}

std::vector<std::string> HeadingCells(std::string_view line, char row_separator) {
  // A header in a comment often keeps its own separator when the rows get another.
  const size_t own = line.find_first_of(kSeparators.substr(0, kSeparators.size() - 1));
  const bool differs = own != std::string_view::npos &&
                       (row_separator == ' ' || line.find(row_separator) == std::string_view::npos);
  std::vector<std::string> names;
  for (std::string_view cell : SplitCells(line, differs ? line[own] : row_separator)) {
    if (names.empty()) {
      if (cell == "#" && row_separator == ' ') continue;
      cell.remove_prefix(std::min(cell.find_first_not_of("# "), cell.size()));
    }
    names.push_back(LowerCase(Unquoted(cell)));
  }
  return names;
}

}  // namespace

std::string MeaningOfHeading(std::string heading) {
  constexpr std::array<std::string_view, 14> kFiller = {
      "",      "m",   "cm",  "w",        "width",  "tr",     "track",
      "total", "ref", "pos", "position", "center", "centre", "coord"};
  std::replace_if(
      heading.begin(), heading.end(), [](char c) { return !absl::ascii_isalnum(c); }, ' ');
  std::vector<std::string> words;
  bool width = false;
  for (const std::string_view word : Split(heading, ' ')) {
    width = width || word == "w" || word == "width";
    if (std::find(kFiller.begin(), kFiller.end(), word) == kFiller.end()) words.emplace_back(word);
  }
  return words.empty() && width ? "width" : Join(words, " ");
}

absl::StatusOr<NumberTable> NumberTable::Parse(std::string_view text, size_t max_rows) {
  NumberTable table;
  std::vector<std::string_view> above;
  size_t last_above = 0;
  std::optional<char> separator;
  for (size_t line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const size_t start = line.find_first_not_of(" \t;,|\"");
    if (start == std::string_view::npos) continue;
    const bool comment = IsComment(line.substr(start));
    if (!separator && !comment) separator = SeparatorOfRow(line);
    if (!separator) {
      if (above.size() == kMaxHeadings) above.erase(above.begin());
      above.push_back(line);
      last_above = line_number;
    }
    if (!separator || comment) continue;
    if (table.rows_.size() == max_rows) {
      return Error(reason::kLimitExceeded, "it has over {} rows, the most that a track may have",
                   max_rows);
    }
    const std::vector<std::string_view> cells = SplitCells(line, *separator);
    table.rows_.push_back({line_number, table.cells_.size(), cells.size()});
    table.cells_.insert(table.cells_.end(), cells.begin(), cells.end());
  }
  if (!separator) return Error(reason::kBadFile, "it has no rows of numbers");
  if (!above.empty() && IsDamagedRow(above.back(), *separator, table.Columns(0))) {
    return Error(reason::kBadFile, "line {}: {} is neither a header nor a row of numbers",
                 last_above, Quote(above.back()));
  }
  std::reverse(above.begin(), above.end());
  for (const std::string_view line : above)
    table.headings_.push_back(HeadingCells(line, *separator));
  return table;
}

absl::StatusOr<double> NumberTable::Number(size_t row, size_t column, std::string_view name) const {
  const std::string_view cell = column < Columns(row) ? cells_[rows_[row].first + column] : "";
  const std::optional<double> value = ParseDecimal(cell);
  if (value && std::isfinite(*value)) return *value;
  return Error(reason::kBadFile, "line {}: {} (column {}) is {}; it must be a finite number",
               LineNumber(row), name, column + 1, cell.empty() ? "missing" : Quote(cell));
}

std::vector<size_t> NumberTable::FilledColumns() const {
  std::vector<size_t> filled;
  for (size_t column = 0; column < Columns(0); ++column) {
    const auto fills = [&](const Row& row) {
      return column < row.size && !cells_[row.first + column].empty();
    };
    if (std::any_of(rows_.begin(), rows_.end(), fills)) filled.push_back(column);
  }
  return filled;
}

}  // namespace trackd
