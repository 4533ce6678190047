#include <numbers>

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/tables/centerline_csv.h"
#include "core/formats/tables/point_columns.h"
#include "core/formats/tables/table_format.h"
#include "core/formats/tables/table_path.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

// Which column holds what. There are two distances, or one width, or neither.
struct RoadColumns {
  PointColumns point;
  std::optional<size_t> right, left, width, banking;
  bool right_is_negative = false;
};

absl::StatusOr<RoadColumns> NamedRoadColumns(const ColumnTable& table,
                                             const ImportOptions& options) {
  RoadColumns columns;
  ASSIGN_OR_RETURN(columns.point, PointColumns::Named(table));
  ASSIGN_OR_RETURN(columns.right, table.Find({"right"}));
  ASSIGN_OR_RETURN(columns.left, table.Find({"left"}));
  if (!columns.right || !columns.left) {
    columns.right = columns.left = std::nullopt;
    ASSIGN_OR_RETURN(columns.width, table.Find({"width"}));
  }
  if (!columns.right && !columns.width && !options.width_m) {
    return table.BadHeader(
        "does not name the widths; a centre line needs w_tr_right_m and w_tr_left_m, width_m or "
        "--width");
  }
  ASSIGN_OR_RETURN(columns.banking, table.Find({"banking", "bank", "banking angle", "bank angle"}));
  // TU Munich's 3D tracks give yaw, pitch and roll, and measure both distances to the left.
  const bool is_3d = table.Has({"theta"}) && table.Has({"mu"}) && table.Has({"phi"});
  if (is_3d && !columns.banking) {
    ASSIGN_OR_RETURN(columns.banking, table.Find({"phi"}));
  }
  for (size_t row = 0; is_3d && columns.right && row < table.numbers().rows(); ++row) {
    const double right = table.numbers().Number(row, *columns.right, "").value_or(0);
    columns.right_is_negative = right < 0;
    if (right != 0) break;
  }
  return columns;
}

absl::StatusOr<RoadColumns> RoadColumnsByOrder(const ColumnTable& table,
                                               const ImportOptions& options,
                                               std::vector<std::string>& notes) {
  const std::vector<size_t>& c = table.filled_columns();
  const auto assume = [&](const char* names, const RoadColumns& columns) {
    notes.push_back(fmt::format("no header names the columns; they were read as {}", names));
    return columns;
  };
  if (c.size() == 2 && options.width_m) return assume("x, y", {{c[0], c[1]}});
  if (c.size() == 3 && options.width_m) return assume("x, y, z", {{c[0], c[1], c[2]}});
  if (c.size() == 3) {
    return assume(
        "x, y, width (for x, y, z, give --width; for x, y, speed, give --format raceline-csv)",
        {{c[0], c[1]}, {}, {}, c[2]});
  }
  if (c.size() == 4) return assume("x, y, right, left", {{c[0], c[1]}, c[2], c[3]});
  if (c.size() == 5) return assume("x, y, z, right, left", {{c[0], c[1], c[2]}, c[3], c[4]});
  return BadFile(
      "line {}: it has {} columns and no header names them; a centre "
      "line has the columns x_m, y_m, w_tr_right_m, w_tr_left_m",
      table.numbers().LineNumber(0), c.size());
}

absl::Status ReadWidths(const ColumnTable& table, const RoadColumns& columns,
                        const ImportOptions& options, std::span<CenterlineRow> rows) {
  // One width is read as both distances, at half its size.
  const size_t right = columns.width ? *columns.width : *columns.right;
  const size_t left = columns.width ? *columns.width : *columns.left;
  const double share = columns.width ? 0.5 : 1;
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(options, kTableFrame));
  ASSIGN_OR_RETURN(const double right_unit_m, columns.point.UnitM(table, right, frame));
  ASSIGN_OR_RETURN(const double left_unit_m, columns.point.UnitM(table, left, frame));
  const NumberTable& numbers = table.numbers();
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSIGN_OR_RETURN(double to_right,
                     numbers.Number(i, right, columns.width ? "the width" : "the right width"));
    ASSIGN_OR_RETURN(double to_left, numbers.Number(i, left, "the left width"));
    to_right *= columns.right_is_negative ? -share : share;
    to_left *= share;
    if (to_right < 0 || to_left < 0 || to_right + to_left == 0) {
      return BadFile(
          "line {}: the widths are {} (right) and {} (left); neither may be negative, and their "
          "sum must be positive{}",
          numbers.LineNumber(i), to_right, to_left,
          columns.width && !table.has_header() ? "; if column 3 holds heights, give --width" : "");
    }
    rows[i].right_m = to_right * right_unit_m;
    rows[i].left_m = to_left * left_unit_m;
    if (const absl::Status status = CheckPositive("the width", rows[i].right_m + rows[i].left_m);
        !status.ok())
      return BadFile("line {}: {}", numbers.LineNumber(i), MessageOf(status));
  }
  // Beside x_mm, a width with no unit is in millimetres too, which its author may not have meant.
  constexpr double kNarrowestLikelyM = 0.05;
  const double width_m = rows[0].right_m + rows[0].left_m;
  if (table.has_header() && table.headings()[right].unit.empty() && right_unit_m < 1 &&
      width_m < kNarrowestLikelyM) {
    return table.BadHeader(fmt::format(
        "gives the widths no unit, and in that of the coordinates the road is {:.3g} m wide; name "
        "their unit, as in width_m",
        width_m));
  }
  return absl::OkStatus();
}

// Rolls each row about the road's direction. A positive angle lifts the left edge.
absl::Status ApplyBanking(const ColumnTable& table, size_t column, TablePath& path,
                          std::vector<std::string>& notes) {
  const std::string& unit = table.headings()[column].unit;
  const bool is_slope = unit == "percent" || unit == "pct";
  double most_rad = 0;
  for (size_t i = 0; i < path.rows.size(); ++i) {
    const size_t source = path.sources[i];
    ASSIGN_OR_RETURN(const double value, table.numbers().Number(source, column, "the banking"));
    if (value == 0) continue;
    if (!is_slope && !RadiansPer(unit)) return table.BadUnit(column, "rad, deg or percent");
    const double angle_rad = is_slope ? std::atan(value / 100) : value * *RadiansPer(unit);
    if (std::abs(angle_rad) >= std::numbers::pi / 2) {
      return BadFile("line {}: the banking is {} {}; it must be less than a right angle",
                     table.numbers().LineNumber(source), value, unit);
    }
    const Interface level = InterfaceOfRow(path.rows, i, path.closed);
    path.rows[i].up = Cross(level.look(), level.right()) * std::cos(angle_rad) +
                      level.right() * std::sin(angle_rad);
    most_rad = std::max(most_rad, std::abs(angle_rad));
  }
  if (most_rad > 0) {
    notes.push_back(fmt::format(
        "it is banked by up to {:.1f} degrees, with the right edge higher where {} is negative",
        most_rad * 180 / std::numbers::pi, Quote(table.headings()[column].text)));
  }
  return absl::OkStatus();
}

// Columns that were taken for widths by their order alone must make a road.
absl::Status CheckGuessedWidths(const TablePath& path, const ImportOptions& options,
                                bool has_three_columns) {
  const std::vector<CenterlineRow>& rows = path.rows;
  double change_m = 0;
  double narrowest_m = kInfinity;
  for (size_t i = 1; i < rows.size(); ++i) {
    change_m += std::abs(rows[i].left_m - rows[i - 1].left_m) +
                std::abs(rows[i].right_m - rows[i - 1].right_m);
    narrowest_m = std::min(narrowest_m, rows[i].left_m + rows[i].right_m);
  }
  const double length_m = PathLengthM(rows);
  if (rows.size() >= 5 && (narrowest_m > length_m || change_m > 0.7 * length_m)) {
    return BadFile(
        "no header names the columns, and as x, y and widths they make a road {}; add a header, "
        "or give --format centerline-csv if that is right",
        narrowest_m > length_m ? "that is wider than it is long" : "whose width jumps about");
  }
  if (!HasTrack(options)) return absl::OkStatus();
  const TrackLikeness likeness = CompareWithTrack(rows, *options.onto);
  if (likeness.lies_on_it ? likeness.same_widths : !has_three_columns || change_m == 0)
    return absl::OkStatus();
  return BadFile(
      "no header names the columns, and {} may hold speeds or heights as well as widths; add a "
      "header, or give {}--format centerline-csv to replace the session's track",
      has_three_columns ? "the third" : "those after x and y",
      has_three_columns ? "--format raceline-csv to add a line with speeds, or " : "");
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadCenterlineCsv(std::string_view text,
                                                const ImportOptions& options) {
  ImportedTrack imported;
  std::vector<std::string>& notes = imported.notes;
  // One row more than the limit may be the repeated closing point.
  ASSIGN_OR_RETURN(const ColumnTable table, ColumnTable::Parse(text, options.max_interfaces + 1));
  RETURN_IF_ERROR(RefuseOtherTable(table, options));
  ASSIGN_OR_RETURN(const RoadColumns columns, table.has_header()
                                                  ? NamedRoadColumns(table, options)
                                                  : RoadColumnsByOrder(table, options, notes));
  const PointColumns& point = columns.point;
  table.NoteDropped({point.x, point.y, point.z, point.height, columns.right, columns.left,
                     columns.width, columns.banking},
                    notes);
  ASSIGN_OR_RETURN(const std::vector<Vec3> points,
                   point.Read(table, FileRole::kReplacesTrack, options, imported));
  std::vector<CenterlineRow> rows(points.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i].point = points[i];
  const bool has_widths = columns.right || columns.width;
  if (has_widths) {
    RETURN_IF_ERROR(ReadWidths(table, columns, options, rows));
    if (options.width_m) notes.emplace_back("the file gives widths, so --width was not used");
  }
  ASSIGN_OR_RETURN(TablePath path, MakeTablePath(table.numbers(), std::move(rows), options, notes));
  if (!has_widths) {
    for (CenterlineRow& row : path.rows) row.left_m = row.right_m = *options.width_m / 2;
  } else if (!table.has_header() && options.format.empty()) {
    RETURN_IF_ERROR(CheckGuessedWidths(path, options, columns.width.has_value()));
  }
  RETURN_IF_ERROR(CheckReplacement(path, options, kCenterlineCsvFormat));
  if (columns.banking) RETURN_IF_ERROR(ApplyBanking(table, *columns.banking, path, notes));
  AddNewPath(imported.edit.track, {.name = "main", .closed = path.closed},
             InterfacesOfRows(path.rows, path.closed));
  NoteFolds(
      imported.edit.track,
      [&](size_t row) {
        return fmt::format("line {}", table.numbers().LineNumber(path.sources[row]));
      },
      notes);
  return imported;
}

}  // namespace trackd
