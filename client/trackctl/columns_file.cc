#include "client/trackctl/columns_file.h"

#include <cmath>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/trackctl/local_files.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/formats/tables/column_table.h"

namespace trackd {
namespace {

constexpr size_t kMaxFileRows = 10'000'000;

absl::StatusOr<std::optional<size_t>> ColumnCalled(const ColumnTable& table,
                                                   const std::string& name) {
  if (name == "time_s") return table.Find({"time", "t", "timestamp"});
  if (name == "car")
    return table.Find({"car", "car name", "car id", "car number", "driver", "vehicle", "name"});
  return table.Find({name});
}

// The column of each of `names`.
absl::StatusOr<std::vector<size_t>> ColumnsCalled(const ColumnTable& table,
                                                  const std::vector<std::string>& names) {
  std::vector<size_t> columns = table.has_header() ? std::vector<size_t>() : table.filled_columns();
  if (!table.has_header() && columns.size() != names.size()) {
    return Invalid("line {}: it has {} columns; a row is {}", table.numbers().LineNumber(0),
                   columns.size(), absl::StrJoin(names, ", "));
  }
  for (size_t i = columns.size(); i < names.size(); ++i) {
    ASSIGN_OR_RETURN(const std::optional<size_t> column, ColumnCalled(table, names[i]));
    if (!column) return table.BadHeader("must name " + absl::StrJoin(names, ", "));
    columns.push_back(*column);
  }
  std::vector<std::string> notes;
  table.NoteDropped({columns.begin(), columns.end()}, notes);
  for (const std::string& note : notes) fmt::print(stderr, "{}\n", note);
  return columns;
}

// In metres, row after row. A column without a unit has that of the first.
absl::StatusOr<std::vector<double>> LengthsIn(const ColumnTable& table,
                                              std::span<const size_t> columns,
                                              std::span<const std::string> names) {
  std::vector<double> units_m;
  for (const size_t column : columns) {
    ASSIGN_OR_RETURN(const std::optional<double> unit_m, table.LengthUnitM(column));
    units_m.push_back(unit_m.value_or(units_m.empty() ? 1 : units_m[0]));
  }
  std::vector<double> lengths_m;
  for (size_t row = 0; row < table.numbers().rows(); ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      ASSIGN_OR_RETURN(const double length, table.numbers().Number(row, columns[i], names[i]));
      lengths_m.push_back(length * units_m[i]);
    }
  }
  return lengths_m;
}

// A quoted cell doubles the quotes within it.
std::string CellText(std::string_view cell) {
  std::string text = Printable(cell);
  for (size_t at = text.find("\"\""); at != std::string::npos; at = text.find("\"\"", at + 1))
    text.erase(at, 1);
  return text;
}

// A spreadsheet may write car 7 as "7.0", but "007" is a name.
std::optional<std::uint64_t> CarNumberIn(const NumberTable& table, size_t row, size_t column) {
  const std::string_view cell = table.Cell(row, column);
  if (cell.size() > 1 && cell[0] == '0' && cell[1] >= '0' && cell[1] <= '9') return std::nullopt;
  const double number = table.Number(row, column, "car").value_or(-1);
  if (number < 0 || number > 0x1p53 || number != std::floor(number)) return std::nullopt;
  return static_cast<std::uint64_t>(number);
}

// What is left of a name without case, spaces and punctuation.
std::string CarKey(std::string_view name) {
  std::string key = LowerCase(name);
  std::erase_if(key, [](char c) { return absl::ascii_isascii(c) && !absl::ascii_isalnum(c); });
  return key;
}

// A name that is spelt in two ways would split one car's race between two cars.
absl::Status CheckCarSpellings(const RecordedRace& race) {
  constexpr size_t kManyRows = 10;
  std::map<std::uint64_t, std::set<double>> times;
  size_t most_rows = 0;
  for (const auto& [time_s, cars] : race.positions) {
    for (const auto& [id, position] : cars) {
      times[id].insert(time_s);
      most_rows = std::max(most_rows, times[id].size());
    }
  }
  std::map<std::string, std::uint64_t> by_key;
  for (const auto& [id, name] : race.names) {
    if (times[id].size() == 1 && most_rows >= kManyRows) {
      return Invalid("car {} has only one row, at time_s {}; correct its name, or remove the row",
                     Quote(name), *times[id].begin());
    }
    const std::uint64_t twin = by_key.try_emplace(CarKey(name), id).first->second;
    const std::set<double>& twins_times = times[twin];
    if (std::ranges::none_of(times[id],
                             [&](double time_s) { return twins_times.contains(time_s); })) {
      return Invalid("cars {} and {} seem to be one; spell its name in one way",
                     Quote(race.names.at(twin)), Quote(name));
    }
  }
  return absl::OkStatus();
}

// The id of each row's car. Fills in `names`.
absl::StatusOr<std::vector<std::uint64_t>> CarIdsIn(const NumberTable& table, size_t column,
                                                    std::map<std::uint64_t, std::string>& names) {
  std::vector<std::uint64_t> ids;
  while (ids.size() < table.rows()) {
    const std::optional<std::uint64_t> number = CarNumberIn(table, ids.size(), column);
    if (!number) break;
    ids.push_back(*number);
  }
  if (ids.size() == table.rows()) {
    for (const std::uint64_t id : ids) names.try_emplace(id, std::to_string(id));
    return ids;
  }
  ids.clear();
  std::map<std::string, std::uint64_t> by_name;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string_view name = table.Cell(row, column);
    if (name.empty())
      return Invalid("line {}: car (column {}) is missing", table.LineNumber(row), column + 1);
    const auto [entry, is_new] =
        by_name.try_emplace(LowerCase(ComposeAccents(ToUtf8(name))), by_name.size());
    if (is_new) names[entry->second] = ComposeAccents(CellText(name));
    ids.push_back(entry->second);
  }
  return ids;
}

// Where cars come first, a row that starts with "#44" is a car's and no comment.
absl::StatusOr<ColumnTable> ParseRaceTable(std::string_view text) {
  absl::StatusOr<ColumnTable> table =
      ColumnTable::Parse(text, kMaxFileRows, NumberTable::HashRows::kAreRows);
  const bool cars_come_first =
      table.ok() && ColumnCalled(*table, "car").value_or(std::nullopt) == 0U;
  if (cars_come_first || text.find('#') == std::string_view::npos) return table;
  return ColumnTable::Parse(text, kMaxFileRows);
}

}  // namespace

absl::StatusOr<std::vector<double>> ReadColumns(const std::string& path,
                                                const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadLocalFile(path));
  const std::string text = DecodeTextFile(bytes);
  ASSIGN_OR_RETURN(const ColumnTable table, ColumnTable::Parse(text, kMaxFileRows));
  ASSIGN_OR_RETURN(const std::vector<size_t> columns, ColumnsCalled(table, names));
  return LengthsIn(table, columns, names);
}

absl::StatusOr<RecordedRace> ReadRecordedRace(const std::string& path) {
  const std::vector<std::string> names = {"time_s", "car", "x", "y", "z"};
  ASSIGN_OR_RETURN(const std::string bytes, ReadLocalFile(path));
  const std::string text = DecodeTextFile(bytes);
  ASSIGN_OR_RETURN(const ColumnTable table, ParseRaceTable(text));
  const NumberTable& numbers = table.numbers();
  ASSIGN_OR_RETURN(const std::vector<size_t> columns, ColumnsCalled(table, names));
  const std::string time_unit = table.has_header() ? table.headings()[columns[0]].unit : "";
  const std::optional<double> unit_s = time_unit.empty() ? 1 : SecondsPer(time_unit);
  if (!unit_s) return table.BadUnit(columns[0], "s, ms, us, ns, min or h");
  RecordedRace race;
  ASSIGN_OR_RETURN(const std::vector<std::uint64_t> ids, CarIdsIn(numbers, columns[1], race.names));
  ASSIGN_OR_RETURN(const std::vector<double> xyz,
                   LengthsIn(table, std::span(columns).subspan(2), std::span(names).subspan(2)));
  for (size_t row = 0; row < numbers.rows(); ++row) {
    ASSIGN_OR_RETURN(const double time, numbers.Number(row, columns[0], names[0]));
    const Vec3 position{xyz[3 * row], xyz[3 * row + 1], xyz[3 * row + 2]};
    const auto [entry, is_new] = race.positions[time * *unit_s].emplace(ids[row], position);
    if (is_new || entry->second == position) continue;
    return Invalid("line {}: car {} has two rows for time_s {}", numbers.LineNumber(row),
                   race.names[ids[row]], time * *unit_s);
  }
  const bool has_names = std::ranges::any_of(
      race.names, [](const auto& car) { return car.second != std::to_string(car.first); });
  if (has_names) RETURN_IF_ERROR(CheckCarSpellings(race));
  return race;
}

}  // namespace trackd
