#include "core/formats/vehicles/vehicle_csv.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "core/base/text.h"
#include "core/formats/base/foreign_file.h"
#include "core/formats/base/reading.h"
#include "core/formats/tables/column_table.h"
#include "core/vehicle/table_checks.h"

namespace trackd {
namespace {

constexpr size_t kMaxLimitFileBytes = size_t{16} << 20U;

// What a column may hold, in the order of a grip table's columns.
enum LimitColumn : std::uint8_t { kAtSpeed, kAtLoad, kDrive, kBraking, kLateral, kExponent };
using LimitColumns = std::array<std::optional<size_t>, 6>;

struct LimitRange {
  const char* name;
  double low;
  double high;
};

// A grip table's drive includes drag, so it may be negative.
constexpr std::array<LimitRange, 6> kLimitRanges = {{{"the speed", 0, 1e4},
                                                     {"the load", 0, 1e4},
                                                     {"the drive", -1e4, 1e4},
                                                     {"the braking", 0.01, 1e4},
                                                     {"the lateral grip", 0.01, 1e4},
                                                     {"the exponent", 0.999, 100}}};

struct LimitRow {
  std::pair<double, double> Place() const { return {values[kAtSpeed], values[kAtLoad]}; }

  size_t line_number = 0;
  std::array<double, 6> values{};  // By LimitColumn, in metres and seconds.
};

absl::StatusOr<LimitColumns> NamedLimitColumns(const ColumnTable& table) {
  LimitColumns c;
  ASSIGN_OR_RETURN(c[kAtSpeed], table.Find({"v", "speed", "vx", "velocity", "vel"}));
  ASSIGN_OR_RETURN(c[kAtLoad], table.Find({"load", "normal load", "vertical load", "az"}));
  ASSIGN_OR_RETURN(c[kDrive], table.Find({"drive", "ax max machines", "engine"}));
  ASSIGN_OR_RETURN(c[kBraking], table.Find({"braking", "brake", "ax min", "deceleration"}));
  ASSIGN_OR_RETURN(c[kLateral], table.Find({"lateral", "lateral grip", "ay max", "ay", "grip"}));
  ASSIGN_OR_RETURN(c[kExponent], table.Find({"exponent", "gg exponent"}));
  // In ggv.csv, ax_max is what the tyres give either way. Beside a braking column it is the drive.
  std::optional<size_t>& along = c[kLateral] && !c[kBraking] ? c[kBraking] : c[kDrive];
  if (!along) {
    ASSIGN_OR_RETURN(along, c[kLateral] ? table.Find({"ax max", "ax"})
                                        : table.Find({"acceleration", "accel", "ax", "a"}));
  }
  const bool by_load = c[kExponent] || std::ranges::any_of(table.headings(), [](const Heading& h) {
                         return h.HasWord("load");
                       });
  if (by_load || c[kAtLoad]) {
    const size_t missing = std::ranges::find(c, std::optional<size_t>()) - c.begin();
    if (missing == c.size()) return c;
    return table.BadHeader(
        fmt::format("does not name {}; a grip table has v_mps, load_mps2, drive_mps2, "
                    "braking_mps2, lateral_mps2 and exponent",
                    kLimitRanges.at(missing).name));
  }
  if (c[kAtSpeed] && c[kBraking].has_value() == c[kLateral].has_value() &&
      (c[kDrive] || c[kLateral]))
    return c;
  return table.BadHeader(
      "is not that of a vehicle's table; an engine curve has v_mps and drive_mps2, which is force "
      "over mass; a tyre curve has v_mps, ax_max_mps2 and ay_max_mps2; and a grip table has v_mps, "
      "load_mps2, drive_mps2, braking_mps2, lateral_mps2 and exponent");
}

absl::StatusOr<LimitColumns> LimitColumnsByOrder(const ColumnTable& table,
                                                 std::vector<std::string>& notes) {
  const std::vector<size_t>& c = table.filled_columns();
  const auto assume = [&](const char* names, const LimitColumns& columns) {
    notes.push_back(fmt::format("no header names the columns; they were read as {}", names));
    return columns;
  };
  if (c.size() == 2) return assume("speed, drive", {c[0], {}, c[1]});
  if (c.size() == 3) return assume("speed, braking, lateral", {c[0], {}, {}, c[1], c[2]});
  if (c.size() == 6) {
    return assume("speed, load, drive, braking, lateral, exponent",
                  {c[0], c[1], c[2], c[3], c[4], c[5]});
  }
  return BadFile(
      "line {}: it has {} columns and no header names them; an engine curve has 2, a tyre curve 3 "
      "and a grip table 6",
      table.numbers().LineNumber(0), c.size());
}

// What a column's numbers are multiplied by. Braking may be written as a negative acceleration.
absl::StatusOr<double> LimitScale(const ColumnTable& table, size_t what, size_t column) {
  const double sign =
      what == kBraking && table.numbers().Number(0, column, "").value_or(0) < 0 &&
              table.numbers().Number(table.numbers().rows() - 1, column, "").value_or(0) < 0
          ? -1
          : 1;
  if (!table.has_header() || table.headings()[column].unit.empty() || what == kExponent)
    return sign;
  const std::string& unit = table.headings()[column].unit;
  const std::optional<double> size =
      what == kAtSpeed ? MetresASecondPer(unit) : MetresASecondSquaredPer(unit);
  if (size) return sign * *size;
  return table.BadUnit(column, what == kAtSpeed ? "m/s, km/h or mph" : "m/s^2 or g");
}

// In rising order of speed and then of load, with no two at one place.
absl::StatusOr<std::vector<LimitRow>> ReadLimitRows(const ColumnTable& table,
                                                    const LimitColumns& columns) {
  const NumberTable& numbers = table.numbers();
  std::vector<LimitRow> rows(numbers.rows());
  for (size_t what = 0; what < columns.size(); ++what) {
    const std::optional<size_t> column = columns.at(what);
    if (!column) continue;
    ASSIGN_OR_RETURN(const double scale, LimitScale(table, what, *column));
    LimitRange range = kLimitRanges.at(what);
    if (what == kDrive && !columns[kAtLoad]) range.low = 0;
    for (size_t row = 0; row < rows.size(); ++row) {
      ASSIGN_OR_RETURN(double value, numbers.Number(row, *column, range.name));
      value = value * scale + 0.0;
      // Tyres that have no load may have no grip.
      const bool unloaded =
          what > kDrive && what < kExponent && columns[kAtLoad] && rows[row].values[kAtLoad] == 0;
      if (value < (unloaded ? 0 : range.low) || value > range.high) {
        return BadFile("line {}: {} is {}; it must be from {} to {}", numbers.LineNumber(row),
                       range.name, value, range.low, range.high);
      }
      rows[row].line_number = numbers.LineNumber(row);
      rows[row].values.at(what) = value;
    }
  }
  std::ranges::stable_sort(rows, {}, &LimitRow::Place);
  const auto twice = std::ranges::adjacent_find(rows, {}, &LimitRow::Place);
  if (twice == rows.end()) return rows;
  return BadFile(
      "lines {} and {} are both for a speed of {:g} m/s{}; remove one", twice[0].line_number,
      twice[1].line_number, twice->values[kAtSpeed],
      columns[kAtLoad] ? fmt::format(" and a load of {:g} m/s^2", twice->values[kAtLoad]) : "");
}

std::vector<double> LimitValues(std::span<const LimitRow> rows, LimitColumn what) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const LimitRow& row : rows) values.push_back(row.values.at(what));
  return values;
}

absl::StatusOr<GripTable> GripTableOfRows(std::span<const LimitRow> rows) {
  std::map<double, size_t> line_of_speed;
  std::map<double, size_t> line_of_load;
  for (const LimitRow& row : rows) {
    line_of_speed.emplace(row.values[kAtSpeed], row.line_number);
    line_of_load.emplace(row.values[kAtLoad], row.line_number);
  }
  GripTable table{.drive_mps2 = LimitValues(rows, kDrive),
                  .braking_mps2 = LimitValues(rows, kBraking),
                  .lateral_mps2 = LimitValues(rows, kLateral),
                  .exponent = LimitValues(rows, kExponent)};
  size_t next = 0;
  for (const auto& [speed, speed_line] : line_of_speed) {
    table.speed_mps.push_back(speed);
    for (const auto& [load, load_line] : line_of_load) {
      const size_t row = next++;
      if (row < rows.size() && rows[row].Place() == std::pair(speed, load)) continue;
      return BadFile(
          "it has no row for a speed of {} m/s (as on line {}) and a load of {} m/s^2 (as on line "
          "{}); a grip table needs a row for each speed with each load",
          speed, speed_line, load, load_line);
    }
  }
  for (const auto& [load, line] : line_of_load) table.load_mps2.push_back(load);
  return table;
}

template <typename Table>
absl::Status AddVehicleTable(const Shared<Table>& table, const char* name,
                             std::optional<Shared<Table>>& in_edit) {
  if (!table) return absl::OkStatus();
  if (in_edit && *in_edit) return Invalid("it is a second {}; give only one", name);
  in_edit = table;
  return absl::OkStatus();
}

absl::Status AddVehicleFile(std::string_view bytes, PutVehicle& edit) {
  ASSIGN_OR_RETURN(const VehicleCsv read, ReadVehicleCsv(bytes));
  RETURN_IF_ERROR(AddVehicleTable(read.engine_curve, "engine curve", edit.engine_curve));
  RETURN_IF_ERROR(AddVehicleTable(read.tyre_curve, "tyre curve", edit.tyre_curve));
  return AddVehicleTable(read.grip_table, "grip table", edit.grip_table);
}

}  // namespace

absl::StatusOr<VehicleCsv> ReadVehicleCsv(std::string_view bytes) {
  const auto too_large = [] {
    return Error(reason::kLimitExceeded,
                 "it is too large for a vehicle's table, which has at most {} rows and {} MiB",
                 kMaxTableRows, kMaxLimitFileBytes >> 20U);
  };
  if (bytes.size() > kMaxLimitFileBytes) return too_large();
  ASSIGN_OR_RETURN(const std::string text, TextOfTable(bytes));
  const absl::StatusOr<ColumnTable> table = ColumnTable::Parse(text, kMaxTableRows);
  if (!table.ok()) return absl::IsResourceExhausted(table.status()) ? too_large() : table.status();
  VehicleCsv read;
  ASSIGN_OR_RETURN(const LimitColumns columns, table->has_header()
                                                   ? NamedLimitColumns(*table)
                                                   : LimitColumnsByOrder(*table, read.notes));
  table->NoteDropped({columns.begin(), columns.end()}, read.notes);
  if (table->numbers().EndsWithinNumber())
    read.notes.emplace_back("warning: the file seems cut off within its last number");
  ASSIGN_OR_RETURN(const std::vector<LimitRow> rows, ReadLimitRows(*table, columns));
  if (columns[kAtLoad]) {
    ASSIGN_OR_RETURN(GripTable grid, GripTableOfRows(rows));
    read.grip_table = Shared(std::move(grid));
    return read;
  }
  const std::vector<double> speeds = LimitValues(rows, kAtSpeed);
  if (columns[kDrive]) read.engine_curve = Shared(EngineCurve{speeds, LimitValues(rows, kDrive)});
  if (columns[kLateral]) {
    read.tyre_curve =
        Shared(TyreCurve{speeds, LimitValues(rows, kBraking), LimitValues(rows, kLateral)});
  }
  return read;
}

absl::Status AddVehicleTables(const std::vector<std::string_view>& files, PutVehicle& edit) {
  for (size_t i = 0; i < files.size(); ++i)
    RETURN_IF_ERROR(Within(fmt::format("table_files[{}]", i), AddVehicleFile(files[i], edit)));
  return absl::OkStatus();
}

}  // namespace trackd
