#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/tables/bot_telemetry.h"
#include "core/formats/tables/line_projection.h"
#include "core/formats/tables/point_columns.h"
#include "core/formats/tables/raceline_csv.h"
#include "core/formats/tables/table_format.h"
#include "core/formats/tables/table_path.h"

namespace trackd {
namespace {

struct LineColumns {
  PointColumns point;
  std::optional<size_t> speed;
  double mps_per_unit = 1;
};

// Of several speeds, one that is plainly named is the speed along the line.
absl::StatusOr<std::optional<size_t>> SpeedColumn(const ColumnTable& table) {
  std::vector<size_t> speeds;
  for (size_t column = 0; column < table.headings().size(); ++column) {
    if (IsSpeedHeading(table.headings()[column])) speeds.push_back(column);
  }
  if (speeds.empty()) return std::nullopt;
  if (speeds.size() > 1) {
    std::erase_if(speeds, [&](size_t column) {
      return table.headings()[column].meaning.find(' ') != std::string::npos;
    });
  }
  if (speeds.size() == 1) return speeds[0];
  return table.BadHeader("has two columns for the speed; keep one, with the speed along the line");
}

absl::StatusOr<LineColumns> NamedLineColumns(const ColumnTable& table) {
  LineColumns columns;
  ASSIGN_OR_RETURN(columns.point, PointColumns::Named(table));
  ASSIGN_OR_RETURN(columns.speed, SpeedColumn(table));
  if (!columns.speed) return columns;
  const Heading& speed = table.headings()[*columns.speed];
  if (const std::optional<double> known = MetresASecondPer(speed.unit)) {
    columns.mps_per_unit = *known;
    return columns;
  }
  if (speed.unit.empty() && HasTimeColumn(table)) {
    columns.speed.reset();  // A logger's speeds are as often in km/h as in m/s.
    return columns;
  }
  ASSIGN_OR_RETURN(const std::optional<double> length_unit_m, table.LengthUnitM(columns.point.x));
  const bool is_mps = speed.unit.empty() && speed.text.find_first_of("[(") == std::string::npos &&
                      length_unit_m.value_or(1) == 1;
  if (!is_mps) return table.BadUnit(*columns.speed, "m/s, km/h or mph");
  return columns;
}

bool NeverFalls(const NumberTable& numbers, size_t column) {
  for (size_t row = 1; row < numbers.rows(); ++row) {
    const absl::StatusOr<double> before = numbers.Number(row - 1, column, "");
    const absl::StatusOr<double> here = numbers.Number(row, column, "");
    // A loop's last row may be its first again.
    if (!before.ok() || !here.ok() || (*here < *before && row + 1 < numbers.rows())) return false;
  }
  return true;
}

absl::StatusOr<LineColumns> LineColumnsByOrder(const ColumnTable& table,
                                               std::vector<std::string>& notes) {
  const std::vector<size_t>& c = table.filled_columns();
  const auto assume = [&](const char* names, const LineColumns& columns) {
    notes.push_back(fmt::format("no header names the columns; they were read as {}", names));
    return columns;
  };
  if (c.size() == 2) return assume("x, y", {{c[0], c[1]}});
  if (c.size() == 3) return assume("x, y, speed", {{c[0], c[1]}, c[2]});
  if (c.size() == 7 && NeverFalls(table.numbers(), c[0]))
    return assume("s, x, y, heading, curvature, speed, acceleration", {{c[1], c[2]}, c[5]});
  return BadFile(
      "line {}: it has {} columns and no header names them{}; a race line has x_m, y_m and perhaps "
      "vx_mps",
      table.numbers().LineNumber(0), c.size(),
      c.size() == 7 ? ", and the first is not a distance that grows" : "");
}

absl::StatusOr<std::vector<double>> ReadSpeeds(const NumberTable& table, const LineColumns& columns,
                                               std::span<const size_t> rows,
                                               std::vector<std::string>& notes) {
  std::vector<double> speeds_mps;
  for (const size_t row : rows) {
    ASSIGN_OR_RETURN(const double speed, table.Number(row, *columns.speed, "the speed"));
    if (speed < 0 || speed * columns.mps_per_unit > kMaxSpeedMps) {
      return BadFile("line {}: the speed is {}; it must be from 0 to {} m/s", table.LineNumber(row),
                     speed, kMaxSpeedMps);
    }
    speeds_mps.push_back(speed * columns.mps_per_unit);
  }
  const double most_mps = std::ranges::max(speeds_mps);
  if (most_mps == 0) {
    return BadFile(
        "every speed (column {}) is 0, so no car could move; remove the column, or call it z_m if "
        "it holds heights",
        *columns.speed + 1);
  }
  notes.push_back(
      fmt::format("its speeds, of up to {:.1f} m/s, became the nodes' max speeds", most_mps));
  if (std::ranges::count(speeds_mps, 0) > 0)
    notes.emplace_back("warning: one is 0, and bots stop at that");
  return speeds_mps;
}

absl::StatusOr<DrivenLine> ReadDrivenLine(const ColumnTable& table, const ImportOptions& options,
                                          ImportedTrack& imported) {
  std::vector<std::string>& notes = imported.notes;
  RETURN_IF_ERROR(RefuseOtherTable(table, options));
  ASSIGN_OR_RETURN(const LineColumns columns,
                   table.has_header() ? NamedLineColumns(table) : LineColumnsByOrder(table, notes));
  const PointColumns& point = columns.point;
  table.NoteDropped({point.x, point.y, point.z, point.height, columns.speed}, notes);
  ASSIGN_OR_RETURN(const std::vector<Vec3> points,
                   point.Read(table, FileRole::kAddsToTrack, options, imported));
  std::vector<CenterlineRow> rows(points.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i].point = points[i];
  ASSIGN_OR_RETURN(const TablePath path,
                   MakeTablePath(table.numbers(), std::move(rows), options, notes));
  DrivenLine line{.closed = path.closed};
  for (const CenterlineRow& row : path.rows) line.points.push_back(row.point);
  if (columns.speed) {
    ASSIGN_OR_RETURN(line.speeds_mps, ReadSpeeds(table.numbers(), columns, path.sources, notes));
  }
  if (HasTrack(options) && (point.z || point.height))
    notes.emplace_back("its heights were dropped, as a line lies on the road");
  return line;
}

Track RoadAlong(const DrivenLine& line, const ImportOptions& options,
                std::vector<std::string>& notes) {
  notes.emplace_back("the session has no track to put the line on, so a road was laid along it");
  const double half_m = AssumeWidthM(options, notes) / 2;
  std::vector<CenterlineRow> rows;
  rows.reserve(line.points.size());
  for (const Vec3& point : line.points) rows.push_back({point, half_m, half_m});
  std::vector<Interface> interfaces = InterfacesOfRows(rows, line.closed);
  for (size_t i = 0; i < interfaces.size(); ++i) {
    interfaces[i].nodes[0].line = options.line;
    if (!line.speeds_mps.empty()) interfaces[i].nodes[0].max_speed_mps = line.speeds_mps[i];
  }
  Track track;
  AddNewPath(track, {.name = "main", .closed = line.closed}, std::move(interfaces));
  return track;
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadRacelineCsv(std::string_view text, const ImportOptions& options) {
  ImportedTrack imported;
  ASSIGN_OR_RETURN(const ColumnTable table, ColumnTable::Parse(text, options.max_interfaces + 1));
  ASSIGN_OR_RETURN(const DrivenLine line, IsBotTelemetry(table)
                                              ? QuickestLap(table, imported.notes)
                                              : ReadDrivenLine(table, options, imported));
  if (!HasTrack(options)) {
    imported.edit.track = RoadAlong(line, options, imported.notes);
    return imported;
  }
  ASSIGN_OR_RETURN(ProjectedLine projected,
                   ProjectLine(*options.onto, line, options.line, imported.notes));
  constexpr double kWholeLap = 0.97;
  if (HasClosedTrack(options) && options.closed.value_or(!line.closed) &&
      projected.share_of_main_path < kWholeLap) {
    return BadFile(
        "the file seems cut off: the line covers {:.0f}% of the session's loop; get the whole "
        "file, or give --open to change only that stretch",
        100 * projected.share_of_main_path);
  }
  imported.edit = Keeping(std::move(projected.track));
  return imported;
}

}  // namespace trackd
