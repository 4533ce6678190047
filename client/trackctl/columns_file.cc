#include "client/trackctl/columns_file.h"

#include <map>

#include "client/trackctl/local_files.h"
#include "core/errors/errors.h"
#include "core/formats/number_table.h"
#include "core/text/text.h"

namespace trackd {

absl::StatusOr<std::vector<double>> ReadColumns(const std::string& path,
                                                const std::vector<std::string>& names) {
  constexpr size_t kMaxRows = 10'000'000;
  ASSIGN_OR_RETURN(const std::string bytes, ReadLocalFile(path));
  const std::string text = DecodeTextFile(bytes);
  ASSIGN_OR_RETURN(const NumberTable table, NumberTable::Parse(text, kMaxRows));
  std::map<std::string, size_t> columns;
  for (const std::string& name : names) columns.emplace(name, columns.size());
  size_t width = names.size();
  for (const std::vector<std::string>& headings : table.headings()) {
    std::map<std::string, size_t> named;
    for (size_t i = 0; i < headings.size(); ++i) {
      for (const std::string& name : names) {
        if (MeaningOfHeading(headings[i]) == MeaningOfHeading(name)) named[name] = i;
      }
    }
    if (named.empty()) continue;
    if (named.size() < names.size())
      return Invalid("the header {} must name {}", Quote(Join(headings, ",")), Join(names, ", "));
    columns = named;
    width = headings.size();
    break;
  }
  std::vector<double> numbers;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.Columns(row) > width) {
      return Invalid("line {}: it has {} columns; a row is {}", table.LineNumber(row),
                     table.Columns(row), Join(names, ", "));
    }
    for (const std::string& name : names) {
      ASSIGN_OR_RETURN(numbers.emplace_back(), table.Number(row, columns[name], name));
    }
  }
  return numbers;
}

}  // namespace trackd
