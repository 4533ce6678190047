#include "core/formats/tables/column_table.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/tables/number_cell.h"

namespace trackd {
namespace {

// The cells of a line that may be a header, without its comment mark.
std::vector<std::string> HeaderCells(std::string_view line, char separator) {
  std::vector<std::string> cells;
  bool is_first = true;
  for (std::string_view cell : SplitCells(line, separator)) {
    if (std::exchange(is_first, false)) {
      cell.remove_prefix(std::min(cell.find_first_not_of("#%/ "), cell.size()));
      cell = ToStd(absl::StripAsciiWhitespace(ToAbsl(cell)));
      if (cell.empty() && separator == ' ') continue;
    }
    // Between spaces, "x [m]" is one heading.
    if (separator == ' ' && !cells.empty() && cell.find_first_of("[(") == 0) {
      cells.back().append(" ").append(cell);
    } else {
      cells.emplace_back(cell);
    }
  }
  return cells;
}

// A header in a comment often keeps its own separator when the rows get another.
char SeparatorOfHeader(std::string_view line, char of_rows) {
  if (of_rows != ' ' && line.find(of_rows) != std::string_view::npos) return of_rows;
  const size_t own = line.find_first_of("\t;|,");
  return own == std::string_view::npos ? ' ' : line[own];
}

std::vector<Heading> HeadingsOf(std::string_view line, char of_rows) {
  std::vector<Heading> headings;
  for (const std::string& cell : HeaderCells(line, SeparatorOfHeader(line, of_rows)))
    headings.push_back(Heading::Parse(cell));
  return headings;
}

bool NamesTwoAxes(const std::vector<Heading>& headings) {
  return std::ranges::count_if(headings, [](const Heading& heading) {
           return heading.meaning == "x" || heading.meaning == "y" || heading.meaning == "z" ||
                  heading.meaning == "easting" || heading.meaning == "northing";
         }) >= 2;
}

// Whether a line is laid out as a header of these rows, and not as a title or a remark.
bool IsLaidOutAsHeader(const NumberTable::Line& line, const NumberTable& table) {
  const char separator = SeparatorOfHeader(line.text, table.separator());
  const std::vector<std::string> cells = HeaderCells(line.text, separator);
  const size_t columns = table.Columns(0);
  if (cells.size() - std::ranges::count(cells, "") < 2) return false;
  if (separator != ' ') return !line.is_comment || cells.size() == columns;
  if (table.separator() != ' ' || line.text.find(':') != std::string_view::npos) return false;
  return line.is_comment ? cells.size() == columns : cells.size() >= columns;
}

bool IsRowOfUnits(const NumberTable::Line& line, char of_rows) {
  return std::ranges::all_of(HeaderCells(line.text, SeparatorOfHeader(line.text, of_rows)),
                             [](const std::string& cell) { return UnitOfCell(cell).has_value(); });
}

// The unit of length in a line such as "# Units: feet", "Positions in mm" or "Track map (ft)".
std::string LengthUnitOfTitle(std::string_view line) {
  const std::string lower = LowerCase(line);
  const bool is_about_units = lower.find("unit") != std::string::npos;
  if (!is_about_units && lower.find_first_of("0123456789") != std::string::npos) return "";
  std::string_view previous;
  for (size_t at = 0, end = 0; at < lower.size(); at = end + 1) {
    end = std::min(lower.find_first_of(" \t,;|:=.\"", at), lower.size());
    const std::string_view word = std::string_view(lower).substr(at, end - at);
    if (word.empty()) continue;
    const bool is_introduced = previous == "in" || previous == "unit" || previous == "units" ||
                               word.find_first_of("[(") == 0;
    std::string unit = is_introduced && word != "in" ? UnitOfCell(word).value_or("") : "";
    if (MetresPer(unit)) return unit;
    previous = word;
  }
  return "";
}

// Whether row `row` lies about where the two rows after it lead back to.
bool LeadsIntoNextRows(const NumberTable& table, size_t row) {
  if (row + 2 >= table.rows()) return false;
  double miss = 0;
  double step = 0;
  for (size_t column = 0; column < table.Columns(0); ++column) {
    const auto at = [&](size_t offset) {
      return table.Number(row + offset, column, "").value_or(0);
    };
    miss += std::abs(at(0) - 2 * at(1) + at(2));
    step += std::abs(at(1) - at(2));
  }
  return miss <= step / 2;
}

// Whether the first row is the "0,1,2,3" that pandas writes over unnamed columns, or ",0,1,2,3"
// with its index. A row of data may have those numbers too, but is then like the rows after it.
bool HasNumberedHeader(const NumberTable& table) {
  const size_t first = table.Cell(0, 0).empty() ? 1 : 0;
  const size_t columns = table.Columns(0);
  for (size_t column = first; column < columns; ++column) {
    if (table.Cell(0, column) != std::to_string(column - first)) return false;
  }
  if (table.rows() < 3) return false;
  bool all_have_decimals = table.rows() > 3;
  for (size_t row = 1; row < table.rows() && all_have_decimals; ++row) {
    for (size_t column = first; column < columns; ++column)
      all_have_decimals = all_have_decimals && DecimalsOf(table.Cell(row, column)) > 0;
  }
  if (first == 1 || all_have_decimals) return true;
  return !LeadsIntoNextRows(table, 0) && (columns >= 4 || LeadsIntoNextRows(table, 1));
}

}  // namespace

absl::StatusOr<ColumnTable> ColumnTable::Parse(std::string_view text, size_t max_rows,
                                               NumberTable::HashRows hash_rows) {
  ASSIGN_OR_RETURN(NumberTable parsed, NumberTable::Parse(text, max_rows, hash_rows));
  ColumnTable table(std::move(parsed));
  RETURN_IF_ERROR(table.FindHeader());
  NumberTable& numbers = table.numbers_;
  const size_t count = table.has_header() ? table.headings_.size() : numbers.Columns(0);
  if (!table.has_header() && HasNumberedHeader(numbers)) {
    table.numbered_header_line_ = numbers.LineNumber(0);
    table.has_index_ = numbers.Cell(0, 0).empty();
    numbers.DropFirstRow();
  }
  // A last column may be unnamed, if the header ends in a separator.
  const bool is_open_ended =
      ToStd(absl::StripAsciiWhitespace(ToAbsl(table.header_.text))).ends_with(numbers.separator());
  size_t most = count;
  for (size_t row = 0; row < numbers.rows(); ++row) {
    most = std::max(most, numbers.Columns(row));
    if (most <= count + (is_open_ended ? 1 : 0)) continue;
    return Error(
        reason::kBadFile, "line {}: it has {} columns, but {} has {}{}", numbers.LineNumber(row),
        most, table.has_header() ? "the header " + Quote(table.header_.text) : "the first row",
        count, numbers.separator() == ',' ? "; a number with a comma in it needs quotes" : "");
  }
  if (table.has_header()) table.headings_.resize(most);
  table.filled_columns_ = numbers.FilledColumns(most);
  if (table.has_index_) std::erase(table.filled_columns_, 0);
  return table;
}

absl::Status ColumnTable::FindHeader() {
  const std::vector<NumberTable::Line>& above = numbers_.lines_above();
  const char separator = numbers_.separator();
  auto header = std::ranges::find_if(above, [&](const NumberTable::Line& line) {
    const std::vector<Heading> headings = HeadingsOf(line.text, separator);
    // A sentence may mention x and y too.
    return NamesTwoAxes(headings) && (SeparatorOfHeader(line.text, separator) != ' ' ||
                                      headings.size() == numbers_.Columns(0));
  });
  for (const bool may_be_units : {false, true}) {
    if (header != above.end()) break;
    header = std::ranges::find_if(above, [&](const NumberTable::Line& line) {
      return IsLaidOutAsHeader(line, numbers_) && (may_be_units || !IsRowOfUnits(line, separator));
    });
  }
  if (header != above.end()) {
    header_ = *header;
    headings_ = HeadingsOf(header_.text, separator);
  }
  if (Has({"x out"})) {
    // Beside "x_out", "x_in" is the inner edge, and not in inches.
    for (Heading& heading : headings_) {
      if (heading.unit == "in") heading = {heading.text, heading.meaning + " in"};
    }
  }
  for (auto line = above.begin(); line != above.end(); ++line) {
    if (line == header) continue;
    const bool is_under_header = has_header() && line < header;
    if (is_under_header && (line->is_comment ? IsRowOfUnits(*line, separator)
                                             : line->text.find(separator) != line->text.npos)) {
      RETURN_IF_ERROR(TakeUnits(*line));
    } else if (length_unit_.empty()) {
      length_unit_ = LengthUnitOfTitle(line->text);
    }
  }
  return absl::OkStatus();
}

absl::Status ColumnTable::TakeUnits(const NumberTable::Line& line) {
  const std::vector<std::string> cells =
      HeaderCells(line.text, SeparatorOfHeader(line.text, numbers_.separator()));
  for (size_t column = 0; column < std::min(cells.size(), headings_.size()); ++column) {
    // Other words are kept as a unit that nobody knows, which matters only if the column is used.
    const std::string unit = UnitOfCell(cells[column]).value_or(cells[column]);
    std::string& own = headings_[column].unit;
    if (own.empty()) own = unit;
    for (const auto size_of : {MetresPer, MetresASecondPer, MetresASecondSquaredPer, SecondsPer,
                               RadiansPer, RadiansASecondPer}) {
      if (!size_of(own) || !size_of(unit) || size_of(own) == size_of(unit)) continue;
      return Error(reason::kBadFile, "line {}: it gives {} the unit {}; remove the wrong unit",
                   line.number, Quote(headings_[column].text), Quote(cells[column]));
    }
  }
  const bool has_unit = std::ranges::any_of(
      cells, [](const std::string& cell) { return UnitOfCell(cell).has_value(); });
  if (has_unit) return absl::OkStatus();
  return Error(reason::kBadFile, "line {}: {} is neither a row of units nor a row of numbers",
               line.number, Quote(line.text));
}

absl::StatusOr<std::optional<size_t>> ColumnTable::Find(
    std::initializer_list<std::string_view> meanings) const {
  std::optional<size_t> found;
  for (const std::string_view meaning : meanings) {
    for (size_t column = 0; column < headings_.size(); ++column) {
      if (headings_[column].meaning != meaning) continue;
      if (found) return BadHeader(fmt::format("has two columns for {}; remove one", meaning));
      found = column;
    }
    if (found) break;
  }
  return found;
}

bool ColumnTable::Has(std::initializer_list<std::string_view> meanings) const {
  return std::ranges::any_of(headings_, [&](const Heading& heading) {
    return std::ranges::find(meanings, heading.meaning) != meanings.end();
  });
}

absl::StatusOr<std::optional<double>> ColumnTable::LengthUnitM(size_t column) const {
  if (!has_header() || headings_[column].unit.empty()) return MetresPer(length_unit_);
  const std::optional<double> unit_m = MetresPer(headings_[column].unit);
  if (!unit_m) return BadUnit(column, "m, cm, mm, km, ft, in, yd or mi");
  return unit_m;
}

absl::Status ColumnTable::BadHeader(std::string_view fault) const {
  return Error(reason::kBadFile, "line {}: the header {} {}", header_.number,
               Quote(ToStd(absl::StripAsciiWhitespace(ToAbsl(header_.text)))), fault);
}

absl::Status ColumnTable::BadUnit(size_t column, std::string_view known) const {
  const Heading& heading = headings_[column];
  return Error(reason::kBadFile, "line {}: the column {} {}; give it in {}, and say so in its name",
               header_.number, Quote(heading.text),
               heading.unit.empty() ? "has no known unit" : "is in " + Quote(heading.unit), known);
}

void ColumnTable::NoteDropped(const std::vector<std::optional<size_t>>& used,
                              std::vector<std::string>& notes) const {
  if (numbered_header_line_ > 0) {
    notes.push_back(fmt::format("line {} only numbers the columns, so it was taken as a header",
                                numbered_header_line_));
  }
  std::vector<std::string> dropped;
  if (has_index_) dropped.emplace_back("column 1");
  const size_t filled_end = filled_columns_.empty() ? 0 : filled_columns_.back() + 1;
  for (size_t column = 0; column < std::max(headings_.size(), filled_end); ++column) {
    if (std::ranges::count(used, std::optional(column)) > 0) continue;
    if (has_header() && !headings_[column].text.empty()) {
      dropped.push_back(Quote(headings_[column].text));
    } else if (std::ranges::binary_search(filled_columns_, column)) {
      dropped.push_back(fmt::format("column {}", column + 1));
    }
  }
  if (!dropped.empty())
    notes.push_back("these columns were dropped: " + absl::StrJoin(dropped, ", "));
}

}  // namespace trackd
