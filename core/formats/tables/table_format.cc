#include "core/formats/tables/table_format.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/tables/bot_telemetry.h"
#include "core/formats/tables/edge_columns.h"
#include "core/formats/tables/number_cell.h"

namespace trackd {
namespace {

bool HasAnyWord(const Heading& heading, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return heading.HasWord(word); });
}

bool HeaderHasWord(const ColumnTable& table, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(table.headings(),
                             [&](const Heading& heading) { return HasAnyWord(heading, words); });
}

bool NamesWidths(const ColumnTable& table) { return table.Has({"left", "right", "width"}); }

// Whether one column of words has both of these among its cells.
bool HasTags(const ColumnTable& table, std::string_view one, std::string_view other) {
  const NumberTable& numbers = table.numbers();
  return std::ranges::any_of(table.filled_columns(), [&](size_t column) {
    if (IsNumberCell(numbers.Cell(0, column))) return false;
    size_t ones = 0;
    size_t others = 0;
    for (size_t row = 0; row < numbers.rows(); ++row) {
      const std::string cell = LowerCase(numbers.Cell(row, column));
      ones += cell.starts_with(one) ? 1 : 0;
      others += cell.starts_with(other) ? 1 : 0;
    }
    return ones > 0 && others > 0 && 2 * (ones + others) > numbers.rows();
  });
}

bool IsConeMap(const ColumnTable& table) {
  return HasTags(table, "blue", "yellow") || HeaderHasWord(table, {"cone", "cones"});
}

bool NamesEdges(const ColumnTable& table) {
  const auto is_x = [](const Heading& heading) { return heading.meaning == "x"; };
  const auto is_y = [](const Heading& heading) { return heading.meaning == "y"; };
  const auto is_x_of_edge = [](const Heading& heading) {
    return (heading.HasWord("x") &&
            HasAnyWord(heading, {"left", "right", "l", "r", "inner", "outer", "out", "inside",
                                 "outside", "bound", "border", "edge"})) ||
           HasAnyWord(heading, {"lx", "rx", "xl", "xr", "leftx", "rightx", "x2"});
  };
  const std::vector<Heading>& headings = table.headings();
  return std::ranges::any_of(headings, is_x_of_edge) ||
         (std::ranges::count_if(headings, is_x) > 1 && std::ranges::count_if(headings, is_y) > 1) ||
         (table.Has({"side", "edge", "boundary", "border", "bound"}) &&
          (HasTags(table, "left", "right") || HasTags(table, "inner", "outer")));
}

// Whether a table has one x that is no edge's.
bool HasOwnLine(const ColumnTable& table) {
  return table.Find({"x", "easting"}).value_or(std::nullopt) && !table.Has({"x out"});
}

// A planned line may have times too, but it says what unit its speeds are in.
bool IsTelemetryLog(const ColumnTable& table) {
  const bool has_planned_speed = std::ranges::any_of(table.headings(), [](const Heading& heading) {
    return IsSpeedHeading(heading) && !heading.unit.empty();
  });
  return HasTimeColumn(table) && !NamesWidths(table) && !IsBotTelemetry(table) &&
         (!has_planned_speed || HeaderHasWord(table, {"lap", "laps", "car", "throttle", "gas",
                                                      "brake", "rpm", "gear", "timestamp"}));
}

bool HeaderIsOfRaceLine(const ColumnTable& table, const ImportOptions& options) {
  if (NamesWidths(table)) return false;
  if (options.line != 0 || std::ranges::any_of(table.headings(), IsSpeedHeading) ||
      table.Has({"kappa", "kappa radpm", "psi"}))
    return true;
  // Widths under names that are not known must get an error, and not be dropped.
  size_t unknown = 0;
  for (const size_t column : table.filled_columns()) {
    const Heading& heading = table.headings()[column];
    for (const char* part : {"left", "right", "wid", "half", "bank"}) {
      if (heading.meaning.find(part) != std::string::npos) return false;
    }
    const bool is_known =
        heading.text.empty() ||
        HasAnyWord(heading,
                   {"x", "y", "z", "easting", "northing", "east", "north", "elevation", "altitude",
                    "height", "s", "id", "index", "distance", "heading", "yaw", "curvature"});
    unknown += !is_known && IsNumberCell(table.numbers().Cell(0, column)) ? 1 : 0;
  }
  return unknown < 2;
}

}  // namespace

const char* TableFormatOf(std::string_view head, const ImportOptions& options) {
  // The head of a long file ends within a row.
  if (head.size() > 4096) head = head.substr(0, head.rfind('\n'));
  const absl::StatusOr<ColumnTable> table = ColumnTable::Parse(head, head.size());
  if (!table.ok()) return kCenterlineCsvFormat;  // Either reader gives the same error.
  const bool has_road = table->Has({"x", "easting"}) && NamesWidths(*table);
  const std::optional<EdgeColumns> edges = FindEdgeColumns(*table);
  if (edges && !has_road && !IsConeMap(*table) && (edges->names_sides || !HasTimeColumn(*table)))
    return kEdgesCsvFormat;
  const size_t columns = table->filled_columns().size();
  const bool is_race_line =
      table->has_header() ? HeaderIsOfRaceLine(*table, options)
                          : columns == 2 || columns == 7 || (columns == 3 && options.line != 0);
  return is_race_line ? kRacelineCsvFormat : kCenterlineCsvFormat;
}

absl::Status RefuseOtherTable(const ColumnTable& table, const ImportOptions& options) {
  constexpr const char* kRemedy =
      "which trackd does not read; give the road's centre line, with x_m, y_m, w_tr_right_m and "
      "w_tr_left_m";
  const bool has_points = table.Has({"x", "easting"});
  const bool has_road = has_points && NamesWidths(table);
  if (!has_road && IsConeMap(table)) return BadFile("it is a cone map, {}", kRemedy);
  const bool in_degrees = std::ranges::any_of(table.headings(), [](const Heading& heading) {
    return heading.meaning == "x" && RadiansPer(heading.unit);
  });
  if (in_degrees || (!has_points && HeaderHasWord(table, {"lat", "latitude"}) &&
                     HeaderHasWord(table, {"lon", "lng", "long", "longitude"}))) {
    return table.BadHeader(
        "names latitude and longitude, which trackd does not read; project them to metres, as UTM "
        "does, and call them x_m and y_m");
  }
  const char* for_edges =
      FindEdgeColumns(table)
          ? "give --format edges-csv"
          : "give each row a point on both edges, as left_x, left_y, right_x and right_y";
  if (!table.has_header()) {
    if (!HasSecondPoint(table)) return absl::OkStatus();
    return BadFile("each row has two points, so it is a table of a road's edges; {}", for_edges);
  }
  const bool has_line = HasOwnLine(table);
  if (has_road || (has_line && LowerCase(options.format) == kRacelineCsvFormat))
    return absl::OkStatus();
  if (NamesEdges(table)) {
    return table.BadHeader(fmt::format(
        "is that of a table of a road's edges; {}{}", for_edges,
        has_line ? "; or give --format raceline-csv to take its x and y as a race line" : ""));
  }
  if (has_points && options.format.empty() && IsTelemetryLog(table)) {
    return table.BadHeader(
        "is that of a telemetry log, which trackd does not read; to take its positions as a race "
        "line, "
        "cut it to one lap and give --format raceline-csv");
  }
  return absl::OkStatus();
}

bool IsSpeedHeading(const Heading& heading) {
  return std::ranges::any_of(WordsOf(heading.meaning), [](std::string_view word) {
    return word == "v" || word == "vx" || word == "vy" || word.starts_with("vel") ||
           word.starts_with("speed");
  });
}

bool HasTimeColumn(const ColumnTable& table) {
  return table.Has({"t", "sec", "secs", "seconds"}) ||
         HeaderHasWord(table, {"time", "timestamp", "stamp", "laptime"});
}

}  // namespace trackd
