// A table of numbers with its header: which column holds what, and in which unit. Every reader of
// a table starts here, so that all agree on what a header is.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/tables/column_heading.h"
#include "core/formats/tables/number_table.h"

namespace trackd {

class ColumnTable {
 public:
  // As NumberTable::Parse(). Any line above the numbers that is laid out like them is a header,
  // whether its words are known or not. Fails too if a row has more cells than the header.
  static absl::StatusOr<ColumnTable> Parse(
      std::string_view text, size_t max_rows,
      NumberTable::HashRows hash_rows = NumberTable::HashRows::kAreComments);

  const NumberTable& numbers() const { return numbers_; }

  // Without a header, columns are read by their order. With one, they never are.
  bool has_header() const { return !headings_.empty(); }
  const std::vector<Heading>& headings() const { return headings_; }

  // The columns that hold something, less the index that pandas writes.
  const std::vector<size_t>& filled_columns() const { return filled_columns_; }

  // The column whose Heading::meaning is one of these. Fails if two have the same one; else the
  // earlier meaning wins.
  absl::StatusOr<std::optional<size_t>> Find(
      std::initializer_list<std::string_view> meanings) const;
  bool Has(std::initializer_list<std::string_view> meanings) const;

  // The metres in one unit of a column of lengths, if its heading or a line above it names a unit.
  // Fails if that is no unit of length.
  absl::StatusOr<std::optional<double>> LengthUnitM(size_t column) const;

  // An error that quotes the header, and goes on with `fault`.
  absl::Status BadHeader(std::string_view fault) const;

  // An error that a column's unit is none of `known`.
  absl::Status BadUnit(size_t column, std::string_view known) const;

  // Adds a note that names each column but the `used` ones, and one on a header of numbers.
  void NoteDropped(const std::vector<std::optional<size_t>>& used,
                   std::vector<std::string>& notes) const;

 private:
  explicit ColumnTable(NumberTable numbers) : numbers_(std::move(numbers)) {}

  absl::Status FindHeader();
  absl::Status TakeUnits(const NumberTable::Line& line);

  NumberTable numbers_;
  NumberTable::Line header_;
  std::vector<Heading> headings_;
  std::vector<size_t> filled_columns_;
  std::string length_unit_;          // As a title or a comment gives it for the whole table.
  size_t numbered_header_line_ = 0;  // Of a header such as "0,1,2,3", or zero.
  bool has_index_ = false;           // Whether that header leaves the first column unnamed.
};

}  // namespace trackd
