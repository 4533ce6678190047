#include <algorithm>
#include <cmath>

#include "core/formats/base/reading.h"
#include "core/formats/edges/edges_csv.h"
#include "core/formats/tables/edge_columns.h"
#include "core/formats/tables/line_projection.h"
#include "core/formats/tables/table_path.h"

namespace trackd {
namespace {

// One row of the table, in the wire frame.
struct CrossSection {
  Vec3 Across() const { return DirectionOr(right - left, {}); }

  // The road's normal, at a length that is the cosine of the row's skew. It points into the ground
  // if the edges are the wrong way round.
  Vec3 Up() const { return Cross(ahead, Across()); }

  size_t line_number = 0;
  Vec3 left;
  Vec3 right;
  Vec3 ahead;  // Along the middle of the road, at unit length.
};

absl::StatusOr<EdgeColumns> ChooseEdgeColumns(const ColumnTable& table,
                                              std::vector<std::string>& notes) {
  std::optional<EdgeColumns> columns = FindEdgeColumns(table);
  if (table.has_header()) {
    const auto has_height = [&](size_t edge) {
      return columns->points[edge].z || columns->points[edge].height;
    };
    if (columns && has_height(0) != has_height(1))
      return table.BadHeader("has three coordinates for one edge, and two for the other");
    if (columns) return *columns;
    return table.BadHeader(
        "does not name both of a road's edges; call them left_x, left_y, right_x and right_y");
  }
  const std::vector<size_t>& c = table.filled_columns();
  if (!columns && c.size() == 4) columns = {{{c[0], c[1]}, {c[2], c[3]}}};
  if (!columns && c.size() == 6) columns = {{{c[0], c[1], c[2]}, {c[3], c[4], c[5]}}};
  if (!columns) {
    return BadFile(
        "line {}: it has {} columns and no header names them; a table of a road's edges has "
        "left_x, left_y, right_x and right_y",
        table.numbers().LineNumber(0), c.size());
  }
  notes.push_back(fmt::format("no header names the columns; they were read as {} of each edge{}",
                              columns->points[0].z ? "x, y, z" : "x, y",
                              columns->points.size() > 2 ? ", and of a line between them" : ""));
  return *columns;
}

absl::StatusOr<std::vector<CenterlineRow>> MiddlesOfEdges(const NumberTable& table,
                                                          std::span<const Vec3> one,
                                                          std::span<const Vec3> other) {
  std::vector<CenterlineRow> rows;
  size_t opposed = 0;
  for (size_t i = 0; i < one.size(); ++i) {
    opposed += i > 0 && Dot(one[i] - one[i - 1], other[i] - other[i - 1]) < 0 ? 1 : 0;
    const double half_m = Distance(one[i], other[i]) / 2;
    rows.push_back({Lerp(one[i], other[i], 0.5), half_m, half_m});
  }
  if (rows.size() >= 8 && 4 * opposed > rows.size()) {
    return BadFile(
        "its two edges move in opposite directions at {} of its {} rows; each row must be a "
        "cross-section, with both edges listed in driving order",
        opposed, rows.size());
  }
  const auto pinched =
      std::ranges::find_if(rows, [](const auto& row) { return row.left_m < 1e-6; });
  if (pinched == rows.end()) return rows;
  return BadFile("line {}: both edges are at one point, so the road has no width",
                 table.LineNumber(pinched - rows.begin()));
}

absl::Status CheckRowsCrossRoad(std::span<const CrossSection> sections) {
  constexpr double kLeastSkewCosine = 0.25;  // About 75 degrees.
  const auto lies_along = [](const CrossSection& s) { return Length(s.Up()) < kLeastSkewCosine; };
  const size_t count = std::ranges::count_if(sections, lies_along);
  if (10 * count <= sections.size()) return absl::OkStatus();
  return BadFile(
      "line {}: its two points lie along the road and not across it, as in {} of the {} rows; pair "
      "each point of one edge with the nearest of the other",
      std::ranges::find_if(sections, lies_along)->line_number, count, sections.size());
}

// Exchanges the edges where they are the wrong way round. A row is first made to agree with the row
// before it, and then the road as a whole is made to face up, so a stunt loop stays as it is.
absl::Status OrientEdges(std::span<CrossSection> sections, bool names_sides,
                         std::vector<std::string>& notes) {
  std::vector<bool> exchanged(sections.size());
  std::vector<size_t> crossings;  // Their lines.
  double upward = sections[0].Up().y;
  for (size_t i = 1; i < sections.size(); ++i) {
    const CrossSection &before = sections[i - 1], &here = sections[i];
    const bool crosses = Dot(before.Across(), here.Across()) < 0 && Dot(before.Up(), here.Up()) < 0;
    if (crosses) crossings.push_back(here.line_number);
    exchanged[i] = exchanged[i - 1] != crosses;
    upward += exchanged[i] ? -here.Up().y : here.Up().y;
  }
  if (crossings.size() > std::max<size_t>(4, sections.size() / 20)) {
    return BadFile("line {}: its two edges cross, as they do {} times, so they are not a road's",
                   crossings[0], crossings.size());
  }
  for (size_t i = 0; i < sections.size(); ++i) {
    if (exchanged[i] != (upward < 0)) std::swap(sections[i].left, sections[i].right);
  }
  if (!crossings.empty()) {
    notes.push_back(fmt::format(
        "warning: its edges change sides, first at line {}; each was put on the side where it lies",
        crossings[0]));
  } else if (upward < 0 && names_sides) {
    notes.emplace_back(
        "in the order of the rows, its left edge lies on the right, so the edges were exchanged; "
        "if "
        "the track is mirrored, give its --frame, and if it runs backwards, reverse it");
  }
  return absl::OkStatus();
}

Interface InterfaceOfSection(const CrossSection& section) {
  Interface iface;
  iface.position = Lerp(section.left, section.right, 0.5);
  iface.width_m = Distance(section.left, section.right);
  const Vec3 across = section.Across();
  const Vec3 up = DirectionOr(section.Up(), DirectionOr(kUp - across * across.y, kLook));
  iface.rotation = LookAlong(Cross(across, up), up);
  iface.nodes.emplace_back();
  return iface;
}

// Puts each interface's node at its row's point, seen from above. Returns false, and changes
// nothing, unless each point is on its own cross-section.
bool PutLineOnOwnRows(std::span<const Vec3> points, std::span<Interface> interfaces) {
  std::vector<double> shares;
  for (size_t i = 0; i < points.size(); ++i) {
    const Vec3 left = Horizontal(interfaces[i].PointAt(0));
    const Vec3 right = Horizontal(interfaces[i].PointAt(1));
    shares.push_back(ClosestShare(left, right, Horizontal(points[i])));
    if (Distance(Lerp(left, right, shares.back()), Horizontal(points[i])) >
        0.02 * interfaces[i].width_m)
      return false;
  }
  for (size_t i = 0; i < points.size(); ++i) interfaces[i].nodes[0].t = shares[i];
  return true;
}

// `line` has a point for each section, or none.
Track TrackOfSections(std::span<const CrossSection> sections, const DrivenLine& line,
                      std::vector<std::string>& notes) {
  std::vector<Interface> interfaces;
  interfaces.reserve(sections.size());
  for (const CrossSection& section : sections) interfaces.push_back(InterfaceOfSection(section));
  const bool is_paired = PutLineOnOwnRows(line.points, interfaces);
  Track track;
  AddNewPath(track, {.name = "main", .closed = line.closed}, std::move(interfaces));
  if (!is_paired && track.Check().ok()) {
    absl::StatusOr<ProjectedLine> projected = ProjectLine(track, line, 0, notes);
    if (!projected.ok()) {
      notes.push_back("warning: its line was dropped: " + MessageOf(projected.status()));
      return track;
    }
    track = std::move(projected->track);
  }
  if (!line.points.empty()) notes.emplace_back("the third point of its rows became line 0");
  return track;
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadEdgesCsv(std::string_view text, const ImportOptions& options) {
  ImportedTrack imported;
  std::vector<std::string>& notes = imported.notes;
  ASSIGN_OR_RETURN(const ColumnTable table, ColumnTable::Parse(text, options.max_interfaces + 1));
  ASSIGN_OR_RETURN(const EdgeColumns columns, ChooseEdgeColumns(table, notes));
  std::vector<std::optional<size_t>> used;
  for (const PointColumns& point : columns.points)
    used.insert(used.end(), {point.x, point.y, point.z, point.height});
  table.NoteDropped(used, notes);
  if (options.width_m) notes.emplace_back("the file gives edges, so --width was not used");
  ASSIGN_OR_RETURN(
      const std::vector<std::vector<Vec3>> points,
      PointColumns::ReadAll(columns.points, table, FileRole::kReplacesTrack, options, imported));
  const NumberTable& numbers = table.numbers();
  ASSIGN_OR_RETURN(std::vector<CenterlineRow> middles,
                   MiddlesOfEdges(numbers, points[0], points[1]));
  ASSIGN_OR_RETURN(const TablePath path,
                   MakeTablePath(numbers, std::move(middles), options, notes));
  RETURN_IF_ERROR(CheckReplacement(path, options, kEdgesCsvFormat));

  std::vector<CrossSection> sections;
  DrivenLine line{.closed = path.closed};
  for (size_t i = 0; i < path.rows.size(); ++i) {
    const size_t row = path.sources[i];
    sections.push_back({numbers.LineNumber(row), points[0][row], points[1][row],
                        InterfaceOfRow(path.rows, i, path.closed).look()});
    if (points.size() > 2) line.points.push_back(points[2][row]);
  }
  RETURN_IF_ERROR(CheckRowsCrossRoad(sections));
  RETURN_IF_ERROR(OrientEdges(sections, columns.names_sides, notes));
  imported.edit.track = TrackOfSections(sections, line, notes);
  NoteFolds(
      imported.edit.track,
      [&](size_t row) { return fmt::format("line {}", sections[row].line_number); }, notes);
  return imported;
}

}  // namespace trackd
