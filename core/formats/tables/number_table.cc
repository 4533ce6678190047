#include "core/formats/tables/number_table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/tables/number_cell.h"

namespace trackd {
namespace {

constexpr size_t kMaxTableColumns = 1024;
constexpr size_t kMaxLinesAbove = 64;
constexpr std::string_view kCellSeparators = "\t;|, ";

std::string_view Unquoted(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  while (true) {
    cell = ToStd(absl::StripAsciiWhitespace(ToAbsl(cell)));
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
bool IsTableComment(std::string_view text) {
  constexpr std::array<std::string_view, 7> kErrors = {"#REF!",  "#DIV/0!", "#N/A",  "#VALUE!",
                                                       "#NAME?", "#NUM!",   "#NULL!"};
  return text.starts_with('#') &&
         std::none_of(kErrors.begin(), kErrors.end(),
                      [&](std::string_view error) { return text.starts_with(error); });
}

// The index of the quote that closes the quoted cell which opens at `at`, or else `at`. A quote
// that does not enclose a whole cell, such as a mark for inches, is an ordinary character.
size_t EndOfQuotedCell(std::string_view text, size_t at) {
  constexpr size_t kMaxCellBytes = 4096;
  const auto is_boundary = [](char c) {
    return c == '\n' || kCellSeparators.find(c) != std::string_view::npos;
  };
  if (at > 0 && !is_boundary(text[at - 1])) return at;
  const std::string_view nearby = text.substr(0, at + kMaxCellBytes);
  size_t end = nearby.find('"', at + 1);
  while (end != std::string_view::npos && text.substr(end).starts_with("\"\""))
    end = nearby.find('"', end + 2);
  const bool closes =
      end != std::string_view::npos && (end + 1 == text.size() || is_boundary(text[end + 1]));
  return closes ? end : at;
}

// The first line of `text`, with the lines that a quoted cell of it runs on to.
std::string_view FirstRecord(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.starts_with('#') || line.find('"') == std::string_view::npos) return line;
  size_t end = 0;
  for (; end < text.size() && text[end] != '\n'; ++end) {
    if (text[end] == '"') end = EndOfQuotedCell(text, end);
  }
  return text.substr(0, end);
}

// A spreadsheet that took a whole row for one cell saves it in quotes.
std::string_view WithoutRowQuotes(std::string_view line) {
  const bool is_one_cell = line.starts_with('"') && line.find('"', 1) + 1 == line.size();
  return is_one_cell ? line.substr(1, line.size() - 2) : line;
}

// The separator that makes `line` a row of numbers, or zero. A row has two numbers or more. Its
// other cells are no more than those, unless the line before, `previous`, has as many cells.
char SeparatorOfRow(std::string_view line, std::string_view previous) {
  char found = 0;
  for (const char separator : kCellSeparators) {
    const std::vector<std::string_view> cells = SplitCells(line, separator);
    size_t numbers = 0;
    size_t words = 0;
    for (const std::string_view cell : cells) {
      if (!cell.empty()) ++(IsNumberCell(cell) ? numbers : words);
    }
    if (numbers < 2) continue;
    if (words == 0) return separator;
    // A title is words with spaces between them too, and may hold a year or two.
    const bool is_under_header = SplitCells(previous, separator).size() == cells.size();
    if (found == 0 && (is_under_header || (separator != ' ' && words <= numbers)) &&
        (separator != ' ' || words <= numbers / 2))
      found = separator;
  }
  return found;
}

// Whether a line above the first row of numbers is shaped like that row and has a number too. It is
// then a damaged row, which must not pass for a title.
bool IsDamagedRow(const NumberTable::Line& line, char separator, size_t columns) {
  const std::vector<std::string_view> cells = SplitCells(line.text, separator);
  return separator != ' ' && cells.size() == columns && !line.is_comment &&
         std::ranges::any_of(cells, IsNumberCell);
}

// What some cells show of their decimal mark.
struct MarkEvidence {
  bool point = false;         // A cell is a number only with a decimal point.
  bool comma = false;         // Or only with a decimal comma.
  bool has_comma = false;     // A number has a comma, for whatever purpose.
  bool has_hundreds = false;  // A cell is like "950", beside which "1.047" may be 1047.

  void Add(std::string_view cell) {
    if (cell.find_first_of(".,") == std::string_view::npos) {
      const double size = std::abs(ParseNumber(cell).value_or(0));
      has_hundreds = has_hundreds || (size >= 100 && size < 1000);
      return;
    }
    const char mark = DecimalMarkOf(cell);
    point = point || mark == '.';
    comma = comma || mark == ',';
    has_comma = has_comma || (cell.find(',') != std::string_view::npos && IsNumberCell(cell));
  }

  char Mark() const { return point == comma ? '\0' : point ? '.' : ','; }
};

}  // namespace

std::vector<std::string_view> SplitCells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  size_t start = 0;
  for (size_t i = 0; i <= line.size() && cells.size() <= kMaxTableColumns; ++i) {
    if (i < line.size() && line[i] == '"') i = EndOfQuotedCell(line, i);
    if (i < line.size() && line[i] != separator) continue;
    const std::string_view cell = Unquoted(line.substr(start, i - start));
    if (separator != ' ' || !cell.empty()) cells.push_back(cell);
    start = i + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

absl::StatusOr<NumberTable> NumberTable::Parse(std::string_view text, size_t max_rows,
                                               HashRows hash_rows) {
  NumberTable table;
  std::vector<Line>& above = table.lines_above_;
  for (size_t next_number = 1; !text.empty();) {
    const std::string_view record = FirstRecord(text);
    const bool is_ended = record.size() < text.size();
    text.remove_prefix(record.size() + (is_ended ? 1 : 0));
    Line line{next_number, WithoutRowQuotes(record)};
    next_number += 1 + std::ranges::count(record, '\n');
    const size_t start = line.text.find_first_not_of(" \t;,|\"");
    if (start == std::string_view::npos || line.text.starts_with("```")) continue;
    line.is_comment = IsTableComment(line.text.substr(start)) &&
                      (hash_rows == HashRows::kAreComments || line.text.starts_with("# ") ||
                       SeparatorOfRow(line.text, "") == 0);
    if (table.separator_ == 0 && !line.is_comment)
      table.separator_ = SeparatorOfRow(line.text, above.empty() ? "" : above.back().text);
    if (table.separator_ == 0) {
      if (above.size() == kMaxLinesAbove) above.erase(above.begin());
      above.push_back(line);
    } else if (!line.is_comment) {
      RETURN_IF_ERROR(table.AddRow(line, max_rows));
      table.last_row_is_ended_ = is_ended;
    }
  }
  if (table.rows_.empty()) {
    if (above.size() < 2) return Error(reason::kBadFile, "it has no rows of numbers");
    return Error(reason::kBadFile, "it has no rows of numbers; line {} is {}", above.back().number,
                 Quote(above.back().text));
  }
  std::ranges::reverse(above);
  if (!above.empty() && IsDamagedRow(above[0], table.separator_, table.Columns(0))) {
    return Error(reason::kBadFile, "line {}: {} is neither a header nor a row of numbers",
                 above[0].number, Quote(above[0].text));
  }
  table.FindDecimalMarks();
  return table;
}

absl::Status NumberTable::AddRow(const Line& line, size_t max_rows) {
  constexpr size_t kCellsPerRow = 64;  // On average, in a table of the most rows.
  if (rows_.size() == max_rows) {
    return Error(reason::kLimitExceeded, "it has over {} rows, the most that a track may have",
                 max_rows);
  }
  const std::vector<std::string_view> cells = SplitCells(line.text, separator_);
  if (cells.size() > kMaxTableColumns ||
      cells_.size() > std::max(max_rows, kMaxTableColumns) * kCellsPerRow) {
    return Error(reason::kLimitExceeded,
                 "line {}: the table has too many columns; remove those that are not needed",
                 line.number);
  }
  rows_.push_back({line.number, cells_.size(), cells.size()});
  cells_.insert(cells_.end(), cells.begin(), cells.end());
  return absl::OkStatus();
}

void NumberTable::FindDecimalMarks() {
  // Semicolons are the separator of countries that write a thousand as 1.000.
  const auto has_comma = [](std::string_view cell) { return cell.find(',') != cell.npos; };
  if (separator_ != ';' && std::ranges::none_of(cells_, has_comma)) return;
  std::vector<MarkEvidence> columns;
  for (size_t row = 0; row < rows(); ++row) {
    columns.resize(std::max(columns.size(), Columns(row)));
    for (size_t column = 0; column < Columns(row); ++column) {
      if (columns[column].Mark() == 0) columns[column].Add(Cell(row, column));
    }
  }
  const MarkEvidence all{.point = std::ranges::any_of(columns, &MarkEvidence::point),
                         .comma = std::ranges::any_of(columns, &MarkEvidence::comma)};
  for (const MarkEvidence& column : columns) {
    const bool in_doubt = column.has_comma ? column.has_hundreds || separator_ == ','
                                           : column.has_hundreds && separator_ == ';';
    const char likely = in_doubt ? '\0' : column.has_comma ? ',' : '.';
    decimal_marks_ += column.Mark() != 0 ? column.Mark() : all.Mark() != 0 ? all.Mark() : likely;
  }
}

absl::StatusOr<double> NumberTable::Number(size_t row, size_t column, std::string_view name) const {
  const std::string_view cell = Cell(row, column);
  const char mark = column < decimal_marks_.size() ? decimal_marks_[column] : '.';
  std::optional<double> value = ParseCell(cell, mark == ',' ? ',' : '.');
  if (!value || mark == 0) {
    const std::optional<double> other = ParseCell(cell, mark == ',' ? '.' : ',');
    if (value && other && std::isfinite(*value) && *value != *other) {
      return Error(reason::kBadFile,
                   "line {}: {} (column {}) is {}, which may be {} or {}; save the file with "
                   "decimal points and no thousands separators",
                   LineNumber(row), name, column + 1, Quote(cell), *value, *other);
    }
    if (!value) value = other;
  }
  if (value && std::isfinite(*value)) return *value;
  const bool is_cut = !last_row_is_ended_ && row + 1 == rows() && column + 1 >= Columns(row);
  return Error(
      reason::kBadFile, "line {}: {} (column {}) is {}; {}", LineNumber(row), name, column + 1,
      cell.empty() ? "missing" : Quote(cell),
      is_cut && cell.size() <= 1 ? "the file seems cut off" : "it must be a finite number");
}

std::vector<size_t> NumberTable::FilledColumns(size_t count) const {
  std::vector<size_t> filled;
  for (size_t column = 0; column < count; ++column) {
    const auto fills = [&](const Row& row) {
      return column < row.size && !cells_[row.first + column].empty();
    };
    if (std::ranges::any_of(rows_, fills)) filled.push_back(column);
  }
  return filled;
}

bool NumberTable::EndsWithinNumber() const {
  constexpr size_t kLeastRows = 6;
  if (last_row_is_ended_ || rows() < kLeastRows || Columns(rows() - 1) == 0) return false;
  const size_t last = rows() - 1;
  const size_t column = Columns(last) - 1;
  const size_t decimals = DecimalsOf(Cell(last, column));
  size_t longer = 0;
  for (size_t row = 0; row < last; ++row)
    longer += DecimalsOf(Cell(row, column)) > decimals ? 1 : 0;
  return 20 * longer >= 19 * last;
}

}  // namespace trackd
