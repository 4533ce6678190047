// Tables of numbers, as people and their spreadsheets save them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

// A column's heading without its unit and filler words: "w_tr_right_m" and "Width right (m)" both
// give "right", and "pos_x" gives "x".
std::string MeaningOfHeading(std::string heading);

// Takes commas, semicolons, tabs, bars or spaces between cells; decimal commas where commas do not
// separate; quotes; and blank rows, comments and titles.
class NumberTable {
 public:
  // `text` comes from DecodeTextFile(). Fails if it has no row of numbers, or over `max_rows`.
  static absl::StatusOr<NumberTable> Parse(std::string_view text, size_t max_rows);

  // The cells of the lines above the first row of numbers, the last line first. They are in lower
  // case, without a comment mark, and one of these lines may be a header.
  const std::vector<std::vector<std::string>>& headings() const { return headings_; }

  size_t rows() const { return rows_.size(); }
  size_t Columns(size_t row) const { return rows_[row].size; }
  size_t LineNumber(size_t row) const { return rows_[row].line_number; }

  // A finite number, or an error that names the line and calls the column `name`.
  absl::StatusOr<double> Number(size_t row, size_t column, std::string_view name) const;

  // Those of the first row's columns that hold something in any row.
  std::vector<size_t> FilledColumns() const;

 private:
  struct Row {
    size_t line_number;
    size_t first;  // Index into cells_.
    size_t size;
  };

  std::vector<std::vector<std::string>> headings_;
  std::vector<Row> rows_;
  std::vector<std::string_view> cells_;  // Into the text, which must outlive the table.
};

}  // namespace trackd
