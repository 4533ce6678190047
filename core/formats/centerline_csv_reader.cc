#include "core/formats/centerline_csv.h"
#include "core/formats/point_columns.h"
#include "core/formats/reading.h"
#include "core/geometry/checks.h"
#include "core/text/text.h"

namespace trackd {
namespace {

// Which column holds what.
struct Columns {
  PointColumns point;
  std::optional<size_t> right, left, width;
};

absl::StatusOr<std::optional<Columns>> NamedColumns(const std::vector<std::string>& headings,
                                                    const Frame& frame,
                                                    const ImportOptions& options) {
  Columns columns;
  ASSIGN_OR_RETURN(columns.point, PointColumns::Named(headings, frame));
  ASSIGN_OR_RETURN(columns.right, ColumnFor(headings, "right"));
  ASSIGN_OR_RETURN(columns.left, ColumnFor(headings, "left"));
  ASSIGN_OR_RETURN(columns.width, ColumnFor(headings, "width"));
  if (!columns.point.enough()) {
    if (!columns.right || !columns.left) return std::nullopt;
    return BadFile("the header {} does not name the coordinates; call them x_m and y_m",
                   Quote(Join(headings, ",")));
  }
  if (columns.width || (columns.right && columns.left) || options.width_m) return columns;
  return BadFile(
      "the header {} does not name the widths; a centre line needs w_tr_right_m and w_tr_left_m, "
      "width_m or --width",
      Quote(Join(headings, ",")));
}

absl::StatusOr<Columns> FindColumns(const NumberTable& table, const Frame& frame,
                                    const ImportOptions& options, std::vector<std::string>& notes) {
  for (const std::vector<std::string>& headings : table.headings()) {
    ASSIGN_OR_RETURN(const std::optional<Columns> named, NamedColumns(headings, frame, options));
    if (named) return *named;
  }
  const std::vector<size_t> c = table.FilledColumns();
  const size_t count = table.Columns(0);
  const auto assume = [&](const char* names, const Columns& columns) {
    notes.push_back(fmt::format("no header names the columns; they were read as {}", names));
    return columns;
  };
  if (c.size() == 2 && options.width_m) return assume("x, y", {{c[0], c[1], {}, count}});
  if (c.size() == 3)
    return assume("x, y, width (for x, y, speed, give --format raceline-csv)",
                  {{c[0], c[1], {}, count}, {}, {}, c[2]});
  if (c.size() == 4) return assume("x, y, right, left", {{c[0], c[1], {}, count}, c[2], c[3]});
  if (c.size() == 5) return assume("x, y, z, right, left", {{c[0], c[1], c[2], count}, c[3], c[4]});
  return BadFile(
      "line {}: it has {} columns and no header names them; a centre "
      "line has the columns x_m, y_m, w_tr_right_m, w_tr_left_m",
      table.LineNumber(0), c.size());
}

absl::StatusOr<CenterlineRow> ReadRow(const NumberTable& table, size_t row, const Columns& columns,
                                      const Frame& frame, double width_m) {
  CenterlineRow result;
  ASSIGN_OR_RETURN(result.point, columns.point.Read(table, row, frame));
  result.right_m = result.left_m = width_m * frame.units_per_m / 2;
  if (columns.right && columns.left) {
    ASSIGN_OR_RETURN(result.right_m, table.Number(row, *columns.right, "the right width"));
    ASSIGN_OR_RETURN(result.left_m, table.Number(row, *columns.left, "the left width"));
  } else if (columns.width) {
    ASSIGN_OR_RETURN(const double width, table.Number(row, *columns.width, "the width"));
    result.right_m = result.left_m = width / 2;
  }
  if (result.right_m < 0 || result.left_m < 0 || result.right_m + result.left_m == 0) {
    return BadFile(
        "line {}: the widths are {} (right) and {} (left); neither may be negative, and their sum "
        "must be positive",
        table.LineNumber(row), result.right_m, result.left_m);
  }
  result.right_m /= frame.units_per_m;
  result.left_m /= frame.units_per_m;
  if (const absl::Status status = CheckPositive("the width", result.right_m + result.left_m);
      !status.ok())
    return BadFile("line {}: {}", table.LineNumber(row), MessageOf(status));
  return result;
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadCenterlineCsv(std::string_view text,
                                                const ImportOptions& options) {
  ImportedTrack imported;
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "ros"));
  // One row more than the limit may be the repeated closing point.
  ASSIGN_OR_RETURN(const NumberTable table, NumberTable::Parse(text, options.max_interfaces + 1));
  ASSIGN_OR_RETURN(const Columns columns, FindColumns(table, frame, options, imported.notes));
  std::vector<CenterlineRow> rows(table.rows());
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSIGN_OR_RETURN(rows[i], ReadRow(table, i, columns, frame, options.width_m.value_or(0)));
  }
  const bool closed = DecideClosed(rows, options.closed, imported.notes);
  AddNewPath(imported.edit.track, {.name = "main", .closed = closed},
             InterfacesOfRows(rows, closed));
  NoteFolds(
      imported.edit.track,
      [&](size_t row) { return fmt::format("line {}", table.LineNumber(row)); }, imported.notes);
  return imported;
}

}  // namespace trackd
