#include "core/formats/line_projection.h"
#include "core/formats/point_columns.h"
#include "core/formats/raceline_csv.h"
#include "core/formats/reading.h"
#include "core/text/text.h"

namespace trackd {
namespace {

struct LineColumns {
  PointColumns point;
  std::optional<size_t> speed;
  double mps_per_unit = 1;
};

bool IsSpeed(const std::string& heading) {
  const std::string meaning = MeaningOfHeading(heading);
  return std::ranges::any_of(Split(meaning, ' '), [](std::string_view word) {
    return word == "v" || word == "vx" || word == "vy" || word.starts_with("vel") ||
           word.starts_with("speed");
  });
}

// In metres a second. The unit may be in the heading, or in a row of its own.
absl::StatusOr<double> UnitOfSpeed(const NumberTable& table, size_t column, size_t headings) {
  std::string text;
  for (const std::vector<std::string>& row : std::span(table.headings()).first(headings + 1))
    text += column < row.size() ? row[column] + " " : "";
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
  };
  if (has({"km", "kph"})) return 1 / 3.6;
  if (has({"mph"})) return 0.44704;
  if (!has({"ft", "fps", "feet", "cm", "mm", "kn", "kt"})) return 1;
  return BadFile("the speed's heading is {}; give it in m/s, km/h or mph", Quote(Trim(text)));
}

absl::StatusOr<LineColumns> FindLineColumns(const NumberTable& table, const Frame& frame,
                                            std::vector<std::string>& notes) {
  for (size_t row = 0; row < table.headings().size(); ++row) {
    const std::vector<std::string>& headings = table.headings()[row];
    LineColumns columns;
    ASSIGN_OR_RETURN(columns.point, PointColumns::Named(headings, frame));
    if (!columns.point.enough()) continue;
    std::vector<std::string> dropped;
    for (size_t i = 0; i < headings.size(); ++i) {
      if (i == columns.point.x || i == columns.point.y || i == columns.point.z) continue;
      if (!IsSpeed(headings[i])) {
        dropped.push_back(Quote(headings[i]));
        continue;
      }
      if (columns.speed)
        return BadFile(
            "the header has two columns for the speed; keep one, with the speed along the line");
      columns.speed = i;
      ASSIGN_OR_RETURN(columns.mps_per_unit, UnitOfSpeed(table, i, row));
    }
    if (!dropped.empty()) notes.push_back("these columns were dropped: " + Join(dropped, ", "));
    return columns;
  }
  const std::vector<size_t> c = table.FilledColumns();
  const size_t count = table.Columns(0);
  const auto assume = [&](const char* names, const LineColumns& columns) {
    notes.push_back(fmt::format("no header names the columns; they were read as {}", names));
    return columns;
  };
  if (c.size() == 2) return assume("x, y", {{c[0], c[1], {}, count}});
  if (c.size() == 3) return assume("x, y, speed", {{c[0], c[1], {}, count}, c[2]});
  if (c.size() == 7)
    return assume("s, x, y, heading, curvature, speed, acceleration",
                  {{c[1], c[2], {}, count}, c[5]});
  return BadFile(
      "line {}: it has {} columns and no header names them; a race line has x_m, y_m and perhaps "
      "vx_mps",
      table.LineNumber(0), c.size());
}

absl::StatusOr<double> ReadSpeed(const NumberTable& table, size_t row, size_t column,
                                 double mps_per_unit) {
  ASSIGN_OR_RETURN(const double speed, table.Number(row, column, "the speed"));
  if (speed >= 0 && speed * mps_per_unit <= kMaxSpeedMps) return speed * mps_per_unit;
  return BadFile("line {}: the speed is {}; it must be from 0 to {} m/s", table.LineNumber(row),
                 speed, kMaxSpeedMps);
}

Track RoadAlong(std::vector<CenterlineRow> rows, const DrivenLine& line,
                const ImportOptions& options, std::vector<std::string>& notes) {
  notes.emplace_back("the session has no track to put the line on, so a road was laid along it");
  const double width_m = AssumeWidthM(options, notes);
  for (CenterlineRow& row : rows) row.left_m = row.right_m = width_m / 2;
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

bool LooksLikeRacelineCsv(std::string_view head) {
  const absl::StatusOr<NumberTable> table = NumberTable::Parse(head, head.size());
  if (!table.ok()) return false;
  for (const std::vector<std::string>& headings : table->headings()) {
    size_t axes = 0;
    size_t widths = 0;
    size_t of_a_line = 0;
    size_t like_widths = 0;
    for (const std::string& heading : headings) {
      const std::string meaning = MeaningOfHeading(heading);
      axes += meaning == "x" || meaning == "y" || meaning == "z" ? 1 : 0;
      widths += meaning == "left" || meaning == "right" || meaning == "width" ? 1 : 0;
      of_a_line +=
          IsSpeed(heading) || meaning.starts_with("kappa") || meaning.starts_with("psi") ? 1 : 0;
      like_widths += meaning.find("left") != std::string::npos ||
                             meaning.find("right") != std::string::npos ||
                             meaning.find("wid") != std::string::npos
                         ? 1
                         : 0;
    }
    // Widths under names that are not known must get an error, and not be dropped.
    if (axes >= 2)
      return widths == 0 && (of_a_line > 0 || (like_widths == 0 && headings.size() < axes + 2));
  }
  const size_t columns = table->FilledColumns().size();
  return columns == 2 || columns == 7;
}

absl::StatusOr<ImportedTrack> ReadRacelineCsv(std::string_view text, const ImportOptions& options) {
  ImportedTrack imported;
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "ros"));
  ASSIGN_OR_RETURN(const NumberTable table, NumberTable::Parse(text, options.max_interfaces + 1));
  ASSIGN_OR_RETURN(const LineColumns columns, FindLineColumns(table, frame, imported.notes));
  std::vector<CenterlineRow> rows(table.rows());
  DrivenLine line;
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSIGN_OR_RETURN(rows[i].point, columns.point.Read(table, i, frame));
    if (!columns.speed) continue;
    ASSIGN_OR_RETURN(line.speeds_mps.emplace_back(),
                     ReadSpeed(table, i, *columns.speed, columns.mps_per_unit));
  }
  if (rows.size() < 2)
    return BadFile("line {}: it is the only row; a line needs two", table.LineNumber(0));
  line.closed = DecideClosed(rows, options.closed, imported.notes);
  for (const CenterlineRow& row : rows) line.points.push_back(row.point);
  if (columns.speed) {
    imported.notes.push_back(
        fmt::format("its speeds, of up to {:.1f} m/s, became the nodes' max speeds",
                    std::ranges::max(line.speeds_mps)));
    if (std::ranges::count(line.speeds_mps, 0) > 0)
      imported.notes.emplace_back("warning: one is 0, and bots stop at that");
  }

  if (options.onto == nullptr || options.onto->interfaces().size() == 0) {
    imported.edit.track = RoadAlong(std::move(rows), line, options, imported.notes);
    return imported;
  }
  ASSIGN_OR_RETURN(Track track, ProjectLine(*options.onto, line, options.line, imported.notes));
  imported.edit = Keeping(std::move(track));
  return imported;
}

}  // namespace trackd
