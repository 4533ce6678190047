// Tables of numbers, as people and their spreadsheets save them. This splits the text into cells;
// column_table.h says what the columns mean.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

// The cells of a line, without their quotes, and less the empty ones at its end. Spaces in a row
// count as one separator.
std::vector<std::string_view> SplitCells(std::string_view line, char separator);

// Takes commas, semicolons, tabs, bars or spaces between cells; the numbers of number_cell.h;
// quotes; and blank rows, comments and titles. It points into its text, which must outlive it.
class NumberTable {
 public:
  struct Line {
    size_t number = 0;
    std::string_view text;
    bool is_comment = false;
  };

  // Whether a row of numbers that starts with '#' is commented out, or starts with a name like
  // "#44".
  enum class HashRows : std::uint8_t { kAreComments, kAreRows };

  // `text` comes from DecodeTextFile(). Fails if it has no row of numbers, or over `max_rows`.
  static absl::StatusOr<NumberTable> Parse(std::string_view text, size_t max_rows,
                                           HashRows hash_rows = HashRows::kAreComments);

  // The lines above the first row of numbers, the last line first. One may be a header.
  const std::vector<Line>& lines_above() const { return lines_above_; }
  char separator() const { return separator_; }

  size_t rows() const { return rows_.size(); }
  size_t Columns(size_t row) const { return rows_[row].size; }
  size_t LineNumber(size_t row) const { return rows_[row].line_number; }

  // Empty if the row has no such cell.
  std::string_view Cell(size_t row, size_t column) const {
    return column < Columns(row) ? cells_[rows_[row].first + column] : std::string_view();
  }

  // A finite number, or an error that names the line and calls the column `name`. Whether "1,047"
  // is about one or about a thousand is told from the other cells; if they do not tell, it fails.
  absl::StatusOr<double> Number(size_t row, size_t column, std::string_view name) const;

  // Those of the first `count` columns that hold something in any row.
  std::vector<size_t> FilledColumns(size_t count) const;

  // Whether the text seems cut off within its last number: no line end follows that, and it has
  // fewer decimals than nearly all the others of its column.
  bool EndsWithinNumber() const;

  // For a header that is made of numbers. There must be another row.
  void DropFirstRow() { rows_.erase(rows_.begin()); }

 private:
  struct Row {
    size_t line_number;
    size_t first;  // Index into cells_.
    size_t size;
  };

  absl::Status AddRow(const Line& line, size_t max_rows);
  void FindDecimalMarks();

  std::vector<Line> lines_above_;
  char separator_ = 0;
  std::vector<Row> rows_;
  std::vector<std::string_view> cells_;
  bool last_row_is_ended_ = true;

  // By column: the decimal mark of a cell that may have either, or zero if that is in doubt. Empty
  // if it is a point throughout.
  std::string decimal_marks_;
};

}  // namespace trackd
